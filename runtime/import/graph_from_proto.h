// From TensorFlow's message to a Graph.
#ifndef FEEDLINE_RUNTIME_IMPORT_GRAPH_FROM_PROTO_H_
#define FEEDLINE_RUNTIME_IMPORT_GRAPH_FROM_PROTO_H_

#include "feedline/proto/graph.pb.h"
#include "feedline/runtime/graph/graph.h"

namespace feedline::loading {

// Adds the nodes, queue runners and initializers to an empty graph.
Status FillGraph(proto::MetaGraphDef message, Graph& graph);

}  // namespace feedline::loading

#endif  // FEEDLINE_RUNTIME_IMPORT_GRAPH_FROM_PROTO_H_
