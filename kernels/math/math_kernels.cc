// Ops that work element by element, and others that need the values of numbers.
#include <algorithm>
#include <bit>
#include <cmath>

#include "feedline/kernels/array/window.h"
#include "feedline/kernels/families.h"
#include "feedline/kernels/math/arithmetic.h"
#include "feedline/kernels/math/reduce_kernels.h"
#include "feedline/kernels/string/join.h"

namespace feedline {
namespace {

Status Emit(const RowCall& call, StatusOr<Tensor> result) {
  FL_ASSIGN_OR_RETURN(call.context().outputs()[0], std::move(result));
  return OkStatus();
}

// Emits what has been computed from each element of input 0, in the type of the output.
Status EmitMapped(const RowCall& call, const Tensor& mapped) {
  const Operand input = call.operand(0);
  StatusOr<Tensor> result = CastTensor(mapped, call.node().outputs[0].dtype);
  if (!result.ok() || input.stacked() || !call.batched()) return Emit(call, std::move(result));
  return Emit(call, Repeat(*result, call.rows()));
}

Status Unary(const RowCall& call, const UnaryOp& op) {
  const Tensor& input = call.context().input(0);
  const DataType wide = ComputeType(input.dtype());
  const UnaryLoop loop = op.loop_for(wide);
  if (loop == nullptr) return NoLoopError(op.name, input.dtype());
  FL_ASSIGN_OR_RETURN(const Tensor x, CastTensor(input, wide));
  FL_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(op.gives_bool ? DT_BOOL : wide, x.shape()));
  loop(x.data(), result.mutable_data(), x.num_elements());
  return EmitMapped(call, result);
}

Status Binary(const RowCall& call, const BinaryOp& op) {
  const std::array operands = {call.operand(0), call.operand(1)};
  if (operands[0].dtype() == DT_STRING && !op.gives_bool)
    return EmitJoinedStrings(call, operands, "");
  StatusOr<Tensor> result = Combine(call, op, operands[0], operands[1]);
  if (!result.ok() && !BroadcastShape(operands).ok()) {
    const bool* strict = std::get_if<bool>(call.node().attrs.Find("incompatible_shape_error"));
    if (strict != nullptr && !*strict) {
      const Tensor answer = Tensor::Scalar(op.name == "NotEqual");
      return call.Forward({answer, false}, {});
    }
  }
  return Emit(call, std::move(result));
}

// The bits after the point; 0 for types that are not floating.
int FractionBits(DataType dtype) {
  switch (dtype) {
    // clang-format off
    case DT_BFLOAT16: return 7;
    case DT_HALF: return 10;
    case DT_FLOAT: case DT_COMPLEX64: return 23;
    case DT_DOUBLE: case DT_COMPLEX128: return 52;
    default: return 0;
      // clang-format on
  }
}

template <typename T, typename Bits>
void ClearLowBits(Tensor& floats, int count) {
  auto* first = reinterpret_cast<T*>(floats.mutable_data());
  for (T& value : std::span(first, floats.byte_size() / sizeof(T))) {
    if (!std::isnan(value)) value = std::bit_cast<T>(std::bit_cast<Bits>(value) >> count << count);
  }
}

Status Cast(const RowCall& call) {
  const Tensor& input = call.context().input(0);
  const int from = FractionBits(input.dtype());
  const int to = FractionBits(call.node().outputs[0].dtype);
  if (to == 0 || from <= std::max(to, FractionBits(DT_HALF)) ||
      !call.node().attr<bool>("Truncate")) {
    return EmitMapped(call, input);
  }
  FL_ASSIGN_OR_RETURN(Tensor truncated, input.Clone());
  if (from == FractionBits(DT_FLOAT)) {
    ClearLowBits<float, uint32_t>(truncated, from - to);
  } else {
    ClearLowBits<double, uint64_t>(truncated, from - to);
  }
  return EmitMapped(call, truncated);
}

Status OnesLike(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Tensor one, CastTensor(Tensor::Scalar(true), input.dtype()));
  return EmitWindow(call, {one, false}, Window::Broadcast({}, input.shape()), input.shape());
}

Status AddN(const RowCall& call) {
  const Operand first = call.operand(0);
  FL_RETURN_IF_ERROR(call.Forward(first, first.shape()));
  Tensor& sum = call.context().outputs()[0];
  for (int i = 1; i < call.context().num_inputs(); ++i) {
    const Operand term = call.operand(i);
    if (!std::ranges::equal(term.dims(), first.dims())) {
      return errors::InvalidArgument("expected input ", i, " to have the shape of input 0, ",
                                     first.shape(), ", found ", term.shape());
    }
    FL_ASSIGN_OR_RETURN(sum, Combine(call, GetBinaryOp("Add"), {sum, call.batched()}, term));
  }
  return OkStatus();
}

Status ClipByValue(const RowCall& call) {
  const Operand input = call.operand(0);
  for (const Operand& bound : {call.operand(1), call.operand(2)}) {
    if (bound.rank() == 0 || std::ranges::equal(bound.dims(), input.dims())) continue;
    return errors::InvalidArgument("expected a bound that is a scalar or has shape ", input.shape(),
                                   ", found ", bound.shape());
  }
  FL_ASSIGN_OR_RETURN(const Tensor capped,
                      Combine(call, GetBinaryOp("Minimum"), input, call.operand(2)));
  return Emit(call,
              Combine(call, GetBinaryOp("Maximum"), {capped, call.batched()}, call.operand(1)));
}

template <typename T>
StatusOr<Tensor> MakeRange(T start, T limit, T delta) {
  // The comparisons also refuse NaN.
  if (!(delta > 0 && start <= limit) && !(delta < 0 && start >= limit)) {
    return errors::InvalidArgument("steps of ", delta, " do not lead from ", start, " to ", limit);
  }
  // The distance between two signed integers may not fit in their type.
  using Step = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const auto first = static_cast<Step>(start);
  const auto step = static_cast<Step>(delta);
  const Step distance = delta > 0 ? limit - first : first - limit;
  Step count = distance / (delta > 0 ? step : -step);
  if constexpr (std::is_integral_v<T>) {
    if (count * (delta > 0 ? step : -step) != distance) ++count;
  } else {
    count = std::ceil(count);
  }
  if (!(count < static_cast<Step>(0x1p63))) {
    return errors::InvalidArgument("a range of ", count, " elements is too long");
  }
  FL_ASSIGN_OR_RETURN(Tensor result,
                      Tensor::Allocate(kDataTypeOf<T>, {static_cast<int64_t>(count)}));
  int64_t index = 0;
  for (T& value : result.mutable_flat<T>()) {
    value = static_cast<T>(first + static_cast<Step>(index++) * step);
  }
  return result;
}

Status Range(const RowCall& call) {
  const DataType dtype = call.node().outputs[0].dtype;
  const DataType wide = FractionBits(dtype) > 0 ? ComputeType(dtype) : DT_INT64;
  std::array<Tensor, 3> values;
  for (int i = 0; i < 3; ++i) {
    FL_ASSIGN_OR_RETURN(const Operand input, call.Uniform(i));
    if (input.rank() != 1 || input.count() != 1) {
      FL_RETURN_IF_ERROR(ExpectRank(input, 0, call.node().op->inputs[i].name));
    }
    FL_ASSIGN_OR_RETURN(values[i], CastTensor(input.tensor(), wide));
  }
  const auto make = [&]<typename T>(T) {
    return MakeRange(values[0].flat<T>()[0], values[1].flat<T>()[0], values[2].flat<T>()[0]);
  };
  FL_ASSIGN_OR_RETURN(Tensor range, wide == DT_INT64   ? make(int64_t{})
                                    : wide == DT_FLOAT ? make(float{})
                                                       : make(double{}));
  FL_ASSIGN_OR_RETURN(range, CastTensor(range, dtype));
  return call.Forward({range, false}, range.shape());
}

Status Where(const Node& node, KernelContext& context) {
  const RowCall call(node, context, false);
  Tensor mask = context.input(0);
  if (mask.dtype() != DT_BOOL) {
    FL_ASSIGN_OR_RETURN(const Tensor zero, Tensor::Zeros(mask.dtype(), {}));
    FL_ASSIGN_OR_RETURN(mask, Combine(call, GetBinaryOp("NotEqual"), {mask, false}, {zero, false}));
  }
  const std::span<const bool> flags = mask.flat<bool>();
  FL_ASSIGN_OR_RETURN(Tensor * result,
                      call.Allocate({std::ranges::count(flags, true), mask.rank()}));
  int64_t* next = result->mutable_flat<int64_t>().data();
  for (int64_t i = 0; i < std::ssize(flags); ++i) {
    if (!flags[i]) continue;
    int64_t rest = i;
    for (int axis = mask.rank() - 1; axis >= 0; --axis) {
      next[axis] = rest % mask.dim(axis);
      rest /= mask.dim(axis);
    }
    next += mask.rank();
  }
  return OkStatus();
}

}  // namespace

void RegisterMathKernels(KernelRegistry& kernels) {
  for (const UnaryOp& op : UnaryOps()) {
    AddRowWise(kernels, op.name, [&op](const RowCall& call) { return Unary(call, op); });
  }
  for (const BinaryOp& op : BinaryOps()) {
    AddRowWise(kernels, op.name, [&op](const RowCall& call) { return Binary(call, op); });
  }
  RegisterReduceKernels(kernels);
  AddRowWise(kernels, "Cast", Cast);
  AddRowWise(kernels, "OnesLike", OnesLike);
  AddRowWise(kernels, "AddN", AddN);
  AddRowWise(kernels, "ClipByValue", ClipByValue);
  AddRowWise(kernels, "Range", Range);
  kernels.AddFunction("Where", Where);
}

}  // namespace feedline
