// Ops in which the values of one tensor say which elements of another to take.
#include <algorithm>
#include <cstring>
#include <vector>

#include "feedline/kernels/array/array_kernels.h"
#include "feedline/kernels/array/window.h"

namespace feedline {
namespace {

// memcpy, without a call for the sizes of single elements.
inline void CopyBlock(char* to, const char* from, size_t bytes) {
  switch (bytes) {
    // clang-format off
    case 1: std::memcpy(to, from, 1); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    default: std::memcpy(to, from, bytes);
      // clang-format on
  }
}

Status CheckIndices(const Operand& indices, int64_t rows, int64_t limit, std::string_view name) {
  for (int64_t row = 0; row < (indices.stacked() ? rows : 1); ++row) {
    for (int64_t i = 0; i < indices.count(); ++i) {
      const int64_t index = indices.Integer(row, i);
      if (index >= 0 && index < limit) continue;
      return errors::InvalidArgument(name, '[', i, "] = ", index, " is not in [0, ", limit, ')');
    }
  }
  return OkStatus();
}

// The first `batch_dims` axes of both inputs pair up.
Status GatherAlong(const RowCall& call, int64_t dim, int64_t batch_dims) {
  const Operand params = call.operand(0);
  const Operand indices = call.operand(1);
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, params.rank()));
  const int64_t paired = batch_dims < 0 ? batch_dims + indices.rank() : batch_dims;
  if (paired < 0 || paired > std::min(axis, indices.rank()) ||
      !std::ranges::equal(params.dims().first(paired), indices.dims().first(paired))) {
    return errors::InvalidArgument("batch_dims = ", batch_dims, " does not fit params ",
                                   params.shape(), ", indices ", indices.shape(), " and axis ",
                                   axis);
  }
  const Dims picks = indices.dims().subspan(paired);
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(Splice(params.dims(), axis, 1, picks)));
  if (result->num_elements() == 0) return OkStatus();
  const int64_t limit = params.dims()[axis];
  FL_RETURN_IF_ERROR(CheckIndices(indices, call.rows(), limit, "indices"));

  const size_t size = ElementSize(params.dtype());
  const size_t block = Product(params.dims().subspan(axis + 1)) * size;
  const int64_t lines = Product(params.dims().first(axis));
  const int64_t lines_per_batch = Product(params.dims().subspan(paired, axis - paired));
  const int64_t count = Product(picks);
  char* next = result->mutable_data();
  for (int64_t row = 0; row < call.rows(); ++row) {
    const char* from = params.tensor().data() + row * params.row_stride() * size;
    for (int64_t line = 0; line < lines; ++line, from += limit * block) {
      const int64_t first = line / lines_per_batch * count;
      for (int64_t i = first; i < first + count; ++i, next += block) {
        CopyBlock(next, from + indices.Integer(row, i) * block, block);
      }
    }
  }
  result->KeepAlive(params.tensor());
  return OkStatus();
}

Status GatherV2(const RowCall& call) {
  FL_ASSIGN_OR_RETURN(const int64_t axis, call.IndexScalar(2, "axis"));
  return GatherAlong(call, axis, call.node().attr<int64_t>("batch_dims"));
}

Status OneHot(const RowCall& call) {
  const Operand indices = call.operand(0);
  const Operand on = call.operand(2);
  const Operand off = call.operand(3);
  FL_ASSIGN_OR_RETURN(const int64_t depth, call.IndexScalar(1, "depth"));
  FL_RETURN_IF_ERROR(ExpectRank(on, 0, "on_value"));
  FL_RETURN_IF_ERROR(ExpectRank(off, 0, "off_value"));
  const int64_t dim = call.node().attr<int64_t>("axis");
  if (dim < -1 || dim > indices.rank()) {
    return errors::InvalidArgument("expected an axis from -1 to ", indices.rank(), ", found ", dim);
  }
  const int axis = dim == -1 ? indices.rank() : static_cast<int>(dim);
  const Shape shape = Splice(indices.dims(), axis, 0, {&depth, 1});
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(shape));
  CopyWindow(off, Window::Broadcast({}, shape), *result, Window::Whole(shape.dims()), call.rows());
  const size_t size = ElementSize(on.dtype());
  const int64_t inner = Product(indices.dims().subspan(axis));
  for (int64_t row = 0; row < call.rows(); ++row) {
    for (int64_t i = 0; i < indices.count(); ++i) {
      const int64_t index = indices.Integer(row, i);
      if (index < 0 || index >= depth) continue;
      const int64_t place = (row * indices.count() + i - i % inner) * depth + index * inner;
      CopyBlock(result->mutable_data() + (place + i % inner) * size,
                on.tensor().data() + row * on.row_stride() * size, size);
    }
  }
  result->KeepAlive(on.tensor());
  return OkStatus();
}

// The operands are the condition, the values for true and those for false.
Status EmitSelected(const RowCall& call, const std::array<Operand, 3>& operands) {
  FL_ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(operands));
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(shape));
  if (result->num_elements() == 0) return OkStatus();
  LoopNest nest;
  AddBroadcastLoops(operands, shape, call.rows(), nest);
  const size_t size = ElementSize(result->dtype());
  const bool whole_runs = nest.innermost().strides == LoopNest::Offsets{0, 1, 1};
  const size_t block = size * (whole_runs ? nest.TakeInnermost().size : 1);
  const LoopNest::Loop inner = nest.TakeInnermost();
  const bool* conditions = operands[0].row<bool>(0);
  const std::array<const char*, 3> data = {nullptr, operands[1].tensor().data(),
                                           operands[2].tensor().data()};
  char* next = result->mutable_data();
  nest.ForEach([&](const LoopNest::Offsets& at) {
    for (int64_t i = 0; i < inner.size; ++i, next += block) {
      const int side = conditions[at[0] + i * inner.strides[0]] ? 1 : 2;
      CopyBlock(next, data[side] + (at[side] + i * inner.strides[side]) * size, block);
    }
  });
  result->KeepAlive(operands[1].tensor());
  result->KeepAlive(operands[2].tensor());
  return OkStatus();
}

Status Select(const RowCall& call) {
  const Operand condition = call.operand(0);
  const Operand t = call.operand(1);
  const Operand e = call.operand(2);
  const bool leads = condition.rank() <= t.rank() &&
                     std::ranges::equal(condition.dims(), t.dims().first(condition.rank()));
  if (!leads || (condition.rank() > 1 && condition.rank() != t.rank()) ||
      !std::ranges::equal(t.dims(), e.dims())) {
    return errors::InvalidArgument(
        "expected values of one shape, and a condition for each element, each row or the whole; "
        "found values ",
        t.shape(), " and ", e.shape(), " and a condition ", condition.shape());
  }
  Shape aligned = condition.tensor().shape();
  for (int axis = condition.rank(); axis < t.rank(); ++axis) aligned.Append(1);
  const Tensor reshaped = condition.tensor().Reshaped(aligned);
  return EmitSelected(call, {Operand(reshaped, condition.stacked()), t, e});
}

Status SelectV2(const RowCall& call) {
  return EmitSelected(call, {call.operand(0), call.operand(1), call.operand(2)});
}

Status DynamicPartition(const Node& node, KernelContext& context) {
  const RowCall call(node, context, false);
  const Operand data = call.operand(0);
  const Operand partitions = call.operand(1);
  if (partitions.rank() > data.rank() ||
      !std::ranges::equal(partitions.dims(), data.dims().first(partitions.rank()))) {
    return errors::InvalidArgument("expected the shape of data, ", data.shape(),
                                   ", to start with that of partitions, ", partitions.shape());
  }
  FL_RETURN_IF_ERROR(CheckIndices(partitions, 1, context.num_outputs(), "partitions"));
  const std::span<const int32_t> targets = partitions.tensor().flat<int32_t>();
  std::vector<int64_t> counts(context.num_outputs());
  for (const int32_t target : targets) ++counts[target];
  std::vector<char*> next;
  for (int i = 0; i < context.num_outputs(); ++i) {
    FL_ASSIGN_OR_RETURN(
        Tensor * part,
        call.Allocate(Splice(data.dims(), 0, partitions.rank(), {&counts[i], 1}), i));
    part->KeepAlive(data.tensor());
    next.push_back(part->mutable_data());
  }
  const size_t block = Product(data.dims().subspan(partitions.rank())) * ElementSize(data.dtype());
  for (size_t i = 0; i < targets.size(); ++i) {
    CopyBlock(next[targets[i]], data.tensor().data() + i * block, block);
    next[targets[i]] += block;
  }
  return OkStatus();
}

}  // namespace

void RegisterIndexKernels(KernelRegistry& kernels) {
  AddRowWise(kernels, "Gather", [](const RowCall& call) { return GatherAlong(call, 0, 0); });
  AddRowWise(kernels, "GatherV2", GatherV2);
  AddRowWise(kernels, "OneHot", OneHot);
  AddRowWise(kernels, "Select", Select);
  AddRowWise(kernels, "SelectV2", SelectV2);
  kernels.AddFunction("DynamicPartition", DynamicPartition);
}

}  // namespace feedline
