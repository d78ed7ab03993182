// Writes graphs that TensorFlow and LoadGraph read.
#ifndef FEEDLINE_RUNTIME_IMPORT_EXPORT_GRAPH_H_
#define FEEDLINE_RUNTIME_IMPORT_EXPORT_GRAPH_H_

#include <string>

#include "feedline/runtime/graph/graph.h"

namespace feedline {

enum class GraphEncoding { kBinary, kText };

// A MetaGraphDef for tf.compat.v1.train.import_meta_graph. It lists the graph's queue runners, and
// all variables that have an initializer as local variables. Fails for an attr that cannot be
// stored, such as a function.
StatusOr<std::string> ExportGraph(const Graph& graph,
                                  GraphEncoding encoding = GraphEncoding::kBinary);

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_IMPORT_EXPORT_GRAPH_H_
