// Ops that reorder, repeat, join and pad tensors.
#include <algorithm>
#include <cstring>

#include "feedline/kernels/array/array_kernels.h"
#include "feedline/kernels/array/window.h"

namespace feedline {
namespace {

Status ExpectOnePerAxis(const Operand& input, int64_t found, std::string_view name) {
  if (found == input.rank()) return OkStatus();
  return errors::InvalidArgument("expected ", name, " to have an entry for each axis of ",
                                 input.shape(), ", found ", found);
}

Status Transpose(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Shape order, call.IndexVector(1, "perm"));
  FL_RETURN_IF_ERROR(ExpectOnePerAxis(input, order.rank(), "perm"));
  const Window whole = Window::Whole(input.dims());
  Window window;
  AxisSet seen;
  for (const int64_t dim : order.dims()) {
    FL_ASSIGN_OR_RETURN(const int axis, AddAxis(dim, input.rank(), seen));
    window.Append(whole.dims[axis], whole.strides[axis]);
  }
  return EmitWindow(call, input, window, window.dims);
}

Status EmitReversed(const RowCall& call, const AxisSet& axes) {
  const Operand input = call.operand(0);
  Window window = Window::Whole(input.dims());
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axes[axis]) window.Narrow(axis, window.dims[axis] - 1, window.dims[axis], -1);
  }
  return EmitWindow(call, input, window, window.dims);
}

Status Reverse(const RowCall& call) {
  FL_ASSIGN_OR_RETURN(const Operand flags, call.Uniform(1));
  FL_RETURN_IF_ERROR(ExpectRank(flags, 1, "dims"));
  FL_RETURN_IF_ERROR(ExpectOnePerAxis(call.operand(0), flags.count(), "dims"));
  AxisSet axes;
  for (int axis = 0; axis < flags.count(); ++axis) axes[axis] = flags.row<bool>(0)[axis];
  return EmitReversed(call, axes);
}

Status ReverseV2(const RowCall& call) {
  const Operand input = call.operand(0);
  if (input.rank() == 0 || input.count() == 0) return call.Forward(input, input.shape());
  FL_ASSIGN_OR_RETURN(const Shape dims, call.IndexVector(1, "axis"));
  AxisSet axes;
  for (const int64_t dim : dims.dims())
    FL_RETURN_IF_ERROR(AddAxis(dim, input.rank(), axes).status());
  return EmitReversed(call, axes);
}

Status Tile(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Shape multiples, call.IndexVector(1, "multiples"));
  FL_RETURN_IF_ERROR(ExpectOnePerAxis(input, multiples.rank(), "multiples"));
  const Window whole = Window::Whole(input.dims());
  Shape shape = input.shape();
  Window window;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (multiples[axis] < 0 || __builtin_mul_overflow(shape[axis], multiples[axis], &shape[axis])) {
      return errors::InvalidArgument("cannot repeat ", input.shape(), " by ", multiples);
    }
    window.Append(multiples[axis], 0);
    window.Append(whole.dims[axis], whole.strides[axis]);
  }
  return EmitWindow(call, input, window, shape);
}

Status BroadcastTo(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Shape shape, call.IndexVector(1, "shape"));
  if (input.rank() > shape.rank() ||
      !std::ranges::equal(input.dims(), shape.dims().last(input.rank()),
                          [](int64_t from, int64_t to) { return from == 1 || from == to; })) {
    return errors::InvalidArgument("cannot broadcast ", input.shape(), " to ", shape);
  }
  return EmitWindow(call, input, Window::Broadcast(input.dims(), shape), shape);
}

Status EmitFilled(const RowCall& call, const Operand& value, const Shape& shape) {
  return EmitWindow(call, value, Window::Broadcast({}, shape), shape);
}

Status Fill(const RowCall& call) {
  FL_ASSIGN_OR_RETURN(const Shape shape, call.IndexVector(0, "dims"));
  const Operand value = call.operand(1);
  if (value.rank() != 1 || value.count() != 1) FL_RETURN_IF_ERROR(ExpectRank(value, 0, "value"));
  return EmitFilled(call, value, shape);
}

Status ZerosLike(const RowCall& call) {
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(call.operand(0).shape()));
  std::memset(result->mutable_data(), 0, result->byte_size());
  return OkStatus();
}

Status Pad(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Operand paddings, call.Uniform(1));
  if (paddings.shape() != Shape{input.rank(), 2}) {
    return errors::InvalidArgument("expected paddings of shape ", Shape{input.rank(), 2},
                                   ", found ", paddings.shape());
  }
  Shape shape = input.shape();
  for (int i = 0; i < paddings.count(); ++i) {
    const int64_t amount = paddings.Integer(0, i);
    if (amount < 0 || __builtin_add_overflow(shape[i / 2], amount, &shape[i / 2])) {
      return errors::InvalidArgument("cannot pad axis ", i / 2, " of ", input.shape(), " by ",
                                     amount);
    }
  }
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(shape));
  Window inside = Window::Whole(shape.dims());
  if (call.context().num_inputs() == 3) {
    const Operand value = call.operand(2);
    FL_RETURN_IF_ERROR(ExpectRank(value, 0, "constant_values"));
    CopyWindow(value, Window::Broadcast({}, shape), *result, inside, call.rows());
  } else {
    std::memset(result->mutable_data(), 0, result->byte_size());
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    inside.Narrow(axis, paddings.Integer(0, int64_t{2} * axis), input.dims()[axis]);
  }
  CopyWindow(input, Window::Whole(input.dims()), *result, inside, call.rows());
  return OkStatus();
}

// Puts `count` inputs, from `first` on, side by side along `axis` of an output with `shape`.
Status EmitJoined(const RowCall& call, int first, int count, int axis, const Shape& shape) {
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(shape));
  if (result->num_elements() == 0) return OkStatus();
  // Seen as a matrix, each input is a range of columns.
  const int64_t lines = Product(shape.dims().first(axis));
  Window to{{lines, 0}, {Product(shape.dims().subspan(axis)), 1}};
  for (int i = first; i < first + count; ++i) {
    const Operand part = call.operand(i);
    to.dims[1] = part.count() / lines;
    CopyWindow(part, Window::Whole(to.dims.dims()), *result, to, call.rows());
    to.offset += to.dims[1];
  }
  return OkStatus();
}

Status Pack(const RowCall& call) {
  const Operand first = call.operand(0);
  const int count = call.context().num_inputs();
  FL_ASSIGN_OR_RETURN(const int axis,
                      ResolveAxis(call.node().attr<int64_t>("axis"), first.rank() + 1));
  for (int i = 1; i < count; ++i) {
    if (std::ranges::equal(call.operand(i).dims(), first.dims())) continue;
    return errors::InvalidArgument("expected input ", i, " to have the shape of input 0, ",
                                   first.shape(), ", found ", call.operand(i).shape());
  }
  const Shape shape = Splice(first.dims(), axis, 0, Shape{count}.dims());
  return count == 1 ? call.Forward(first, shape) : EmitJoined(call, 0, count, axis, shape);
}

Status Concat(const RowCall& call, int axis_input) {
  const int first = axis_input == 0 ? 1 : 0;
  const int count = call.context().num_inputs() - 1;
  Shape shape = call.operand(first).shape();
  FL_ASSIGN_OR_RETURN(const int64_t dim, call.IndexScalar(axis_input, "axis"));
  if (shape.rank() == 0) return errors::InvalidArgument("cannot join scalars: stack them instead");
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, shape.rank()));
  const Shape others = Splice(shape.dims(), axis, 1);
  for (int i = 1; i < count; ++i) {
    const Operand part = call.operand(first + i);
    if (part.rank() != shape.rank() || Splice(part.dims(), axis, 1) != others ||
        __builtin_add_overflow(shape[axis], part.dims()[axis], &shape[axis])) {
      return errors::InvalidArgument("cannot join value ", i, " of shape ", part.shape(), " to ",
                                     call.operand(first).shape(), " along axis ", axis);
    }
  }
  return EmitJoined(call, first, count, axis, shape);
}

}  // namespace

void RegisterLayoutKernels(KernelRegistry& kernels) {
  AddRowWise(kernels, "Transpose", Transpose, Rows::kMayBeSpaced);
  AddRowWise(kernels, "Reverse", Reverse);
  AddRowWise(kernels, "ReverseV2", ReverseV2);
  AddRowWise(kernels, "Tile", Tile);
  AddRowWise(kernels, "BroadcastTo", BroadcastTo);
  AddRowWise(kernels, "Fill", Fill);
  AddRowWise(kernels, "ZerosLike", ZerosLike);
  AddRowWise(kernels, "Pad", Pad);
  AddRowWise(kernels, "PadV2", Pad);
  AddRowWise(kernels, "Pack", Pack);
  AddRowWise(kernels, "Concat", [](const RowCall& call) { return Concat(call, 0); });
  AddRowWise(kernels, "ConcatV2",
             [](const RowCall& call) { return Concat(call, call.context().num_inputs() - 1); });
}

}  // namespace feedline
