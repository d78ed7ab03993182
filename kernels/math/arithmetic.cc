#include "feedline/kernels/math/arithmetic.h"

#include <algorithm>
#include <array>

#include "feedline/kernels/array/window.h"

namespace feedline {
namespace {

// The type of each half of a complex number; any other type itself.
DataType PartType(DataType dtype) {
  if (dtype == DT_COMPLEX64) return DT_FLOAT;
  return dtype == DT_COMPLEX128 ? DT_DOUBLE : dtype;
}

// Copies each element of a real tensor to the real part of a complex one, or the reverse.
void CopyRealParts(const Tensor& from, Tensor& to) {
  if (from.num_elements() == 0) return;
  const size_t size = ElementSize(PartType(to.dtype()));
  const auto stride = [&](const Tensor& side) -> int64_t {
    return ElementSize(side.dtype()) / size;
  };
  LoopNest nest;
  nest.Add(from.num_elements(), {stride(to), stride(from)});
  StridedCopy(size, nest).Run(to.mutable_data(), from.data());
}

// A cast between types that have no loop of their own.
StatusOr<Tensor> CastInSteps(const Tensor& tensor, DataType to) {
  const DataType from = tensor.dtype();
  if (IsIndirect(from) || IsIndirect(to)) {
    return errors::Unimplemented("cannot cast ", from, " to ", to);
  }
  const bool from_complex = PartType(from) != from;
  const bool to_complex = PartType(to) != to;
  if (from_complex && to_complex) {
    FL_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(to, tensor.shape()));
    CastLoop(PartType(from), PartType(to))(tensor.data(), result.mutable_data(),
                                           2 * tensor.num_elements());
    return result;
  }
  if (from_complex) {
    FL_ASSIGN_OR_RETURN(Tensor real, Tensor::Allocate(PartType(from), tensor.shape()));
    CopyRealParts(tensor, real);
    return CastTensor(real, to);
  }
  FL_ASSIGN_OR_RETURN(const Tensor real, CastTensor(tensor, to_complex ? PartType(to) : DT_FLOAT));
  if (!to_complex) return CastTensor(real, to);
  FL_ASSIGN_OR_RETURN(Tensor result, Tensor::Zeros(to, tensor.shape()));
  CopyRealParts(real, result);
  return result;
}

template <typename T>
Status CheckIntegers(BinaryOp::Needs needs, std::span<const T> values) {
  for (const T value : values) {
    if (needs == BinaryOp::Needs::kNonZero && value == 0) {
      return errors::InvalidArgument("integer division by zero");
    }
    if (needs == BinaryOp::Needs::kNonNegative && std::cmp_less(value, 0)) {
      return errors::InvalidArgument("cannot raise an integer to the negative power ", value);
    }
  }
  return OkStatus();
}

Status CheckSecondOperand(BinaryOp::Needs needs, const Tensor& y) {
  if (needs == BinaryOp::Needs::kNothing) return OkStatus();
  if (y.dtype() == DT_INT32) return CheckIntegers(needs, y.flat<int32_t>());
  if (y.dtype() == DT_INT64) return CheckIntegers(needs, y.flat<int64_t>());
  if (y.dtype() == DT_UINT64) return CheckIntegers(needs, y.flat<uint64_t>());
  return OkStatus();
}

// Runs `loop` over operands that are broadcast to `row_shape`, and so fills `result`.
Status RunBroadcast(const RowCall& call, BinaryLoop loop, std::array<Operand, 2> operands,
                    const Shape& row_shape, Tensor& result) {
  LoopNest nest;
  AddBroadcastLoops(operands, row_shape, call.rows(), nest);
  const LoopNest::Loop inner = nest.TakeInnermost();

  // Runs as short as the channels of a pixel cost less once the operands are written out in full.
  constexpr int64_t kShortRun = 8;
  constexpr int64_t kFewElements = 64;
  const bool short_runs = inner.size < kShortRun && result.num_elements() > kFewElements;
  if (short_runs || inner.strides[0] + inner.strides[1] == 0) {
    std::array<Tensor, 2> full;
    for (size_t i = 0; i < full.size(); ++i) {
      const Window window = Window::Broadcast(operands[i].dims(), row_shape);
      FL_ASSIGN_OR_RETURN(full[i], ReadWindow(call, operands[i], window, row_shape));
    }
    loop(full[0].data(), full[1].data(), Repeated::kNeither, result.mutable_data(),
         result.num_elements());
    return OkStatus();
  }

  Repeated repeated = Repeated::kNeither;
  if (inner.strides[0] == 0) repeated = Repeated::kX;
  if (inner.strides[1] == 0) repeated = Repeated::kY;
  const size_t size = ElementSize(operands[0].dtype());
  const size_t run_bytes = inner.size * ElementSize(result.dtype());
  char* next = result.mutable_data();
  nest.ForEach([&](const LoopNest::Offsets& at) {
    loop(operands[0].tensor().data() + at[0] * size, operands[1].tensor().data() + at[1] * size,
         repeated, next, inner.size);
    next += run_bytes;
  });
  return OkStatus();
}

}  // namespace

StatusOr<Tensor> CastTensor(const Tensor& tensor, DataType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  const UnaryLoop loop = CastLoop(tensor.dtype(), dtype);
  if (loop == nullptr) return CastInSteps(tensor, dtype);
  FL_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, tensor.shape()));
  loop(tensor.data(), result.mutable_data(), tensor.num_elements());
  return result;
}

StatusOr<Tensor> Combine(const RowCall& call, const BinaryOp& op, const Operand& x,
                         const Operand& y) {
  const DataType dtype = x.dtype();
  if (const DataType wide = ComputeType(dtype); wide != dtype) {
    FL_ASSIGN_OR_RETURN(const Tensor wide_x, CastTensor(x.tensor(), wide));
    FL_ASSIGN_OR_RETURN(const Tensor wide_y, CastTensor(y.tensor(), wide));
    FL_ASSIGN_OR_RETURN(const Tensor result,
                        Combine(call, op, {wide_x, x.stacked()}, {wide_y, y.stacked()}));
    return CastTensor(result, op.gives_bool ? DT_BOOL : dtype);
  }
  const BinaryLoop loop = op.loop_for(dtype);
  if (loop == nullptr) return NoLoopError(op.name, dtype);
  const std::array operands = {x, y};
  FL_ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(operands));
  FL_ASSIGN_OR_RETURN(Tensor result,
                      Tensor::Allocate(op.gives_bool ? DT_BOOL : dtype, call.ResultShape(shape)));
  if (result.num_elements() == 0) return result;
  FL_RETURN_IF_ERROR(CheckSecondOperand(op.needs, y.tensor()));
  FL_RETURN_IF_ERROR(RunBroadcast(call, loop, operands, shape, result));
  return result;
}

Status NoLoopError(std::string_view op, DataType dtype) {
  return errors::InvalidArgument(op, " does not take ", dtype);
}

}  // namespace feedline
