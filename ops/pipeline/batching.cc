#include "feedline/ops/pipeline/batching.h"

#include "feedline/ops/builder/node_builder.h"
#include "feedline/ops/pipeline/producers.h"
#include "feedline/ops/pipeline/seeds.h"
#include "feedline/ops/shapes/shape_inference.h"

namespace feedline::ops {
namespace {

// The shape of a row of component `index`, from all the sources and from what the caller gave.
StatusOr<PartialShape> RowShape(const std::vector<OutputList>& sources, size_t index,
                                const BatchOptions& options, ShapeInference& inference) {
  const bool given = !options.shapes.empty();
  PartialShape row = given ? options.shapes[index] : PartialShape();
  for (const OutputList& source : sources) {
    const std::string name = source[index].name();
    PartialShape found = inference.ShapeOf(name);
    if (options.enqueue_many && found.has_rank()) {
      if (found.dims().rank() == 0) {
        return errors::InvalidArgument("enqueue_many needs a first dimension, and ", Quote(name),
                                       " is a scalar");
      }
      found = found.dims().WithoutLeading();
    }
    if (options.dynamic_pad && row.has_rank() && found.has_rank() && !given &&
        row.dims().rank() == found.dims().rank()) {
      // Sources may differ where padding evens them out.
      Shape dims = row.dims();
      for (int axis = 0; axis < dims.rank(); ++axis) {
        if (dims[axis] != found.dims()[axis]) dims[axis] = -1;
      }
      row = dims;
    } else if (!row.IsCompatibleWith(found)) {
      return errors::InvalidArgument("expected rows of shape ", row, ", found ", found, " in ",
                                     Quote(name));
    } else if (!options.dynamic_pad || !row.has_rank()) {
      row = row.MergedWith(found);
    }
  }
  if (options.dynamic_pad ? row.has_rank() : row.IsFullyDefined()) return row;
  return errors::InvalidArgument(
      "the rows of ", Quote(sources[0][index].name()), " have the shape ", row,
      ", and a batch needs ", options.dynamic_pad ? "its rank" : "all of it",
      "; give it in BatchOptions::shapes, or Reshape the tensor",
      options.dynamic_pad || !row.has_rank() ? "" : ", or set dynamic_pad");
}

Status CheckSources(const std::vector<OutputList>& sources, const BatchOptions& options) {
  if (sources.empty() || sources[0].empty()) return errors::InvalidArgument("there are no tensors");
  const size_t count = sources[0].size();
  if (!options.shapes.empty() && options.shapes.size() != count) {
    return errors::InvalidArgument("expected a shape for each of ", count, " tensors, found ",
                                   options.shapes.size());
  }
  for (const OutputList& source : sources) {
    if (source.size() != count) {
      return errors::InvalidArgument("expected ", count, " tensors from each source, found ",
                                     source.size());
    }
    for (size_t i = 0; i < count; ++i) {
      if (!source[i].valid()) return errors::InvalidArgument("tensor ", i, " is unset");
    }
  }
  return OkStatus();
}

StatusOr<int64_t> Capacity(const BatchOptions& options, const ShuffleOptions* shuffle) {
  if (options.batch_size < 1) {
    return errors::InvalidArgument("expected a positive batch_size, found ", options.batch_size);
  }
  const int64_t kept = shuffle != nullptr ? shuffle->min_after_dequeue : 0;
  if (kept < 0 || kept > INT32_MAX) {
    return errors::InvalidArgument("expected a min_after_dequeue from 0 to ", INT32_MAX, ", found ",
                                   kept);
  }
  const int64_t capacity = options.capacity.value_or(kept + int64_t{3} * options.batch_size);
  if (capacity <= kept) {
    return errors::InvalidArgument("expected a capacity above ", kept, ", found ", capacity);
  }
  return capacity;
}

StatusOr<OutputList> TryBatch(const Scope& scope, const std::vector<OutputList>& sources,
                              const BatchOptions& options, const ShuffleOptions* shuffle) {
  FL_RETURN_IF_ERROR(CheckSources(sources, options));
  FL_ASSIGN_OR_RETURN(const int64_t capacity, Capacity(options, shuffle));
  if (shuffle != nullptr && options.dynamic_pad) {
    return errors::InvalidArgument(
        "a shuffling queue cannot pad; shuffle the serialized records, "
        "and parse the batch");
  }
  ShapeInference inference(*scope.graph());
  DataTypeList dtypes;
  PartialShapeList shapes;
  for (size_t i = 0; i < sources[0].size(); ++i) {
    dtypes.push_back(sources[0][i].type());
    FL_ASSIGN_OR_RETURN(shapes.emplace_back(), RowShape(sources, i, options, inference));
  }

  const std::string_view fifo = options.dynamic_pad ? "PaddingFIFOQueueV2" : "FIFOQueueV2";
  NodeBuilder builder(scope.WithNoControlDependencies().WithOpName("queue"),
                      shuffle != nullptr ? "RandomShuffleQueueV2" : fifo);
  builder.Attr("component_types", dtypes).Attr("shapes", shapes);
  builder.Attr("capacity", capacity).Attr("shared_name", options.shared_name);
  if (shuffle != nullptr) {
    builder.Attr("min_after_dequeue", shuffle->min_after_dequeue).Attrs(SeedAttrs(shuffle->seed));
  }
  const Output queue = builder.Build().output(0);

  std::vector<Operation> enqueues;
  for (const OutputList& source : sources) {
    enqueues.push_back(
        NodeBuilder(scope, options.enqueue_many ? "QueueEnqueueManyV2" : "QueueEnqueueV2")
            .Input(queue)
            .Inputs(source)
            .Attr("Tcomponents", dtypes)
            .Build());
  }
  AddQueueRunner(scope, queue, enqueues);
  return NodeBuilder(scope.WithScopeName(), options.allow_smaller_final_batch
                                                ? "QueueDequeueUpToV2"
                                                : "QueueDequeueManyV2")
      .Input(queue)
      .Input(options.batch_size)
      .Attr("component_types", dtypes)
      .Build()
      .outputs();
}

OutputList AddBatch(const Scope& outer, std::string_view name, const std::vector<InputList>& inputs,
                    const BatchOptions& options, const ShuffleOptions* shuffle) {
  const Scope scope = outer.NewCompositeScope(name);
  std::vector<OutputList> sources;
  for (const InputList& source : inputs) {
    sources.emplace_back();
    for (const Input& tensor : source) sources.back().push_back(AsOutput(scope, tensor));
  }
  StatusOr<OutputList> batch = TryBatch(scope, sources, options, shuffle);
  scope.UpdateStatus(WithContext(batch.status(), name));
  return std::move(batch).value_or(OutputList());
}

}  // namespace

OutputList Batch(const Scope& scope, const InputList& tensors, const BatchOptions& options) {
  return AddBatch(scope, "batch", std::vector(1, tensors), options, nullptr);
}

OutputList ShuffleBatch(const Scope& scope, const InputList& tensors, const BatchOptions& options,
                        const ShuffleOptions& shuffle) {
  return AddBatch(scope, "shuffle_batch", std::vector(1, tensors), options, &shuffle);
}

OutputList BatchJoin(const Scope& scope, const std::vector<InputList>& sources,
                     const BatchOptions& options) {
  return AddBatch(scope, "batch_join", sources, options, nullptr);
}

OutputList ShuffleBatchJoin(const Scope& scope, const std::vector<InputList>& sources,
                            const BatchOptions& options, const ShuffleOptions& shuffle) {
  return AddBatch(scope, "shuffle_batch_join", sources, options, &shuffle);
}

}  // namespace feedline::ops
