// What kind of queue it is, and which rows it takes.
#ifndef FEEDLINE_QUEUES_QUEUE_SPEC_H_
#define FEEDLINE_QUEUES_QUEUE_SPEC_H_

#include <cstdint>
#include <span>

#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

enum class QueueKind { kFifo, kPaddingFifo, kPriority, kRandomShuffle };

struct QueueSpec {
  QueueKind kind = QueueKind::kFifo;
  // The components of a row. A priority queue's first is the priority, a scalar int64.
  DataTypeList dtypes = {};
  // One for each component, or none for any shapes. Only a padding queue may leave sizes unknown.
  PartialShapeList shapes = {};
  int64_t capacity = -1;  // Negative means unbounded.
  // Of a random-shuffle queue.
  int64_t min_after_dequeue = 0;
  int64_t seed = 0;
  int64_t seed2 = 0;

  Status Validate() const;

  // Says how `other` differs, if it cannot describe a queue made from this spec.
  Status CheckSame(const QueueSpec& other) const;

  // What is known of a component's shape.
  PartialShape ShapeOf(int component) const;

  // Checks tensors that are to be enqueued, and gives the number of rows in them.
  StatusOr<int64_t> CountRows(std::span<const Tensor* const> components, bool stacked) const;
};

}  // namespace feedline

#endif  // FEEDLINE_QUEUES_QUEUE_SPEC_H_
