#include "feedline/ops/families.h"
#include "feedline/ops/type_sets.h"

namespace feedline::ops {
namespace {

void DefineShapeOps(OpRegistry& ops) {
  ops.Add("Shape", "The dimensions of a tensor, as a vector.")
      .Input("input: T")
      .Output("output: out_type")
      .Attr("T: type")
      .Attr("out_type: {int32, int64} = int32");
  ops.Add("ShapeN", "The dimensions of each of several tensors.")
      .Input("input: N * T")
      .Output("output: N * out_type")
      .Attr("N: int >= 1")
      .Attr("T: type")
      .Attr("out_type: {int32, int64} = int32");
  ops.Add("Size", "The number of elements of a tensor.")
      .Input("input: T")
      .Output("output: out_type")
      .Attr("T: type")
      .Attr("out_type: {int32, int64} = int32");
  ops.Add("Rank", "The number of dimensions of a tensor.")
      .Input("input: T")
      .Output("output: int32")
      .Attr("T: type");
  ops.Add("Reshape",
          "The same elements under another shape, in which one -1 stands for what is left.")
      .Input("tensor: T")
      .Input("shape: Tshape")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tshape: {int32, int64} = int32");
  ops.Add("ExpandDims", "Inserts an axis of size 1 at `dim`.")
      .Input("input: T")
      .Input("dim: Tdim")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tdim: {int32, int64} = int32");
  ops.Add("Squeeze", "Removes the listed axes of size 1 or, if none is listed, all of them.")
      .Input("input: T")
      .Output("output: T")
      .Attr("T: type")
      .Attr("squeeze_dims: list(int) >= 0 = []");
  ops.Add("EnsureShape", "Its input, which has to fit `shape`.")
      .Input("input: T")
      .Output("output: T")
      .Attr("shape: shape")
      .Attr("T: type");
  ops.Add("Bitcast",
          "The same bytes as another type. A last axis comes or goes if the sizes of the types "
          "differ.")
      .Input("input: T")
      .Output("output: type")
      .Attr(TypeAttr("T", kNumberTypes))
      .Attr(TypeAttr("type", kNumberTypes));
}

void DefineSliceOps(OpRegistry& ops) {
  ops.Add(
         "Slice",
         "The block of `size` that starts at `begin`. A size of -1 reaches to the end of its axis.")
      .Input("input: T")
      .Input("begin: Index")
      .Input("size: Index")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Index: {int32, int64}");
  ops.Add("StridedSlice",
          "Indexes a tensor as NumPy does. Bit i of a mask makes index i open at one end, an "
          "ellipsis, a new axis or a single index.")
      .Input("input: T")
      .Input("begin: Index")
      .Input("end: Index")
      .Input("strides: Index")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Index: {int16, int32, int64}")
      .Attr("begin_mask: int = 0")
      .Attr("end_mask: int = 0")
      .Attr("ellipsis_mask: int = 0")
      .Attr("new_axis_mask: int = 0")
      .Attr("shrink_axis_mask: int = 0");
  ops.Add("Unpack", "The `num` slices of a tensor along `axis`, without that axis.")
      .Input("value: T")
      .Output("output: num * T")
      .Attr("num: int >= 0")
      .Attr("T: type")
      .Attr("axis: int = 0")
      .BuilderName("Unstack");
  ops.Add("Split", "Cuts a tensor into equal parts along an axis.")
      .Input("split_dim: int32")
      .Input("value: T")
      .Output("output: num_split * T")
      .Attr("num_split: int >= 1")
      .Attr("T: type");
  ops.Add("SplitV", "Cuts a tensor into parts of the given sizes, of which one may be -1.")
      .Input("value: T")
      .Input("size_splits: Tlen")
      .Input("split_dim: int32")
      .Output("output: num_split * T")
      .Attr("num_split: int >= 1")
      .Attr("T: type")
      .Attr("Tlen: {int8, int32, int64} = int64");
}

void DefineLayoutOps(OpRegistry& ops) {
  ops.Add("Transpose", "Reorders axes: axis i of the result is axis `perm[i]` of `x`.")
      .Input("x: T")
      .Input("perm: Tperm")
      .Output("y: T")
      .Attr("T: type")
      .Attr("Tperm: {int32, int64} = int32");
  ops.Add("Reverse", "Reverses the axes whose flag in `dims` is set.")
      .Input("tensor: T")
      .Input("dims: bool")
      .Output("output: T")
      .Attr("T: type")
      .BuilderName("");
  ops.Add("ReverseV2", "Reverses the listed axes.")
      .Input("tensor: T")
      .Input("axis: Tidx")
      .Output("output: T")
      .Attr("Tidx: {int32, int64} = int32")
      .Attr("T: type")
      .BuilderName("Reverse");
  ops.Add("Tile", "Repeats a tensor along each axis.")
      .Input("input: T")
      .Input("multiples: Tmultiples")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tmultiples: {int32, int64} = int32");
  ops.Add("BroadcastTo", "Repeats a tensor along new axes and axes of size 1, to fill `shape`.")
      .Input("input: T")
      .Input("shape: Tidx")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tidx: {int32, int64} = int32");
  ops.Add("Fill", "A tensor of shape `dims` with `value` everywhere.")
      .Input("dims: index_type")
      .Input("value: T")
      .Output("output: T")
      .Attr("T: type")
      .Attr("index_type: {int32, int64} = int32");
  ops.Add("ZerosLike", "Zeros, or empty strings, in the shape of `x`.")
      .Input("x: T")
      .Output("y: T")
      .Attr(TypeAttr("T", kNumberTypes | kBoolType | kStringType));
  ops.Add("Pad", "Adds `paddings[i][0]` zeros before axis i and `paddings[i][1]` after it.")
      .Input("input: T")
      .Input("paddings: Tpaddings")
      .Output("output: T")
      .Attr(TypeAttr("T", kNumberTypes | kBoolType | kStringType))
      .Attr("Tpaddings: {int32, int64} = int32");
  ops.Add("PadV2", "Pad with a value other than zero.")
      .Input("input: T")
      .Input("paddings: Tpaddings")
      .Input("constant_values: T")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tpaddings: {int32, int64} = int32");
  ops.Add("Pack", "Stacks tensors of one shape along a new axis.")
      .Input("values: N * T")
      .Output("output: T")
      .Attr("N: int >= 1")
      .Attr("T: type")
      .Attr("axis: int = 0")
      .BuilderName("Stack");
  ops.Add("Concat", "ConcatV2 with the axis first.")
      .Input("concat_dim: int32")
      .Input("values: N * T")
      .Output("output: T")
      .Attr("N: int >= 2")
      .Attr("T: type")
      .BuilderName("");
  ops.Add("ConcatV2", "Joins tensors along an axis. Their other dimensions must agree.")
      .Input("values: N * T")
      .Input("axis: Tidx")
      .Output("output: T")
      .Attr("N: int >= 2")
      .Attr("T: type")
      .Attr("Tidx: {int32, int64} = int32")
      .BuilderName("Concat");
}

void DefineIndexOps(OpRegistry& ops) {
  ops.Add("Gather", "The rows of `params` at `indices`.")
      .Input("params: Tparams")
      .Input("indices: Tindices")
      .Output("output: Tparams")
      .Attr("validate_indices: bool = true")
      .Attr("Tparams: type")
      .Attr("Tindices: {int32, int64}");
  ops.Add("GatherV2",
          "The slices of `params` at `indices` along `axis`. The first `batch_dims` axes of the "
          "two pair up.")
      .Input("params: Tparams")
      .Input("indices: Tindices")
      .Input("axis: Taxis")
      .Output("output: Tparams")
      .Attr("batch_dims: int = 0")
      .Attr("Tparams: type")
      .Attr("Tindices: {int16, int32, int64}")
      .Attr("Taxis: {int32, int64}");
  ops.Add("OneHot",
          "A new axis of size `depth`, with `on_value` at each index and `off_value` elsewhere. An "
          "index out of range marks nothing.")
      .Input("indices: TI")
      .Input("depth: int32")
      .Input("on_value: T")
      .Input("off_value: T")
      .Output("output: T")
      .Attr("axis: int = -1")
      .Attr("T: type")
      .Attr("TI: {uint8, int8, int32, int64} = int64");
  ops.Add(
         "Select",
         "Takes `t` where the condition holds and `e` elsewhere, by element, by row or as a whole.")
      .Input("condition: bool")
      .Input("t: T")
      .Input("e: T")
      .Output("output: T")
      .Attr("T: type");
  ops.Add("SelectV2", "Takes `t` where the condition holds and `e` elsewhere, with broadcasting.")
      .Input("condition: bool")
      .Input("t: T")
      .Input("e: T")
      .Output("output: T")
      .Attr("T: type");
  ops.Add("DynamicPartition",
          "Sends each slice of `data` to the output that `partitions` names for it.")
      .Input("data: T")
      .Input("partitions: int32")
      .Output("outputs: num_partitions * T")
      .Attr("num_partitions: int >= 1")
      .Attr("T: type");
}

}  // namespace

void DefineArrayOps(OpRegistry& ops) {
  DefineShapeOps(ops);
  DefineSliceOps(ops);
  DefineLayoutOps(ops);
  DefineIndexOps(ops);
}

}  // namespace feedline::ops
