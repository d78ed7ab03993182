#include "feedline/kernels/math/reduce_kernels.h"

#include <limits>

#include "feedline/kernels/array/window.h"
#include "feedline/kernels/math/arithmetic.h"

namespace feedline {
namespace {

using Empty = ReduceOp::Empty;

// What reducing no elements gives, as a scalar that can be cast to `dtype`.
Tensor EmptyResult(Empty empty, DataType dtype) {
  if (empty == Empty::kZero || empty == Empty::kOne) return Tensor::Scalar(empty == Empty::kOne);
  const DataType wide = ComputeType(dtype);
  if (wide == DT_FLOAT || wide == DT_DOUBLE || wide == DT_COMPLEX128) {
    using Limits = std::numeric_limits<double>;
    if (empty == Empty::kNan) return Tensor::Scalar(Limits::quiet_NaN());
    return Tensor::Scalar(empty == Empty::kLowest ? -Limits::infinity() : Limits::infinity());
  }
  const bool is_signed =
      dtype == DT_INT8 || dtype == DT_INT16 || dtype == DT_INT32 || dtype == DT_INT64;
  const uint64_t lowest = is_signed ? uint64_t{1} << (8 * ElementSize(dtype) - 1) : 0;
  if (empty == Empty::kNan) return Tensor::Scalar(false);
  return Tensor::Scalar(empty == Empty::kLowest ? lowest : ~lowest);
}

StatusOr<AxisSet> ReducedAxes(const RowCall& call, const ReduceOp& op) {
  FL_ASSIGN_OR_RETURN(const Operand dims, call.Uniform(1));
  if (op.gives_index) FL_RETURN_IF_ERROR(ExpectRank(dims, 0, "dimension"));
  AxisSet reduced;
  for (int64_t i = 0; i < dims.count(); ++i) {
    FL_RETURN_IF_ERROR(AddAxis(dims.Integer(0, i), call.operand(0).rank(), reduced).status());
  }
  return reduced;
}

// The type that `op` works in for elements of `dtype`.
DataType AccumulatorType(const ReduceOp& op, DataType dtype) {
  const DataType wide = ComputeType(dtype);
  return wide == DT_INT32 || (wide == DT_BOOL && op.gives_index) ? DT_INT64 : wide;
}

Status Reduce(const RowCall& call, const ReduceOp& op) {
  const Operand input = call.operand(0);
  const DataType dtype = call.node().outputs[0].dtype;
  FL_ASSIGN_OR_RETURN(const auto reduced, ReducedAxes(call, op));
  const bool keep_dims = !op.gives_index && call.node().attr<bool>("keep_dims");

  // With the reduced axes last, each result comes from one run of elements.
  const Window whole = Window::Whole(input.dims());
  Window reordered;
  Shape shape;
  int64_t length = 1;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!reduced[axis]) reordered.Append(whole.dims[axis], whole.strides[axis]);
    if (!reduced[axis] || keep_dims) shape.Append(reduced[axis] ? 1 : whole.dims[axis]);
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!reduced[axis]) continue;
    reordered.Append(whole.dims[axis], whole.strides[axis]);
    length *= whole.dims[axis];
  }
  if (length == 0) {
    if (op.empty == Empty::kError) {
      return errors::InvalidArgument("the axis to search is empty in shape ", input.shape());
    }
    FL_ASSIGN_OR_RETURN(const Tensor value, CastTensor(EmptyResult(op.empty, dtype), dtype));
    return EmitWindow(call, {value, false}, Window::Broadcast({}, shape), shape);
  }

  const DataType wide = AccumulatorType(op, input.dtype());
  const ReduceLoop loop = op.loop_for(wide);
  if (loop == nullptr) return NoLoopError(op.name, input.dtype());
  FL_ASSIGN_OR_RETURN(Tensor runs, ReadWindow(call, input, reordered, reordered.dims));
  FL_ASSIGN_OR_RETURN(runs, CastTensor(runs, wide));
  FL_ASSIGN_OR_RETURN(Tensor result,
                      Tensor::Allocate(op.gives_index ? DT_INT64 : wide, call.ResultShape(shape)));
  loop(runs.data(), result.num_elements(), length, result.mutable_data());
  FL_ASSIGN_OR_RETURN(call.context().outputs()[0], CastTensor(result, dtype));
  return OkStatus();
}

}  // namespace

void RegisterReduceKernels(KernelRegistry& kernels) {
  for (const ReduceOp& op : ReduceOps()) {
    AddRowWise(kernels, op.name, [&op](const RowCall& call) { return Reduce(call, op); });
  }
}

}  // namespace feedline
