#include "feedline/queues/queue_spec.h"

#include <algorithm>
#include <array>

namespace feedline {
namespace {

std::string_view KindName(QueueKind kind) {
  constexpr std::array kNames = {"FIFOQueue", "PaddingFIFOQueue", "PriorityQueue",
                                 "RandomShuffleQueue"};
  return kNames[static_cast<size_t>(kind)];
}

template <typename T>
Status ExpectSame(std::string_view what, const T& existing, const T& wanted) {
  if (existing == wanted) return OkStatus();
  return errors::InvalidArgument("it has ", what, ' ', existing, ", not ", wanted);
}

}  // namespace

Status QueueSpec::Validate() const {
  if (dtypes.empty()) return errors::InvalidArgument("a queue needs at least one component");
  if (std::ranges::any_of(dtypes, [](DataType dtype) { return ElementSize(dtype) == 0; })) {
    return errors::Unimplemented("a queue cannot hold ", dtypes);
  }
  const bool pads = kind == QueueKind::kPaddingFifo;
  if ((pads || !shapes.empty()) && shapes.size() != dtypes.size()) {
    return errors::InvalidArgument("expected a shape for each of ", dtypes, ", found ", shapes);
  }
  for (const PartialShape& shape : shapes) {
    if (pads ? !shape.has_rank() : !shape.IsFullyDefined() || !shape.dims().CheckedNumElements()) {
      return errors::InvalidArgument("a ", KindName(kind), " needs shapes of known ",
                                     pads ? "rank" : "size", ", found ", shape);
    }
  }
  if (kind == QueueKind::kPriority &&
      (dtypes[0] != DT_INT64 || (!shapes.empty() && shapes[0] != Shape()))) {
    return errors::InvalidArgument("a priority queue's first component must be a scalar int64");
  }
  if (min_after_dequeue < 0 ||
      (kind == QueueKind::kRandomShuffle && capacity >= 0 && min_after_dequeue >= capacity)) {
    return errors::InvalidArgument("expected a min_after_dequeue from 0 to below the capacity of ",
                                   capacity, ", found ", min_after_dequeue);
  }
  return OkStatus();
}

Status QueueSpec::CheckSame(const QueueSpec& other) const {
  FL_RETURN_IF_ERROR(ExpectSame("kind", KindName(kind), KindName(other.kind)));
  FL_RETURN_IF_ERROR(ExpectSame("component types", dtypes, other.dtypes));
  FL_RETURN_IF_ERROR(ExpectSame("shapes", shapes, other.shapes));
  FL_RETURN_IF_ERROR(ExpectSame("capacity", std::max<int64_t>(capacity, -1),
                                std::max<int64_t>(other.capacity, -1)));
  FL_RETURN_IF_ERROR(ExpectSame("min_after_dequeue", min_after_dequeue, other.min_after_dequeue));
  if (other.seed == 0 && other.seed2 == 0) return OkStatus();  // It asks for no particular order.
  return ExpectSame("seeds", Cat(seed, " and ", seed2), Cat(other.seed, " and ", other.seed2));
}

PartialShape QueueSpec::ShapeOf(int component) const {
  if (!shapes.empty()) return shapes[component];
  return kind == QueueKind::kPriority && component == 0 ? PartialShape(Shape()) : PartialShape();
}

StatusOr<int64_t> QueueSpec::CountRows(std::span<const Tensor* const> components,
                                       bool stacked) const {
  if (components.size() != dtypes.size()) {
    return errors::InvalidArgument("expected ", dtypes.size(), " components, found ",
                                   components.size());
  }
  for (int i = 0; i < std::ssize(components); ++i) {
    const Tensor& value = *components[i];
    if (value.dtype() != dtypes[i]) {
      return errors::InvalidArgument("expected ", dtypes[i], " in component ", i, ", found ",
                                     value.dtype());
    }
    if (stacked && (value.rank() == 0 || value.dim(0) != components[0]->dim(0))) {
      return errors::InvalidArgument("expected the same number of rows in each component, found ",
                                     "shape ", components[0]->shape(), " in component 0 and ",
                                     value.shape(), " in component ", i);
    }
    const std::span<const int64_t> dims = value.shape().dims().subspan(stacked ? 1 : 0);
    if (!(shapes.empty() ? ShapeOf(i).Accepts(dims) : shapes[i].Accepts(dims))) {
      return errors::InvalidArgument("expected rows of shape ", ShapeOf(i), " in component ", i,
                                     ", found ", Shape(dims));
    }
  }
  return stacked ? components[0]->dim(0) : 1;
}

}  // namespace feedline
