// Ops that report or change a shape and leave the elements where they are.
#include <algorithm>
#include <bitset>
#include <cstring>
#include <limits>

#include "feedline/kernels/array/array_kernels.h"
#include "feedline/kernels/array/row_call.h"
#include "feedline/kernels/families.h"

namespace feedline {
namespace {

// Sets an int32 or int64 output to `values` in every row.
Status EmitIntegers(const RowCall& call, Dims values, const Shape& row_shape, int output = 0) {
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(row_shape, output));
  const auto fill = [&]<typename T>(T* next) -> Status {
    for (int64_t row = 0; row < call.rows(); ++row) {
      for (const int64_t value : values) {
        if (value > std::numeric_limits<T>::max()) {
          return errors::InvalidArgument(value, " does not fit in ", result->dtype());
        }
        *next++ = static_cast<T>(value);
      }
    }
    return OkStatus();
  };
  return result->dtype() == DT_INT32 ? fill(result->mutable_flat<int32_t>().data())
                                     : fill(result->mutable_flat<int64_t>().data());
}

Status ShapeOfEach(const RowCall& call) {
  for (int i = 0; i < call.context().num_inputs(); ++i) {
    const Operand input = call.operand(i);
    FL_RETURN_IF_ERROR(EmitIntegers(call, input.dims(), {input.rank()}, i));
  }
  return OkStatus();
}

Status Size(const RowCall& call) {
  const int64_t count = call.operand(0).count();
  return EmitIntegers(call, {&count, 1}, {});
}

Status Rank(const RowCall& call) {
  const int64_t rank = call.operand(0).rank();
  return EmitIntegers(call, {&rank, 1}, {});
}

Status Reshape(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Shape wanted, call.IndexVector(1, "shape"));
  Shape shape = wanted;
  const int unknown =
      static_cast<int>(std::ranges::find(wanted.dims(), -1) - wanted.dims().begin());
  if (unknown < shape.rank()) {
    shape[unknown] = 1;
    // If both shapes have zeros, the other dimensions decide.
    const bool empty = std::ranges::count(shape.dims(), 0) > 0;
    const auto product = [&](Dims dims) {
      int64_t count = 1;
      for (const int64_t size : dims) count *= size == 0 && empty ? 1 : size;
      return count;
    };
    if (shape.CheckedNumElements()) shape[unknown] = product(input.dims()) / product(shape.dims());
  }
  if (shape.CheckedNumElements() != input.count()) {
    return errors::InvalidArgument("cannot reshape ", input.shape(), ", which has ", input.count(),
                                   " elements, to ", wanted);
  }
  return call.Forward(input, shape);
}

Status ExpandDims(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const int64_t dim, call.IndexScalar(1, "dim"));
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, input.rank() + 1));
  return call.Forward(input, Splice(input.dims(), axis, 0, Shape{1}.dims()));
}

Status Squeeze(const RowCall& call) {
  const Operand input = call.operand(0);
  std::bitset<Shape::kMaxRank> listed;
  for (const int64_t dim : call.node().attr<std::vector<int64_t>>("squeeze_dims")) {
    FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, input.rank()));
    if (input.dims()[axis] != 1) {
      return errors::InvalidArgument("cannot squeeze axis ", axis, " of ", input.shape(),
                                     ": expected a size of 1");
    }
    listed[axis] = true;
  }
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (listed.any() ? !listed[axis] : input.dims()[axis] != 1) shape.Append(input.dims()[axis]);
  }
  return call.Forward(input, shape);
}

Status EnsureShape(const RowCall& call) {
  const Operand input = call.operand(0);
  const auto& expected = call.node().attr<PartialShape>("shape");
  if (!expected.Accepts(input.dims())) {
    return errors::InvalidArgument("expected shape ", expected, ", found ", input.shape());
  }
  return call.Forward(input, input.shape());
}

Status Bitcast(const RowCall& call) {
  const Operand input = call.operand(0);
  const DataType dtype = call.node().outputs[0].dtype;
  const auto from = static_cast<int64_t>(ElementSize(input.dtype()));
  const auto to = static_cast<int64_t>(ElementSize(dtype));
  Shape shape = input.shape();
  if (from > to) shape.Append(from / to);
  if (from < to) {
    if (input.rank() == 0 || input.dims().back() != to / from) {
      return errors::InvalidArgument("a bitcast from ", input.dtype(), " to ", dtype,
                                     " needs a last dimension of ", to / from, ", found ", shape);
    }
    shape = Splice(input.dims(), input.rank() - 1, 1);
  }
  FL_ASSIGN_OR_RETURN(const Tensor rows, call.EveryRow(0));
  // A copy, since the input may not be aligned for the new type.
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(shape));
  std::memcpy(result->mutable_data(), rows.data(), rows.byte_size());
  return OkStatus();
}

}  // namespace

void RegisterArrayKernels(KernelRegistry& kernels) {
  AddRowWise(kernels, "Shape", ShapeOfEach);
  AddRowWise(kernels, "ShapeN", ShapeOfEach);
  AddRowWise(kernels, "Size", Size);
  AddRowWise(kernels, "Rank", Rank);
  AddRowWise(kernels, "Reshape", Reshape, Rows::kMayBeSpaced);
  AddRowWise(kernels, "ExpandDims", ExpandDims, Rows::kMayBeSpaced);
  AddRowWise(kernels, "Squeeze", Squeeze);
  AddRowWise(kernels, "EnsureShape", EnsureShape);
  AddRowWise(kernels, "Bitcast", Bitcast);
  RegisterIndexKernels(kernels);
  RegisterLayoutKernels(kernels);
  RegisterSliceKernels(kernels);
}

}  // namespace feedline
