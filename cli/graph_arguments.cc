#include "feedline/cli/graph_arguments.h"

#include "feedline/ops/standard_ops.h"
#include "feedline/runtime/import/load_graph.h"

namespace feedline::cli {

void GraphArguments::Declare(Arguments& arguments) {
  arguments.AddText({"GRAPH", "A GraphDef, MetaGraphDef or SavedModel, binary or text"}, path_);
  arguments.AddPairs({"--map-path", "Replace a prefix of the graph's paths", "OLD=NEW"}, path_map_);
  arguments.AddPairs({"--set", "Give a constant a new value", "NAME=VALUE"}, overrides_);
}

StatusOr<std::shared_ptr<Graph>> GraphArguments::Load(int64_t skip_damage) const {
  const LoadGraphOptions options{.path_map = path_map_,
                                 .overrides = {overrides_.begin(), overrides_.end()},
                                 .skip_damage = skip_damage};
  return LoadGraph(path_, ops::StandardOps(), options);
}

}  // namespace feedline::cli
