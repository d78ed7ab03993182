// The changes that LoadGraphOptions asks for.
#ifndef FEEDLINE_RUNTIME_IMPORT_REWRITE_CONSTANTS_H_
#define FEEDLINE_RUNTIME_IMPORT_REWRITE_CONSTANTS_H_

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "feedline/runtime/graph/graph.h"

namespace feedline::loading {

using Overrides = std::map<std::string, std::variant<Tensor, std::string>>;

// Also forgets the recorded `_output_shapes` that depend on the constants.
Status OverrideConstants(const Overrides& overrides, Graph& graph);

// Returns the strings that were rewritten.
StatusOr<std::vector<RemappedPath>> RemapPaths(const std::map<std::string, std::string>& path_map,
                                               Graph& graph);

}  // namespace feedline::loading

#endif  // FEEDLINE_RUNTIME_IMPORT_REWRITE_CONSTANTS_H_
