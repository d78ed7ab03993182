#include "feedline/cli/graph/resource_index.h"

namespace feedline::cli {

ResourceIndex::ResourceIndex(const Graph& graph) : graph_(graph) {
  std::vector<int> nodes;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (graph.Has(id, Trait::kResource)) nodes.push_back(id);
  }
  makers_ = FootprintOf(graph, nodes).makers;
  for (const auto& [name, id] : makers_) {
    const OpDef& op = *graph.ops().Find(graph.node(id).op).def;
    if (op.FindAttr("component_types") != nullptr) queues_.insert(id);
    if (!op.outputs.empty() && op.outputs[0].name == "reader_handle") readers_.insert(id);
  }
}

ResourceIndex::Use ResourceIndex::UseOf(std::span<const int> nodes) const {
  const auto among = [&](const std::set<ResourceName>& names, const std::set<int>& kind) {
    std::vector<int> ids;
    for (const ResourceName& name : names) {
      const auto maker = makers_.find(name);
      if (maker != makers_.end() && kind.contains(maker->second)) ids.push_back(maker->second);
    }
    return ids;
  };
  const Footprint footprint = FootprintOf(graph_, nodes);
  return {among(footprint.changes, readers_), among(footprint.changes, queues_),
          among(footprint.fills, queues_)};
}

}  // namespace feedline::cli
