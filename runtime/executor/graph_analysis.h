// What can be told about a graph without running it. Nodes that are unsupported or malformed are
// passed over here; compiling a plan reports them.
#ifndef FEEDLINE_RUNTIME_EXECUTOR_GRAPH_ANALYSIS_H_
#define FEEDLINE_RUNTIME_EXECUTOR_GRAPH_ANALYSIS_H_

#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "feedline/runtime/graph/graph.h"
#include "feedline/runtime/resource/resource.h"

namespace feedline {

// Output `index` of the node with the id `node`.
struct TensorId {
  int node = 0;
  int index = 0;

  auto operator<=>(const TensorId& other) const = default;
};

// The nodes that have to run for `roots` to run, in the order of their ids. Stops at fed tensors.
std::vector<int> NeededNodes(const Graph& graph, std::span<const int> roots,
                             const std::set<TensorId>& fed = {});

// A resource as the graph names it: a ResourceKey without the kind.
using ResourceName = ResourceKey;
ResourceName NameOf(ResourceKey key);

// The state that some nodes touch.
struct Footprint {
  std::set<ResourceName> fills;     // Queues that they add rows to.
  std::set<ResourceName> changes;   // Queues that they take from, and readers and variables.
  std::set<ResourceName> observes;  // What they only look at.
  std::set<int> own_state;          // Stateful nodes that take no handle, such as random ops.
  // Every resource in reach, with a node that makes it.
  std::map<ResourceName, int> makers;
  // Whether they take rows through a handle that is known only at run time.
  bool takes_from_unknown = false;
};

Footprint FootprintOf(const Graph& graph, std::span<const int> nodes);

// The declared runners or, if there are none, one for each queue with enqueue nodes that need no
// feed.
std::vector<QueueRunnerDef> FindQueueRunners(const Graph& graph);

// A runner with its nodes looked up.
struct RunnerInfo {
  // One enqueue op, however often the runner lists it.
  struct Lane {
    std::string name;
    std::vector<int> nodes;  // All that a step needs. Empty if there is no such op.
    Footprint footprint;
  };

  QueueRunnerDef def;
  std::vector<Lane> lanes;
  // Its queue and all that its lanes fill, each with a node that makes it.
  std::map<ResourceName, int> queues;
};

std::vector<RunnerInfo> DescribeRunners(const Graph& graph);

// The indices of the runners that fill the queues in reach of `footprint`, of those that fill their
// queues in turn, and so on. In ascending order.
std::vector<int> RunnersFor(const Footprint& footprint, std::span<const RunnerInfo> runners);

// The id of the node that gives a variable its first value, or -1.
int FindInitializer(const Graph& graph, int variable);

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_EXECUTOR_GRAPH_ANALYSIS_H_
