// Making ragged tensors, taking rows from them, and turning them into dense or sparse ones.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "feedline/kernels/array/take.h"
#include "feedline/kernels/array/window.h"
#include "feedline/kernels/extra_families.h"
#include "feedline/kernels/math/arithmetic.h"
#include "feedline/kernels/ragged/ragged_tensor.h"

namespace feedline {
namespace ragged {
namespace {

Status Gather(const Node& node, KernelContext& context) {
  const int parts = context.num_inputs() - 1;
  FL_ASSIGN_OR_RETURN(const auto params, RaggedTensor::FromInputs(context, parts));
  FL_ASSIGN_OR_RETURN(Tensor picks, CastTensor(context.input(parts), DT_INT64));
  for (const int64_t pick : picks.flat<int64_t>()) {
    if (pick >= 0 && pick < params.rows()) continue;
    return errors::InvalidArgument("the index ", pick, " is not in [0, ", params.rows(), ')');
  }
  RaggedTensor result;
  FL_ASSIGN_OR_RETURN(result.splits, UniformSplits(picks.shape()));
  const bool one_row = picks.rank() == 0;
  for (const Tensor& level : params.splits) {
    const std::span<const int64_t> from = level.flat<int64_t>();
    std::vector<int64_t> places = {0};
    for (const int64_t pick : picks.flat<int64_t>()) {
      const int64_t length = from[pick + 1] - from[pick];
      places.push_back(places.back() + std::min(length, INT64_MAX - places.back()));
    }
    FL_ASSIGN_OR_RETURN(Tensor inner, Tensor::Allocate(DT_INT64, {places.back()}));
    int64_t* next = inner.mutable_flat<int64_t>().data();
    for (const int64_t pick : picks.flat<int64_t>()) {
      for (int64_t item = from[pick]; item < from[pick + 1]; ++item) *next++ = item;
    }
    picks = std::move(inner);
    result.splits.push_back(Tensor::Vector<int64_t>(places));
  }
  if (one_row) result.splits.erase(result.splits.begin());
  FL_ASSIGN_OR_RETURN(result.values, Take(params.values, 0, 1, picks));
  return result.Emit(node, context);
}

// `bounds` are the starts, limits and deltas, each of one element or of `rows`.
template <typename T>
StatusOr<RaggedTensor> MakeRanges(const TensorList& bounds, int64_t rows) {
  // The distance between two signed integers may not fit in their type.
  using Step = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const auto bound = [&](int which, int64_t row) {
    return bounds[which].flat<T>()[bounds[which].rank() == 0 ? 0 : row];
  };
  std::vector<int64_t> places = {0};
  for (int64_t row = 0; row < rows; ++row) {
    const T delta = bound(2, row);
    if (delta == 0) return errors::InvalidArgument("the delta of row ", row, " is 0");
    const T low = bound(delta > 0 ? 0 : 1, row);
    const T high = bound(delta > 0 ? 1 : 0, row);
    const Step distance = high <= low ? 0 : static_cast<Step>(high) - static_cast<Step>(low);
    const Step step = delta > 0 ? static_cast<Step>(delta) : -static_cast<Step>(delta);
    Step count = distance / step;
    if constexpr (std::is_integral_v<T>) {
      if (distance % step != 0) ++count;
    } else {
      count = std::ceil(count);
    }
    const int64_t room = (INT64_MAX - places.back()) / 2;
    if (!(count < static_cast<Step>(room))) {
      return errors::InvalidArgument("row ", row, " would have ", count, " elements");
    }
    places.push_back(places.back() + static_cast<int64_t>(count));
  }
  FL_ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(kDataTypeOf<T>, {places.back()}));
  for (int64_t row = 0; row < rows; ++row) {
    auto value = static_cast<Step>(bound(0, row));
    for (int64_t at = places[row]; at < places[row + 1]; ++at) {
      values.mutable_flat<T>()[at] = static_cast<T>(value);
      value += static_cast<Step>(bound(2, row));
    }
  }
  return RaggedTensor{{Tensor::Vector<int64_t>(places)}, std::move(values)};
}

Status Range(const Node& node, KernelContext& context) {
  const auto dtype = node.attr<DataType>("T");
  TensorList bounds;
  Shape common;
  for (const Tensor* input : context.inputs()) {
    if (common.rank() == 0) common = input->shape();
    if (input->rank() > 1 || (input->rank() == 1 && input->shape() != common)) {
      return errors::InvalidArgument("expected scalars or vectors of one length, found ", common,
                                     " and ", input->shape());
    }
    FL_ASSIGN_OR_RETURN(bounds.emplace_back(),
                        CastTensor(*input, dtype == DT_INT32 ? DT_INT64 : dtype));
  }
  const int64_t rows = common.num_elements();
  FL_ASSIGN_OR_RETURN(RaggedTensor ranges, dtype == DT_FLOAT ? MakeRanges<float>(bounds, rows)
                                           : dtype == DT_DOUBLE
                                               ? MakeRanges<double>(bounds, rows)
                                               : MakeRanges<int64_t>(bounds, rows));
  FL_ASSIGN_OR_RETURN(ranges.values, CastTensor(ranges.values, dtype));
  return ranges.Emit(node, context);
}

// The number of rows, and the length of the longest row at each level.
Shape BoundingShape(const RaggedTensor& ragged) {
  Shape shape = {ragged.rows()};
  for (const Tensor& level : ragged.splits) {
    const std::span<const int64_t> places = level.flat<int64_t>();
    int64_t longest = 0;
    for (size_t row = 1; row < places.size(); ++row) {
      longest = std::max(longest, places[row] - places[row - 1]);
    }
    shape.Append(longest);
  }
  return shape;
}

Status ToSparse(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const auto ragged, RaggedTensor::FromInputs(context, context.num_inputs()));
  const int levels = static_cast<int>(ragged.splits.size());
  const Dims dims = ragged.values.shape().dims();
  const Shape shape = Splice(dims, 0, 1, BoundingShape(ragged).dims());
  const int64_t count = ragged.values.num_elements();
  FL_ASSIGN_OR_RETURN(Tensor * indices,
                      RowCall(node, context, false).Allocate({count, shape.rank()}));
  int64_t* index = indices->mutable_flat<int64_t>().data();
  std::vector<int64_t> rows(levels);  // At each level, the one that holds the element.
  for (int64_t element = 0; element < count; ++element, index += shape.rank()) {
    int64_t item = element;
    for (int axis = shape.rank() - 1; axis > levels; --axis) {
      index[axis] = item % shape[axis];
      item /= shape[axis];
    }
    for (int level = levels - 1; level >= 0; --level) {
      const std::span<const int64_t> places = ragged.splits[level].flat<int64_t>();
      while (places[rows[level] + 1] <= item) ++rows[level];
      index[level + 1] = item - places[rows[level]];
      item = rows[level];
    }
    index[0] = item;
  }
  context.set_output(1, ragged.values.Reshaped({count}));
  context.set_output(2, Tensor::Vector(shape.dims()));
  return OkStatus();
}

StatusOr<Tensor> SplitsFromRowIds(const Tensor& row_ids, int64_t rows) {
  const std::span<const int64_t> ids = row_ids.flat<int64_t>();
  if (rows < 0 || rows == INT64_MAX || !std::ranges::is_sorted(ids) ||
      (!ids.empty() && (ids.front() < 0 || ids.back() >= rows))) {
    return errors::InvalidArgument("expected row ids that rise within [0, ", rows, "), found ",
                                   row_ids);
  }
  FL_ASSIGN_OR_RETURN(Tensor splits, Tensor::Zeros(DT_INT64, {rows + 1}));
  const std::span<int64_t> places = splits.mutable_flat<int64_t>();
  for (const int64_t id : ids) ++places[id + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  return splits;
}

// The values and the row partitions among RaggedTensorToTensor's inputs.
StatusOr<RaggedTensor> FromPartitions(const Node& node, const KernelContext& context) {
  constexpr int kFirst = 3;
  const auto& kinds = node.attr<std::vector<std::string>>("row_partition_types");
  if (std::ssize(kinds) != context.num_inputs() - kFirst) {
    return errors::InvalidArgument("expected a type for each row partition, found ", kinds.size());
  }
  TensorList parts;
  int64_t rows = -1;
  for (int i = 0; i < std::ssize(kinds); ++i) {
    FL_ASSIGN_OR_RETURN(Tensor partition, CastTensor(context.input(kFirst + i), DT_INT64));
    if (kinds[i] == "FIRST_DIM_SIZE" && i == 0 && partition.num_elements() == 1) {
      rows = partition.scalar<int64_t>();
      continue;
    }
    if (kinds[i] == "VALUE_ROWIDS") {
      FL_ASSIGN_OR_RETURN(partition, SplitsFromRowIds(partition, rows));
    } else if (kinds[i] != "ROW_SPLITS" || partition.num_elements() == 0) {
      return errors::InvalidArgument("cannot use ", partition, " as ", Quote(kinds[i]));
    }
    rows = partition.flat<int64_t>().back();
    parts.push_back(std::move(partition));
  }
  if (parts.empty()) return errors::InvalidArgument("expected at least one ragged axis");
  parts.push_back(context.input(1));
  return RaggedTensor::FromParts(std::move(parts));
}

// `natural`, with the sizes that `wanted` gives in its place. A scalar gives none, and so does -1.
StatusOr<Shape> ResolveShape(const RowCall& call, Shape natural) {
  if (call.operand(0).rank() == 0) return natural;
  FL_ASSIGN_OR_RETURN(const Shape wanted, call.IndexVector(0, "shape"));
  if (wanted.rank() != natural.rank()) {
    return errors::InvalidArgument("the shape ", wanted, " does not fit a tensor of ", natural);
  }
  for (int axis = 0; axis < wanted.rank(); ++axis) {
    if (wanted[axis] != -1) natural[axis] = wanted[axis];
  }
  return natural;
}

// For each place of a dense tensor of `outer`, the row of the values that goes there.
StatusOr<Tensor> DensePicks(const RaggedTensor& ragged, const Shape& outer) {
  FL_ASSIGN_OR_RETURN(Tensor picks, Tensor::Allocate(DT_INT64, {outer[0]}));
  int64_t row = 0;
  for (int64_t& pick : picks.mutable_flat<int64_t>()) pick = row < ragged.rows() ? row++ : kNoPick;
  for (int axis = 1; axis < outer.rank(); ++axis) {
    const std::span<const int64_t> places = ragged.splits[axis - 1].flat<int64_t>();
    FL_ASSIGN_OR_RETURN(Tensor inner,
                        Tensor::Allocate(DT_INT64, Shape(outer.dims().first(axis + 1))));
    int64_t* next = inner.mutable_flat<int64_t>().data();
    for (const int64_t pick : picks.flat<int64_t>()) {
      const int64_t length = pick == kNoPick ? 0 : places[pick + 1] - places[pick];
      for (int64_t i = 0; i < outer[axis]; ++i) *next++ = i < length ? places[pick] + i : kNoPick;
    }
    picks = std::move(inner);
  }
  return picks;
}

Status ToTensor(const Node& node, KernelContext& context) {
  const RowCall call(node, context, false);
  FL_ASSIGN_OR_RETURN(const RaggedTensor ragged, FromPartitions(node, context));
  const Shape bounds = BoundingShape(ragged);
  const Shape item = ragged.values.shape().WithoutLeading();
  FL_ASSIGN_OR_RETURN(const Shape shape,
                      ResolveShape(call, Splice(item.dims(), 0, 0, bounds.dims())));
  const Operand fallback = call.operand(2);
  const auto fits = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
  if (Shape(shape.dims().last(item.rank())) != item || fallback.rank() > item.rank() ||
      !std::ranges::equal(fallback.dims(), item.dims().last(fallback.rank()), fits)) {
    return errors::InvalidArgument("items of shape ", item, " do not fit the result ", shape,
                                   " or the default ", fallback.shape());
  }
  FL_ASSIGN_OR_RETURN(const Tensor fill,
                      ReadWindow(call, fallback, Window::Broadcast(fallback.dims(), item), item));
  FL_ASSIGN_OR_RETURN(const Tensor picks,
                      DensePicks(ragged, Shape(shape.dims().first(bounds.rank()))));
  FL_ASSIGN_OR_RETURN(context.outputs()[0], Take(ragged.values, 0, 1, picks, fill));
  return OkStatus();
}

}  // namespace
}  // namespace ragged

void RegisterRaggedKernels(KernelRegistry& kernels) {
  kernels.AddFunction("RaggedGather", ragged::Gather);
  kernels.AddFunction("RaggedRange", ragged::Range);
  kernels.AddFunction("RaggedTensorToSparse", ragged::ToSparse);
  kernels.AddFunction("RaggedTensorToTensor", ragged::ToTensor);
  ragged::RegisterVariantKernels(kernels);
}

}  // namespace feedline
