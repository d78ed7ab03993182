#include "feedline/ops/families.h"
#include "feedline/ops/parts.h"

namespace feedline::ops {
namespace {

OpDef& AddQueue(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddV2(ops, name, doc).Output("handle: resource").Traits({Trait::kResource});
}

void DefineQueues(OpRegistry& ops) {
  AddNames(AddQueue(ops, "FIFOQueue", "A queue that gives its rows in the order they came.")
               .Attr("component_types: list(type) >= 1")
               .Attr("shapes: list(shape) = []")
               .Attr("capacity: int = -1"));
  AddNames(AddQueue(ops, "PaddingFIFOQueue",
                    "A FIFO queue whose shapes may hold -1. A batch is padded to its largest row, "
                    "with zeros or empty strings.")
               .Attr("component_types: list(type) >= 1")
               .Attr("shapes: list(shape) = []")
               .Attr("capacity: int = -1"));
  AddNames(AddQueue(ops, "PriorityQueue",
                    "A queue that gives the row with the lowest priority first. The priority is a "
                    "scalar int64 in front of `component_types` and `shapes`.")
               .Attr("component_types: list(type) = []")
               .Attr("shapes: list(shape)")
               .Attr("capacity: int = -1"));
  AddNames(
      AddQueue(ops, "RandomShuffleQueue",
               "A queue that gives its rows in random order and, until it is closed, keeps "
               "`min_after_dequeue` of them back. Seeds of 0 and 0 mean a new order each time.")
          .Attr("component_types: list(type) >= 1")
          .Attr("shapes: list(shape) = []")
          .Attr("capacity: int = -1")
          .Attr("min_after_dequeue: int = 0")
          .Attr("seed: int = 0")
          .Attr("seed2: int = 0"));
}

void AddEnqueue(OpRegistry& ops, std::string_view name, std::string_view doc) {
  AddV2(ops, name, doc)
      .Input("handle: resource")
      .Input("components: Tcomponents")
      .Attr("Tcomponents: list(type) >= 1")
      .Attr("timeout_ms: int = -1")
      .Traits({Trait::kStateful, Trait::kEnqueues});
}

OpDef& AddDequeue(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddV2(ops, name, doc)
      .Input("handle: resource")
      .Output("components: component_types")
      .Attr("component_types: list(type) >= 1")
      .Attr("timeout_ms: int = -1")
      .Traits({Trait::kStateful, Trait::kDequeues});
}

}  // namespace

void DefineQueueOps(OpRegistry& ops) {
  DefineQueues(ops);
  AddEnqueue(ops, "QueueEnqueue", "Adds one row, waiting for room.");
  AddEnqueue(ops, "QueueEnqueueMany",
             "Adds the rows along the first dimension, in order, as room appears.");
  AddDequeue(ops, "QueueDequeue", "Takes one row, waiting for it.");
  AddDequeue(ops, "QueueDequeueMany",
             "Takes `n` rows and stacks them. OUT_OF_RANGE if the queue is closed and has fewer.")
      .Input("n: int32");
  AddDequeue(ops, "QueueDequeueUpTo",
             "Takes `n` rows and stacks them, or what is left once the queue is closed.")
      .Input("n: int32");
  AddV2(
      ops, "QueueClose",
      "Ends enqueuing, behind the enqueues that wait or, with `cancel_pending_enqueues`, at once.")
      .Input("handle: resource")
      .Attr("cancel_pending_enqueues: bool = false")
      .Traits({Trait::kStateful, Trait::kCloses});
  AddV2(ops, "QueueSize", "The number of rows in a queue.")
      .Input("handle: resource")
      .Output("size: int32")
      .Traits({Trait::kObserves});
  AddV2(ops, "QueueIsClosed", "Whether a queue is closed.")
      .Input("handle: resource")
      .Output("is_closed: bool")
      .Traits({Trait::kObserves});
  ops.Add("FakeQueue", "The handle of a queue in the ref-typed form that older ops take.")
      .Input("resource: resource")
      .Output("handle: Ref(string)");
}

}  // namespace feedline::ops
