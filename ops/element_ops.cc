#include "feedline/ops/families.h"

namespace feedline::ops {

void DefineElementOps(OpRegistry& ops) {
  ops.Add("CompressElement", "Packs tensors into one scalar variant, compressed with Snappy.")
      .Input("components: input_types")
      .Output("compressed: variant")
      .Attr("input_types: list(type) >= 1");
  ops.Add("UncompressElement", "The tensors that CompressElement was given.")
      .Input("compressed: variant")
      .Output("components: output_types")
      .Attr("output_types: list(type) >= 1")
      .Attr("output_shapes: list(shape) >= 1");
}

}  // namespace feedline::ops
