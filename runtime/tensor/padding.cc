#include "feedline/runtime/tensor/padding.h"

#include <algorithm>
#include <cstring>

namespace feedline {
namespace {

// Copies a block of size `from` into the corner of one of size `to`, and returns where it ended.
const char* CopyIntoCorner(const char* source, std::span<const int64_t> from, char* target,
                           std::span<const int64_t> to, size_t target_bytes) {
  const size_t stride = target_bytes / to[0];
  if (std::ranges::equal(from.subspan(1), to.subspan(1))) {
    std::memcpy(target, source, from[0] * stride);
    return source + from[0] * stride;
  }
  for (int64_t i = 0; i < from[0]; ++i) {
    source = CopyIntoCorner(source, from.subspan(1), target + i * stride, to.subspan(1), stride);
  }
  return source;
}

}  // namespace

void FillWith(const Tensor& value, std::span<char> target) {
  if (!value.valid()) return std::fill(target.begin(), target.end(), 0);
  size_t filled = std::min(value.byte_size(), target.size());
  std::copy_n(value.data(), filled, target.data());
  for (; filled > 0 && filled < target.size(); filled *= 2) {
    std::memcpy(target.data() + filled, target.data(), std::min(filled, target.size() - filled));
  }
}

StatusOr<Tensor> StackPadded(std::span<const Tensor> rows, DataType dtype, const Shape& shape,
                             const Tensor& padding) {
  Shape padded = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) padded[axis] = std::max<int64_t>(shape[axis], 0);
  for (const Tensor& row : rows) {
    bool fits = row.rank() == shape.rank();
    for (int axis = 0; fits && axis < shape.rank(); ++axis) {
      fits = shape[axis] < 0 || row.dim(axis) <= shape[axis];
      padded[axis] = std::max(padded[axis], row.dim(axis));
    }
    if (!fits) {
      return errors::InvalidArgument("cannot pad shape ", row.shape(), " to ", PartialShape(shape));
    }
  }
  FL_ASSIGN_OR_RETURN(Tensor batch, Tensor::Allocate(dtype, padded.WithLeading(std::ssize(rows))));
  batch.KeepAlive(padding);
  const size_t row_bytes = padded.num_elements() * ElementSize(dtype);
  char* target = batch.mutable_data();
  for (const Tensor& row : rows) {
    if (row.shape() == padded) {
      std::memcpy(target, row.data(), row_bytes);
    } else {
      FillWith(padding, {target, row_bytes});
      if (row.num_elements() > 0) {
        CopyIntoCorner(row.data(), row.shape().dims(), target, padded.dims(), row_bytes);
      }
    }
    batch.KeepAlive(row);
    target += row_bytes;
  }
  return batch;
}

}  // namespace feedline
