#include "feedline/kernels/ragged/ragged_tensor.h"

#include <algorithm>

#include "feedline/kernels/array/take.h"
#include "feedline/kernels/math/arithmetic.h"

namespace feedline::ragged {

Status CheckSplits(const Tensor& splits, int64_t count) {
  const std::span<const int64_t> places = splits.flat<int64_t>();
  if (splits.rank() == 1 && !places.empty() && places.front() == 0 && places.back() == count &&
      std::ranges::is_sorted(places)) {
    return OkStatus();
  }
  return errors::InvalidArgument("expected row splits that rise from 0 to ", count, ", found ",
                                 splits);
}

StatusOr<RaggedTensor> RaggedTensor::FromParts(TensorList parts) {
  if (parts.empty() || (parts.size() > 1 && parts.back().rank() == 0)) {
    return errors::InvalidArgument("a ragged tensor needs values with at least one axis");
  }
  RaggedTensor ragged{.values = std::move(parts.back())};
  parts.pop_back();
  ragged.splits = std::move(parts);
  int64_t count = ragged.splits.empty() ? 0 : ragged.values.dim(0);
  for (auto splits = ragged.splits.rbegin(); splits != ragged.splits.rend(); ++splits) {
    if (splits->dtype() != DT_INT32 && splits->dtype() != DT_INT64) {
      return errors::InvalidArgument("expected integer row splits, found ", splits->dtype());
    }
    FL_ASSIGN_OR_RETURN(*splits, CastTensor(*splits, DT_INT64));
    FL_RETURN_IF_ERROR(CheckSplits(*splits, count));
    count = splits->dim(0) - 1;
  }
  return ragged;
}

StatusOr<RaggedTensor> RaggedTensor::FromInputs(const KernelContext& context, int count) {
  TensorList parts;
  for (const Tensor* part : context.inputs().first(count)) parts.push_back(*part);
  return FromParts(std::move(parts));
}

StatusOr<TensorList> RaggedTensor::ToParts(DataType splits_dtype) const {
  TensorList parts;
  for (const Tensor& level : splits) {
    if (const int64_t last = level.flat<int64_t>().back();
        splits_dtype == DT_INT32 && last > INT32_MAX) {
      return errors::InvalidArgument("the row split ", last, " does not fit in int32");
    }
    FL_ASSIGN_OR_RETURN(parts.emplace_back(), CastTensor(level, splits_dtype));
  }
  parts.push_back(values);
  return parts;
}

Status RaggedTensor::Emit(const Node& node, KernelContext& context) const {
  if (std::ssize(splits) + 1 != context.num_outputs()) {
    return errors::InvalidArgument("expected a result of ragged rank ", context.num_outputs() - 1,
                                   ", found ", splits.size());
  }
  FL_ASSIGN_OR_RETURN(TensorList parts, ToParts(node.attr<DataType>("Tsplits")));
  std::ranges::move(parts, context.outputs().begin());
  return OkStatus();
}

StatusOr<TensorList> UniformSplits(const Shape& shape) {
  TensorList levels;
  for (int axis = 1; axis < shape.rank(); ++axis) {
    const int64_t rows = std::min(Product(shape.dims().first(axis)), INT64_MAX - 1);
    FL_ASSIGN_OR_RETURN(levels.emplace_back(), Tensor::Allocate(DT_INT64, {rows + 1}));
    int64_t row = 0;
    for (int64_t& place : levels.back().mutable_flat<int64_t>()) place = row++ * shape[axis];
  }
  return levels;
}

}  // namespace feedline::ragged
