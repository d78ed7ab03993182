// Building a tensor from chosen blocks of another, whatever its type.
#ifndef FEEDLINE_KERNELS_ARRAY_TAKE_H_
#define FEEDLINE_KERNELS_ARRAY_TAKE_H_

#include <cstdint>

#include "feedline/kernels/array/row_call.h"

namespace feedline {

// The pick that stands for `fill`.
inline constexpr int64_t kNoPick = -1;

// Treats the `axes` axes of `source` from `axis` on as one, and replaces it by the axes of `picks`,
// an int64 tensor of places on it. They must exist, or be kNoPick. `fill` has one element, or as
// many as one block.
StatusOr<Tensor> Take(const Tensor& source, int axis, int axes, const Tensor& picks,
                      const Tensor& fill = {});

// Take along the first axis.
StatusOr<Tensor> TakeRows(const Tensor& source, std::span<const int64_t> picks,
                          const Tensor& fill = {});

// For each innermost row of `indices`, which is an index into the first axes of `dims`, its place
// in row-major order. INVALID_ARGUMENT for one that lies outside.
StatusOr<Tensor> PlacesOf(const Tensor& indices, Dims dims);

// Whether the first axes of `tensor` are `leading`.
bool StartsWith(const Tensor& tensor, const Shape& leading);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_ARRAY_TAKE_H_
