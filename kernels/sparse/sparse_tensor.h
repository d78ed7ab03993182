// Sparse tensors in coordinate form: checking, splitting and stacking them.
#ifndef FEEDLINE_KERNELS_SPARSE_SPARSE_TENSOR_H_
#define FEEDLINE_KERNELS_SPARSE_SPARSE_TENSOR_H_

#include <span>
#include <vector>

#include "feedline/runtime/kernel/kernel.h"

namespace feedline::sparse {

struct SparseTensor {
  // A kernel's first three inputs, unchecked.
  static SparseTensor FromInputs(const KernelContext& context);
  void MoveToOutputs(KernelContext& context) &&;

  // Whether the parts have the right types and ranks.
  Status CheckParts() const;
  // That, and whether their sizes agree. Does not look at the indices.
  Status Check() const;

  int64_t count() const { return values.dim(0); }
  int64_t rank() const { return shape.dim(0); }

  Tensor indices;  // int64[count, rank]
  Tensor values;   // [count]
  Tensor shape;    // int64[rank]
};

// Whether each row of `indices`, an int64 matrix, lies within `shape` and, if `ordered`, comes
// after the row before it.
Status CheckIndices(const Tensor& indices, std::span<const int64_t> shape, bool ordered);

// A sparse tensor for each index of the first dimension; they share memory. Checks everything.
StatusOr<std::vector<SparseTensor>> SplitRows(const SparseTensor& batch);

// Joins one or more checked tensors, as many as `outer` has elements, under those new dimensions.
// Each other dimension is the largest of theirs. Their ranks must agree and their type be `dtype`.
StatusOr<SparseTensor> StackRows(std::span<const SparseTensor* const> rows, const Shape& outer,
                                 DataType dtype);

}  // namespace feedline::sparse

#endif  // FEEDLINE_KERNELS_SPARSE_SPARSE_TENSOR_H_
