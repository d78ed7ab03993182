// What is known of a graph's tensors before it runs.
#ifndef FEEDLINE_OPS_SHAPES_SHAPE_INFERENCE_H_
#define FEEDLINE_OPS_SHAPES_SHAPE_INFERENCE_H_

#include <memory>
#include <string_view>

#include "feedline/runtime/graph/graph.h"

namespace feedline {

// Has a rule for each op that is common in input pipelines, follows small integer constants, and
// falls back on the `_output_shapes` that an imported graph records. It is not a check: a node that
// is wrong or has no rule gives an unknown shape. Looks only upstream of what is asked, once.
class ShapeInference {
 public:
  // `graph` must outlive this object.
  explicit ShapeInference(const Graph& graph);
  ~ShapeInference();

  // `tensor` is "node" or "node:index".
  PartialShape ShapeOf(std::string_view tensor);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

}  // namespace feedline

#endif  // FEEDLINE_OPS_SHAPES_SHAPE_INFERENCE_H_
