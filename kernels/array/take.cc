#include "feedline/kernels/array/take.h"

#include <algorithm>
#include <cstring>

#include "feedline/kernels/math/arithmetic.h"
#include "feedline/runtime/tensor/padding.h"

namespace feedline {

StatusOr<Tensor> Take(const Tensor& source, int axis, int axes, const Tensor& picks,
                      const Tensor& fill) {
  const Dims dims = source.shape().dims();
  FL_ASSIGN_OR_RETURN(
      Tensor result,
      Tensor::Allocate(source.dtype(), Splice(dims, axis, axes, picks.shape().dims())));
  if (result.num_elements() == 0) return result;
  const size_t block = Product(dims.subspan(axis + axes)) * ElementSize(source.dtype());
  const size_t line = Product(dims.subspan(axis, axes)) * block;
  const char* from = source.data();
  char* next = result.mutable_data();
  for (int64_t lines = Product(dims.first(axis)); lines > 0; --lines, from += line) {
    for (const int64_t pick : picks.flat<int64_t>()) {
      if (pick == kNoPick) {
        FillWith(fill, {next, block});
      } else {
        std::memcpy(next, from + pick * block, block);
      }
      next += block;
    }
  }
  result.KeepAlive(source);
  if (fill.valid()) result.KeepAlive(fill);
  return result;
}

StatusOr<Tensor> TakeRows(const Tensor& source, std::span<const int64_t> picks,
                          const Tensor& fill) {
  return Take(source, 0, 1, Tensor::Vector(picks), fill);
}

StatusOr<Tensor> PlacesOf(const Tensor& indices, Dims dims) {
  const int last = indices.rank() - 1;
  if (last < 0 || indices.dim(last) > std::ssize(dims)) {
    return errors::InvalidArgument("indices of shape ", indices.shape(), " do not fit shape ",
                                   Shape(dims));
  }
  const int64_t depth = indices.dim(last);
  FL_ASSIGN_OR_RETURN(const Tensor wide, CastTensor(indices, DT_INT64));
  FL_ASSIGN_OR_RETURN(Tensor places,
                      Tensor::Zeros(DT_INT64, Shape(indices.shape().dims().first(last))));
  const int64_t* index = wide.flat<int64_t>().data();
  for (int64_t& place : places.mutable_flat<int64_t>()) {
    for (int64_t axis = 0; axis < depth; ++axis) {
      if (index[axis] < 0 || index[axis] >= dims[axis]) {
        return errors::InvalidArgument("the index ", Shape(Dims(index, depth)),
                                       " is outside shape ", Shape(dims));
      }
      place = place * dims[axis] + index[axis];
    }
    index += depth;
  }
  return places;
}

bool StartsWith(const Tensor& tensor, const Shape& leading) {
  return tensor.rank() >= leading.rank() &&
         std::ranges::equal(leading.dims(), tensor.shape().dims().first(leading.rank()));
}

}  // namespace feedline
