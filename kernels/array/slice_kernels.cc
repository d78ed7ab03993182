// Ops that cut parts out of a tensor.
#include <algorithm>
#include <bit>

#include "feedline/kernels/array/array_kernels.h"
#include "feedline/kernels/array/window.h"

namespace feedline {
namespace {

// The block that Slice takes from row `row`.
StatusOr<Window> SliceWindow(const Operand& input, const Operand& begins, int64_t row,
                             const Shape& sizes) {
  Window window = Window::Whole(input.dims());
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t dim = input.dims()[axis];
    const int64_t begin = begins.Integer(row, axis);
    if (begin < 0 || begin > dim || sizes[axis] < -1 || sizes[axis] > dim - begin) {
      return errors::InvalidArgument("a slice of size ", sizes[axis], " from index ", begin,
                                     " does not fit in axis ", axis, " of ", input.shape());
    }
    window.Narrow(axis, begin, sizes[axis] == -1 ? dim - begin : sizes[axis]);
  }
  return window;
}

Status Slice(const RowCall& call) {
  const Operand input = call.operand(0);
  const Operand begins = call.operand(1);
  FL_RETURN_IF_ERROR(ExpectRank(begins, 1, "begin"));
  FL_RETURN_IF_ERROR(ExpectRank(call.operand(2), 1, "size"));
  FL_ASSIGN_OR_RETURN(const Shape sizes, call.IndexVector(2, "size"));
  if (begins.count() != input.rank() || sizes.rank() != input.rank()) {
    return errors::InvalidArgument("expected a begin and a size for each axis of ", input.shape(),
                                   ", found ", begins.count(), " and ", sizes.rank());
  }
  FL_ASSIGN_OR_RETURN(const Window first, SliceWindow(input, begins, 0, sizes));
  if (!begins.stacked()) return EmitWindow(call, input, first, first.dims);

  // A random crop: the same block, at another place in each row.
  const int64_t count = first.dims.num_elements();
  if (count == 0) return DeclineBatch();
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(first.dims));
  const Window dense = Window::Whole(first.dims.dims());
  LoopNest nest;
  for (int axis = 0; axis < input.rank(); ++axis) {
    nest.Add(first.dims[axis], {dense.strides[axis], first.strides[axis]});
  }
  const size_t size = ElementSize(input.dtype());
  const StridedCopy copy(size, nest);
  for (int64_t row = 0; row < call.rows(); ++row) {
    FL_ASSIGN_OR_RETURN(const Window window, SliceWindow(input, begins, row, sizes));
    if (window.dims != first.dims) return DeclineBatch();
    copy.Run(result->mutable_data() + row * count * size,
             input.tensor().data() + (row * input.row_stride() + window.offset) * size);
  }
  result->KeepAlive(input.tensor());
  return OkStatus();
}

// Narrows an axis as Python's begin:end:step does. A bound that is missing means "to the edge".
void NarrowToRange(Window& window, int axis, std::optional<int64_t> begin,
                   std::optional<int64_t> end, int64_t step) {
  const int64_t dim = window.dims[axis];
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = dim + lowest;
  const auto clamp = [&](int64_t index) {
    return std::clamp(index < 0 ? index + dim : index, lowest, highest);
  };
  const int64_t first = begin ? clamp(*begin) : (step > 0 ? lowest : highest);
  const int64_t last = end ? clamp(*end) : (step > 0 ? highest : lowest);
  int64_t size = 0;
  if (step > 0 && last > first) size = (last - first - 1) / step + 1;
  if (step < 0 && last < first) size = (last - first + 1) / step + 1;
  window.Narrow(axis, first, size, step);
}

// Bit i of each mask is about index i of the slice.
struct SliceMasks {
  static constexpr int kMaxIndices = 31;

  explicit SliceMasks(const Node& node)
      : begin(node.attr<int64_t>("begin_mask")),
        end(node.attr<int64_t>("end_mask")),
        ellipsis(node.attr<int64_t>("ellipsis_mask")),
        new_axis(node.attr<int64_t>("new_axis_mask")),
        shrink(node.attr<int64_t>("shrink_axis_mask")) {}

  uint32_t begin, end, ellipsis, new_axis, shrink;
};

Status StridedSlice(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Shape begins, call.IndexVector(1, "begin"));
  FL_ASSIGN_OR_RETURN(const Shape ends, call.IndexVector(2, "end"));
  FL_ASSIGN_OR_RETURN(const Shape steps, call.IndexVector(3, "strides"));
  const int count = begins.rank();
  if (ends.rank() != count || steps.rank() != count || count > SliceMasks::kMaxIndices) {
    return errors::InvalidArgument("expected begin, end and strides of one length, up to ",
                                   SliceMasks::kMaxIndices, "; found ", begins, ", ", ends, " and ",
                                   steps);
  }
  const SliceMasks masks(call.node());
  if (std::popcount(masks.ellipsis) > 1) {
    return errors::InvalidArgument("expected at most one ellipsis, found the mask ",
                                   masks.ellipsis);
  }
  const int indexed = std::popcount(~(masks.ellipsis | masks.new_axis) & ((1U << count) - 1));
  if (indexed > input.rank()) {
    return errors::InvalidArgument(indexed, " indices are too many for shape ", input.shape());
  }
  Window window = Window::Whole(input.dims());
  Shape shape;
  int axis = 0;
  for (int i = 0; i < count; ++i) {
    const auto has = [i](uint32_t mask) { return (mask >> i & 1) != 0; };
    if (has(masks.ellipsis)) {
      for (int left = input.rank() - indexed; left > 0; --left) shape.Append(input.dims()[axis++]);
    } else if (has(masks.new_axis)) {
      shape.Append(1);
    } else if (steps[i] == 0 || (steps[i] < 0 && has(masks.shrink))) {
      return errors::InvalidArgument("index ", i, " cannot have a stride of ", steps[i]);
    } else if (has(masks.shrink)) {
      const int64_t dim = input.dims()[axis];
      if (begins[i] < -dim || begins[i] >= dim) {
        return errors::InvalidArgument("index ", begins[i], " is out of bounds for axis ", axis,
                                       " of ", input.shape());
      }
      window.Narrow(axis++, begins[i] < 0 ? begins[i] + dim : begins[i], 1);
    } else {
      NarrowToRange(window, axis, has(masks.begin) ? std::nullopt : std::optional(begins[i]),
                    has(masks.end) ? std::nullopt : std::optional(ends[i]), steps[i]);
      shape.Append(window.dims[axis++]);
    }
  }
  while (axis < input.rank()) shape.Append(input.dims()[axis++]);
  return EmitWindow(call, input, window, shape);
}

// Cuts `input` along `axis` into one part for each output. `size_of` gives their sizes.
Status EmitParts(const RowCall& call, const Operand& input, int axis, bool keep_axis,
                 absl::FunctionRef<int64_t(int part)> size_of) {
  int64_t begin = 0;
  for (int part = 0; part < call.context().num_outputs(); ++part) {
    Window window = Window::Whole(input.dims());
    window.Narrow(axis, begin, size_of(part));
    begin += window.dims[axis];
    if (!call.context().output_used(part)) continue;
    FL_RETURN_IF_ERROR(EmitWindow(call, input, window,
                                  keep_axis ? window.dims : Splice(input.dims(), axis, 1), part));
  }
  return OkStatus();
}

Status Unpack(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(call.node().attr<int64_t>("axis"), input.rank()));
  if (input.dims()[axis] != call.context().num_outputs()) {
    return errors::InvalidArgument("expected a size of ", call.context().num_outputs(), " in axis ",
                                   axis, ", found shape ", input.shape());
  }
  return EmitParts(call, input, axis, false, [](int) { return int64_t{1}; });
}

Status Split(const RowCall& call) {
  const Operand input = call.operand(1);
  FL_ASSIGN_OR_RETURN(const int64_t dim, call.IndexScalar(0, "split_dim"));
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, input.rank()));
  const int parts = call.context().num_outputs();
  if (input.dims()[axis] % parts != 0) {
    return errors::InvalidArgument("cannot split axis ", axis, " of ", input.shape(), " into ",
                                   parts, " equal parts");
  }
  return EmitParts(call, input, axis, true, [&](int) { return input.dims()[axis] / parts; });
}

Status SplitV(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Operand sizes, call.Uniform(1));
  FL_ASSIGN_OR_RETURN(const int64_t dim, call.IndexScalar(2, "split_dim"));
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, input.rank()));
  const int parts = call.context().num_outputs();
  int64_t rest = input.dims()[axis];
  int unknown = -1;
  bool fits = sizes.rank() == 1 && sizes.count() == parts;
  for (int part = 0; fits && part < parts; ++part) {
    const int64_t size = sizes.Integer(0, part);
    if (size == -1 && unknown < 0) {
      unknown = part;
    } else {
      fits = size >= 0 && size <= rest;
      if (fits) rest -= size;
    }
  }
  if (!fits || (unknown < 0 && rest != 0)) {
    return errors::InvalidArgument("expected ", parts, " sizes that add up to axis ", axis, " of ",
                                   input.shape(), ", found ", sizes.tensor());
  }
  return EmitParts(call, input, axis, true,
                   [&](int part) { return part == unknown ? rest : sizes.Integer(0, part); });
}

}  // namespace

void RegisterSliceKernels(KernelRegistry& kernels) {
  AddRowWise(kernels, "Slice", Slice, Rows::kMayBeSpaced);
  AddRowWise(kernels, "StridedSlice", StridedSlice, Rows::kMayBeSpaced);
  AddRowWise(kernels, "Unpack", Unpack, Rows::kMayBeSpaced);
  AddRowWise(kernels, "Split", Split);
  AddRowWise(kernels, "SplitV", SplitV, Rows::kMayBeSpaced);
}

}  // namespace feedline
