#include "feedline/kernels/array/window.h"

#include <algorithm>
#include <string>

namespace feedline {
namespace {

// Whether the elements of the window follow each other in the row.
bool IsContiguous(const Window& window) {
  int64_t expected = 1;
  for (int axis = window.dims.rank() - 1; axis >= 0; --axis) {
    if (window.dims[axis] != 1 && window.strides[axis] != expected) return false;
    expected *= window.dims[axis];
  }
  return true;
}

// Whether the window is a long run of numbers, and most of each row of a chunk.
bool CanStayInPlace(const RowCall& call, const Operand& source, const Window& window) {
  constexpr size_t kShortestRun = 256;
  if (!call.context().may_space_rows() || !source.stacked() || call.rows() < 2) return false;
  const size_t run = window.dims.num_elements() * ElementSize(source.dtype());
  const size_t pitch = source.tensor().row_pitch();
  return !IsIndirect(source.dtype()) && IsContiguous(window) && run >= kShortestRun &&
         run > pitch / 2 && pitch <= UINT32_MAX;
}

Status IncompatibleShapes(std::span<const Operand> operands) {
  std::string shapes;
  for (const Operand& operand : operands) {
    shapes += Cat(shapes.empty() ? "" : " and ", operand.shape());
  }
  return errors::InvalidArgument("incompatible shapes: cannot broadcast ", shapes);
}

}  // namespace

Window Window::Whole(Dims dims) {
  Window window{Shape(dims), Shape(dims)};
  int64_t stride = 1;
  for (int axis = window.dims.rank() - 1; axis >= 0; --axis) {
    window.strides[axis] = stride;
    stride *= dims[axis];
  }
  return window;
}

Window Window::Broadcast(Dims from, const Shape& to) {
  Window window{to, to};
  int64_t stride = 1;
  for (int axis = to.rank() - 1, own = static_cast<int>(from.size()) - 1; axis >= 0;
       --axis, --own) {
    const int64_t size = own >= 0 ? from[own] : 1;
    window.strides[axis] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return window;
}

void Window::Narrow(int axis, int64_t begin, int64_t size, int64_t step) {
  dims[axis] = size;
  // Where they do not matter, `begin` and `step` may be large enough to overflow.
  if (size > 0) offset += begin * strides[axis];
  if (size > 1) strides[axis] *= step;
}

void CopyWindow(const Operand& source, const Window& from, Tensor& target, const Window& to,
                int64_t rows) {
  if (from.dims.num_elements() == 0) return;
  LoopNest nest;
  nest.Add(rows, {target.num_elements() / rows, source.row_stride()});
  for (int axis = 0; axis < from.dims.rank(); ++axis) {
    nest.Add(from.dims[axis], {to.strides[axis], from.strides[axis]});
  }
  const size_t size = ElementSize(source.dtype());
  StridedCopy(size, nest)
      .Run(target.mutable_data() + to.offset * size, source.tensor().data() + from.offset * size);
  target.KeepAlive(source.tensor());
}

StatusOr<Tensor> ReadWindow(const RowCall& call, const Operand& source, const Window& window,
                            const Shape& row_shape) {
  Shape shape = call.ResultShape(row_shape);
  const int64_t count = shape.CheckedNumElements().value_or(0);
  const Tensor& whole = source.tensor();
  if (count > 0 && IsContiguous(window)) {
    if (count == whole.num_elements() && count == source.count() * call.rows()) {
      return whole.Reshaped(std::move(shape));
    }
    // A view keeps the whole tensor alive, which is a waste for a small part of it.
    if (call.rows() == 1 && count > source.count() / 2) {
      return whole.Reshaped({source.count()})
          .Rows(window.offset, window.offset + count)
          .Reshaped(std::move(shape));
    }
  }
  FL_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(source.dtype(), std::move(shape)));
  if (count > 0) CopyWindow(source, window, result, Window::Whole(window.dims.dims()), call.rows());
  return result;
}

Status EmitWindow(const RowCall& call, const Operand& source, const Window& window,
                  const Shape& row_shape, int output) {
  if (CanStayInPlace(call, source, window)) {
    call.context().set_output(
        output, source.tensor().PartOfEachRow(window.offset, call.ResultShape(row_shape)));
    return OkStatus();
  }
  FL_ASSIGN_OR_RETURN(call.context().outputs()[output],
                      ReadWindow(call, source, window, row_shape));
  return OkStatus();
}

StatusOr<Shape> BroadcastShape(std::span<const Operand> operands) {
  Shape shape = std::ranges::max_element(operands, {}, &Operand::rank)->shape();
  for (const Operand& operand : operands) {
    int axis = shape.rank() - operand.rank();
    for (const int64_t size : operand.dims()) {
      int64_t& common = shape[axis++];
      if (common == 1) common = size;
      if (size != 1 && size != common) return IncompatibleShapes(operands);
    }
  }
  return shape;
}

void AddBroadcastLoops(std::span<const Operand> operands, const Shape& row_shape, int64_t rows,
                       LoopNest& nest) {
  // What is left of each operand's row inside the loops so far is the stride of the last one.
  LoopNest::Offsets inside{};
  LoopNest::Offsets strides{};
  for (size_t i = 0; i < operands.size(); ++i) {
    inside[i] = operands[i].count();
    strides[i] = operands[i].row_stride();
  }
  nest.Add(rows, strides);
  for (int axis = 0; axis < row_shape.rank(); ++axis) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const int own = axis - row_shape.rank() + operands[i].rank();
      const bool repeats = own < 0 || operands[i].dims()[own] == 1;
      if (!repeats) inside[i] /= row_shape[axis];
      strides[i] = repeats ? 0 : inside[i];
    }
    nest.Add(row_shape[axis], strides);
  }
}

}  // namespace feedline
