#include "feedline/runtime/executor/graph_analysis.h"

#include <algorithm>

#include "feedline/runtime/kernel/resource_kernel.h"

namespace feedline {
namespace {

// The node of an input or a fetch, or -1.
int NodeOf(const Graph& graph, std::string_view name) {
  return graph.FindNode(TensorName::Parse(name).node);
}

// The nodes behind the inputs that carry handles, in order. -1 for one that does not exist.
std::vector<int> HandleInputs(const Graph& graph, int id, const Node& node) {
  std::vector<int> sources;
  size_t port = 0;
  for (const std::string& input : graph.node(id).inputs) {
    if (input.starts_with('^')) continue;
    const Port& wanted = node.inputs[port++];
    if (wanted.is_ref || wanted.dtype == DT_RESOURCE) sources.push_back(NodeOf(graph, input));
  }
  return sources;
}

// The resources that the handle from node `start` can be, with the nodes that make them.
std::map<ResourceName, int> TraceHandle(const Graph& graph, int start) {
  std::map<ResourceName, int> found;
  std::set<int> seen;
  std::vector<int> pending = {start};
  while (!pending.empty()) {
    const int id = pending.back();
    pending.pop_back();
    if (id < 0 || !seen.insert(id).second) continue;
    const StatusOr<Node> node = Node::Resolve(graph.node(id), graph.ops());
    if (!node.ok()) continue;
    if (node->Has(Trait::kResource)) {
      found.emplace(KeyOf(*node, ""), id);
    } else if (node->op->IsPure() || node->Has(Trait::kAssigns)) {
      for (int source : HandleInputs(graph, id, *node)) pending.push_back(source);
    }
  }
  return found;
}

void AddToFootprint(const Graph& graph, int id, const Node& node, Footprint& footprint) {
  if (node.Has(Trait::kResource)) {
    footprint.makers.emplace(KeyOf(node, ""), id);
    if (node.Has(Trait::kVariable)) footprint.observes.insert(KeyOf(node, ""));
    return;
  }
  if (node.Has(Trait::kCloses)) return;
  std::vector<int> handles = HandleInputs(graph, id, node);
  if (handles.empty() && node.Has(Trait::kStateful)) footprint.own_state.insert(id);
  if (node.Has(Trait::kEnqueues)) handles.resize(1, -1);  // Any others are components.
  std::set<ResourceName>& touched = node.Has(Trait::kEnqueues)   ? footprint.fills
                                    : node.Has(Trait::kStateful) ? footprint.changes
                                                                 : footprint.observes;
  for (int source : handles) {
    const std::map<ResourceName, int> resources = TraceHandle(graph, source);
    for (const auto& [name, maker] : resources) touched.insert(name);
    footprint.takes_from_unknown |= resources.empty() && node.Has(Trait::kDequeues);
  }
}

// An enqueue under a condition is one branch of a larger op, which may fill other queues from the
// same rows. Running the branch alone would drop those, so this climbs to the op as it was written.
int WholeEnqueueOp(const Graph& graph, int enqueue, const std::vector<std::set<int>>& users) {
  if (graph.Has(NodeOf(graph, graph.node(enqueue).inputs[0]), Trait::kResource)) return enqueue;
  int whole = enqueue;
  for (int climbed = 0; climbed < graph.num_nodes() && users[whole].size() == 1; ++climbed) {
    const OpDef* op = graph.ops().Find(graph.node(*users[whole].begin()).op).def;
    if (op == nullptr || !op->IsPure()) break;
    whole = *users[whole].begin();
  }
  return whole;
}

std::vector<QueueRunnerDef> InferQueueRunners(const Graph& graph) {
  std::vector<int> enqueues;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (graph.Has(id, Trait::kEnqueues) && !graph.node(id).inputs.empty()) enqueues.push_back(id);
  }
  std::vector<std::set<int>> users(graph.num_nodes());
  for (int id = 0; id < graph.num_nodes() && !enqueues.empty(); ++id) {
    for (const std::string& input : graph.node(id).inputs) {
      if (const int source = NodeOf(graph, input); source >= 0) users[source].insert(id);
    }
  }
  std::vector<QueueRunnerDef> runners;
  std::map<ResourceName, size_t> runner_of_queue;
  std::set<int> taken;
  for (int enqueue : enqueues) {
    const auto queues = TraceHandle(graph, NodeOf(graph, graph.node(enqueue).inputs[0]));
    if (queues.empty()) continue;
    const int op = WholeEnqueueOp(graph, enqueue, users);
    const auto needs_feed = [&](int id) { return graph.Has(id, Trait::kNeedsFeed); };
    if (!taken.insert(op).second || std::ranges::any_of(NeededNodes(graph, {&op, 1}), needs_feed)) {
      continue;
    }
    const auto& [name, maker] = *queues.begin();
    const auto [entry, is_new] = runner_of_queue.emplace(name, runners.size());
    if (is_new) runners.emplace_back().queue = graph.node(maker).name;
    runners[entry->second].enqueue_ops.push_back(graph.node(op).name);
  }
  return runners;
}

}  // namespace

std::vector<int> NeededNodes(const Graph& graph, std::span<const int> roots,
                             const std::set<TensorId>& fed) {
  std::set<int> needed(roots.begin(), roots.end());
  std::vector<int> pending(needed.begin(), needed.end());
  while (!pending.empty()) {
    const NodeDef& node = graph.node(pending.back());
    pending.pop_back();
    for (const std::string& input : node.inputs) {
      const TensorName name = TensorName::Parse(input);
      const int source = graph.FindNode(name.node);
      if (source < 0 || fed.contains({source, name.index})) continue;
      if (fed.contains({source, 0}) && graph.Has(source, Trait::kNeedsFeed)) continue;
      if (needed.insert(source).second) pending.push_back(source);
    }
  }
  return {needed.begin(), needed.end()};
}

ResourceName NameOf(ResourceKey key) {
  key.kind.clear();
  return key;
}

Footprint FootprintOf(const Graph& graph, std::span<const int> nodes) {
  Footprint footprint;
  for (int id : nodes) {
    const OpDef* op = graph.ops().Find(graph.node(id).op).def;
    if (op == nullptr || op->IsPure()) continue;
    const StatusOr<Node> node = Node::Resolve(graph.node(id), graph.ops());
    if (node.ok()) AddToFootprint(graph, id, *node, footprint);
  }
  std::erase_if(footprint.observes, [&](const ResourceName& name) {
    const auto maker = footprint.makers.find(name);
    return maker != footprint.makers.end() && graph.Has(maker->second, Trait::kVariable) &&
           footprint.changes.contains(name);
  });
  return footprint;
}

std::vector<QueueRunnerDef> FindQueueRunners(const Graph& graph) {
  return graph.queue_runners.empty() ? InferQueueRunners(graph) : graph.queue_runners;
}

std::vector<RunnerInfo> DescribeRunners(const Graph& graph) {
  std::vector<RunnerInfo> runners;
  for (QueueRunnerDef& def : FindQueueRunners(graph)) {
    RunnerInfo& runner = runners.emplace_back();
    runner.queues = TraceHandle(graph, NodeOf(graph, def.queue));
    for (const std::string& op : def.enqueue_ops) {
      const std::string name(TensorName::Parse(op).node);
      if (std::ranges::count(runner.lanes, name, &RunnerInfo::Lane::name) > 0) continue;
      RunnerInfo::Lane& lane = runner.lanes.emplace_back();
      lane.name = name;
      if (const int id = graph.FindNode(name); id >= 0) lane.nodes = NeededNodes(graph, {&id, 1});
      lane.footprint = FootprintOf(graph, lane.nodes);
      for (const ResourceName& queue : lane.footprint.fills) {
        runner.queues.emplace(queue, lane.footprint.makers.at(queue));
      }
    }
    runner.def = std::move(def);
  }
  return runners;
}

std::vector<int> RunnersFor(const Footprint& footprint, std::span<const RunnerInfo> runners) {
  std::map<ResourceName, std::vector<int>> fillers;
  for (int i = 0; i < std::ssize(runners); ++i) {
    for (const auto& [queue, maker] : runners[i].queues) fillers[queue].push_back(i);
  }
  std::set<int> needed;
  std::vector<const Footprint*> pending = {&footprint};
  const auto need = [&](const std::vector<int>& indices) {
    for (int index : indices) {
      if (!needed.insert(index).second) continue;
      for (const RunnerInfo::Lane& lane : runners[index].lanes) pending.push_back(&lane.footprint);
    }
  };
  while (!pending.empty()) {
    const Footprint& user = *pending.back();
    pending.pop_back();
    for (const std::set<ResourceName>* used : {&user.changes, &user.observes}) {
      for (const ResourceName& name : *used) {
        if (const auto found = fillers.find(name); found != fillers.end()) need(found->second);
      }
    }
    if (user.takes_from_unknown) {
      for (const auto& [queue, indices] : fillers) need(indices);
    }
  }
  return {needed.begin(), needed.end()};
}

int FindInitializer(const Graph& graph, int variable) {
  const std::string& name = graph.node(variable).name;
  if (const auto declared = graph.initializers.find(name); declared != graph.initializers.end()) {
    return NodeOf(graph, declared->second);
  }
  // TensorFlow puts the initializer in the variable's name scope, ahead of any other assignment.
  int first = -1;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    const NodeDef& node = graph.node(id);
    if (node.inputs.empty() || TensorName::Parse(node.inputs[0]).node != name) continue;
    if (!graph.Has(id, Trait::kAssigns)) continue;
    if (node.name.starts_with(name + '/')) return id;
    if (first < 0) first = id;
  }
  return first;
}

}  // namespace feedline
