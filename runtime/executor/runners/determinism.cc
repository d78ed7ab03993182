#include "feedline/runtime/executor/runners/determinism.h"

#include <numeric>

namespace feedline {
namespace {

// For one resource or stateful node, the runner of each lane that touches it.
struct Sharers {
  std::vector<int> fillers;
  std::vector<int> changers;
  std::vector<int> observers;
};

std::set<ResourceName> QueuesThatCanBeFilled(const Graph& graph) {
  std::vector<int> enqueues;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (graph.Has(id, Trait::kEnqueues) || graph.Has(id, Trait::kCalls)) enqueues.push_back(id);
  }
  return FootprintOf(graph, enqueues).fills;
}

std::map<ResourceName, Sharers> FindUsers(const Graph& graph, std::span<const RunnerInfo> runners) {
  std::map<ResourceName, Sharers> users;
  for (int i = 0; i < std::ssize(runners); ++i) {
    for (const LaneInfo& lane : runners[i].lanes) {
      for (const ResourceName& name : lane.footprint.fills) users[name].fillers.push_back(i);
      for (const ResourceName& name : lane.footprint.changes) users[name].changers.push_back(i);
      for (const ResourceName& name : lane.footprint.observes) users[name].observers.push_back(i);
      for (int id : lane.footprint.own_state) {
        users[{"", "", graph.node(id).name, true}].changers.push_back(i);
      }
    }
  }
  return users;
}

int Root(std::vector<int>& parents, int item) {
  while (parents[item] != item) item = parents[item] = parents[parents[item]];
  return item;
}

}  // namespace

std::vector<RunnerGroup> GroupRunners(const Graph& graph, std::span<const RunnerInfo> runners) {
  std::vector<int> parents(runners.size());
  std::iota(parents.begin(), parents.end(), 0);
  std::vector<int> entangled;
  for (int i = 0; i < std::ssize(runners); ++i) {
    if (runners[i].lanes.size() > 1 || runners[i].queues.size() > 1) entangled.push_back(i);
  }
  const std::set<ResourceName> queues = QueuesThatCanBeFilled(graph);
  for (const auto& [name, users] : FindUsers(graph, runners)) {
    const bool fed_by_callers = users.fillers.empty() && queues.contains(name);
    if (users.fillers.empty() && users.changers.empty() && !fed_by_callers) continue;
    std::vector<int> all = users.fillers;
    all.insert(all.end(), users.changers.begin(), users.changers.end());
    all.insert(all.end(), users.observers.begin(), users.observers.end());
    for (int runner : all) parents[Root(parents, runner)] = Root(parents, all[0]);
    if (users.fillers.size() > 1 || users.changers.size() > 1 || !users.observers.empty() ||
        fed_by_callers) {
      entangled.push_back(all[0]);
    }
  }
  std::set<int> entangled_groups;
  for (int runner : entangled) entangled_groups.insert(Root(parents, runner));
  std::vector<RunnerGroup> groups;
  for (int i = 0; i < std::ssize(runners); ++i) {
    groups.push_back({Root(parents, i), !entangled_groups.contains(Root(parents, i))});
  }
  return groups;
}

std::optional<std::string> FindRivalry(const Graph& graph, const Footprint& a, const Footprint& b) {
  for (const ResourceName& name : a.fills) {
    if (b.fills.contains(name)) return name.name;
  }
  for (const ResourceName& name : a.changes) {
    if (b.changes.contains(name) || b.observes.contains(name)) return name.name;
  }
  for (int id : a.own_state) {
    if (b.own_state.contains(id)) return graph.node(id).name;
  }
  return std::nullopt;
}

}  // namespace feedline
