#include <algorithm>
#include <cstring>

#include "feedline/kernels/families.h"
#include "feedline/kernels/math/arithmetic.h"
#include "feedline/kernels/sparse/parts.h"
#include "feedline/kernels/sparse/sparse_tensor.h"
#include "feedline/runtime/tensor/padding.h"

namespace feedline {
namespace {

// A tensor of `shape` in which every element is `value`.
StatusOr<Tensor> Filled(const Shape& shape, const Tensor& value) {
  FL_ASSIGN_OR_RETURN(Tensor filled, Tensor::Allocate(value.dtype(), shape));
  FillWith(value, {filled.mutable_data(), filled.byte_size()});
  filled.KeepAlive(value);
  return filled;
}

Status SparseToDense(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const Tensor indices, CastTensor(context.input(0), DT_INT64));
  FL_ASSIGN_OR_RETURN(const Tensor dense_shape, CastTensor(context.input(1), DT_INT64));
  const Tensor& values = context.input(2);
  const Tensor& fallback = context.input(3);
  const int64_t count = indices.rank() > 0 ? indices.dim(0) : 1;
  const int64_t rank = indices.rank() > 1 ? indices.dim(1) : 1;
  if (indices.rank() > 2 || dense_shape.shape() != Shape{rank}) {
    return errors::InvalidArgument("indices of shape ", indices.shape(),
                                   " do not fit the output shape ", dense_shape);
  }
  if (values.rank() != 0 && values.shape() != Shape{count}) {
    return errors::InvalidArgument("expected values of shape [] or [", count, "], found ",
                                   values.shape());
  }
  if (fallback.rank() != 0) {
    return errors::InvalidArgument("expected a scalar default, found shape ", fallback.shape());
  }
  const std::span<const int64_t> sizes = dense_shape.flat<int64_t>();
  FL_RETURN_IF_ERROR(sparse::CheckIndices(indices.Reshaped({count, rank}), sizes,
                                          node.attr<bool>("validate_indices")));
  FL_ASSIGN_OR_RETURN(Tensor dense, Filled(Shape(sizes), fallback));
  const size_t element_size = fallback.byte_size();
  const size_t value_step = values.rank() == 0 ? 0 : element_size;
  const int64_t* index = indices.flat<int64_t>().data();
  for (int64_t i = 0; i < count; ++i) {
    int64_t offset = 0;
    for (const int64_t size : sizes) offset = offset * size + *index++;
    std::memcpy(dense.mutable_data() + offset * element_size, values.data() + i * value_step,
                element_size);
  }
  dense.KeepAlive(values);
  context.set_output(0, std::move(dense));
  return OkStatus();
}

}  // namespace

void RegisterSparseKernels(KernelRegistry& kernels) {
  kernels.AddFunction("SparseToDense", SparseToDense);
  sparse::RegisterMapKernels(kernels);
  sparse::RegisterSerializeKernels(kernels);
}

}  // namespace feedline
