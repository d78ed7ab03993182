// The start of a pipeline: a queue of file names, and the runners that keep queues full.
#ifndef FEEDLINE_OPS_PIPELINE_PRODUCERS_H_
#define FEEDLINE_OPS_PIPELINE_PRODUCERS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "feedline/ops/builder/input.h"
#include "feedline/ops/builder/scope.h"

namespace feedline::ops {

struct StringInputProducerOptions {
  // How often each string is given before the queue closes. Without it, for ever.
  std::optional<int64_t> num_epochs = std::nullopt;
  // A new order in each epoch. A seed gives the orders that it gives in TensorFlow's Python.
  bool shuffle = true;
  std::optional<int64_t> seed = std::nullopt;
  int64_t capacity = 32;
  std::string shared_name = {};
};

// A queue for ReaderRead, which a runner fills from a string or a vector of them. Having no
// strings is an error, so a pattern that matches nothing does not pass for an empty input.
Output StringInputProducer(const Scope& scope, const Input& strings,
                           const StringInputProducerOptions& options = {});

// The files that match a pattern, or any of a vector of them, when the runners start. They are kept
// in a variable, so every epoch and a restored session see the same files.
Output MatchFilenamesOnce(const Scope& scope, const Input& patterns);

// Declares a runner that repeats each of `enqueue_ops` until its input ends, and then closes
// `queue`.
void AddQueueRunner(const Scope& scope, const Input& queue,
                    const std::vector<Operation>& enqueue_ops);

}  // namespace feedline::ops

#endif  // FEEDLINE_OPS_PIPELINE_PRODUCERS_H_
