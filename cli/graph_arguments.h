// The arguments of every command that loads a graph: GRAPH, --map-path and --set.
#ifndef FEEDLINE_CLI_GRAPH_ARGUMENTS_H_
#define FEEDLINE_CLI_GRAPH_ARGUMENTS_H_

#include <map>
#include <memory>
#include <string>

#include "feedline/cli/command.h"
#include "feedline/runtime/graph/graph.h"

namespace feedline::cli {

class GraphArguments {
 public:
  void Declare(Arguments& arguments);
  StatusOr<std::shared_ptr<Graph>> Load(int64_t skip_damage = 0) const;

 private:
  std::string path_;
  std::map<std::string, std::string> path_map_;
  std::map<std::string, std::string> overrides_;
};

}  // namespace feedline::cli

#endif  // FEEDLINE_CLI_GRAPH_ARGUMENTS_H_
