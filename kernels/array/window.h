// Strided views of a row, and broadcasting.
#ifndef FEEDLINE_KERNELS_ARRAY_WINDOW_H_
#define FEEDLINE_KERNELS_ARRAY_WINDOW_H_

#include <cstdint>
#include <span>

#include "feedline/kernels/array/row_call.h"
#include "feedline/kernels/array/strided_copy.h"

namespace feedline {

// Its element (i, j, ...) is element `offset + i * strides[0] + j * strides[1] + ...` of a row.
struct Window {
  // All of a row with these dimensions.
  static Window Whole(Dims dims);
  // A row with dimensions `from`, repeated to fill `to`. They must be compatible.
  static Window Broadcast(Dims from, const Shape& to);

  // Keeps `size` indices of an axis: begin, begin + step, ... They must exist.
  void Narrow(int axis, int64_t begin, int64_t size, int64_t step = 1);
  // Adds an axis after the others.
  void Append(int64_t size, int64_t stride) {
    dims.Append(size);
    strides.Append(stride);
  }

  Shape dims;
  Shape strides;
  int64_t offset = 0;
};

// Copies a window of each row of `source` to a window, with the same dims, of each of the `rows`
// rows of `target`.
void CopyWindow(const Operand& source, const Window& from, Tensor& target, const Window& to,
                int64_t rows);

// The elements of the window, row by row, as a result of `call` whose rows have `row_shape`. It
// shares them with `source` if they lie there in that order.
StatusOr<Tensor> ReadWindow(const RowCall& call, const Operand& source, const Window& window,
                            const Shape& row_shape);

// The same, as an output.
Status EmitWindow(const RowCall& call, const Operand& source, const Window& window,
                  const Shape& row_shape, int output = 0);

// The shape of a row once the operands are broadcast against each other, as NumPy does it.
StatusOr<Shape> BroadcastShape(std::span<const Operand> operands);

// Fills `nest` with loops through up to three operands, in the order of the elements of a result
// with `rows` rows of `row_shape`. That result must exist and not be empty. The innermost loop has
// strides of 0 or 1.
void AddBroadcastLoops(std::span<const Operand> operands, const Shape& row_shape, int64_t rows,
                       LoopNest& nest);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_ARRAY_WINDOW_H_
