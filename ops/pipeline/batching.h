// The end of a pipeline: a queue that gathers rows, its runner, and the op that takes a batch.
#ifndef FEEDLINE_OPS_PIPELINE_BATCHING_H_
#define FEEDLINE_OPS_PIPELINE_BATCHING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "feedline/ops/builder/input.h"
#include "feedline/ops/builder/scope.h"

namespace feedline::ops {

struct BatchOptions {
  int batch_size = 0;  // Required.
  // The rows that the queue holds. By default, three batches more than a shuffle keeps back.
  std::optional<int64_t> capacity = std::nullopt;
  // Each tensor is itself a batch of rows, along its first dimension.
  bool enqueue_many = false;
  // Rows may differ in their unknown dimensions, and are padded to the batch's largest with zeros
  // or empty strings. Not for a shuffled batch.
  bool dynamic_pad = false;
  // If false, the last rows are left in the queue when they are too few for a batch.
  bool allow_smaller_final_batch = false;
  // The shape of one row of each tensor, for when it cannot be inferred. Shape() is a scalar.
  PartialShapeList shapes = {};
  std::string shared_name = {};
};

struct ShuffleOptions {
  // Required: the rows that stay in the queue to be mixed with later ones.
  int64_t min_after_dequeue = -1;
  // Gives the draws that it gives in TensorFlow's Python. One fixed order also takes
  // SessionOptions::deterministic.
  std::optional<int64_t> seed = std::nullopt;
};

// Each returns a batch for each tensor, with the rows along a new first dimension. They are the
// outputs of a node named "batch", "shuffle_batch" and so on, or as WithOpName says.
OutputList Batch(const Scope& scope, const InputList& tensors, const BatchOptions& options);
OutputList ShuffleBatch(const Scope& scope, const InputList& tensors, const BatchOptions& options,
                        const ShuffleOptions& shuffle);

// The same for several sources of like tensors, such as one for each reader, which run side by
// side.
OutputList BatchJoin(const Scope& scope, const std::vector<InputList>& sources,
                     const BatchOptions& options);
OutputList ShuffleBatchJoin(const Scope& scope, const std::vector<InputList>& sources,
                            const BatchOptions& options, const ShuffleOptions& shuffle);

}  // namespace feedline::ops

#endif  // FEEDLINE_OPS_PIPELINE_BATCHING_H_
