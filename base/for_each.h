// One job for each of many things, on all cores, for a caller that waits.
#ifndef FEEDLINE_BASE_FOR_EACH_H_
#define FEEDLINE_BASE_FOR_EACH_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "feedline/base/worker_pool.h"

namespace feedline {

// Calls `job` on the workers for each number below `count`, in ascending order, and returns the
// error of the lowest that fails. Jobs after that one are interrupted. `while_waiting` is called on
// this thread now and then. Its error, or that of ScopedInterruption, interrupts them all.
Status ForEach(
    WorkerPool& workers, size_t count, absl::FunctionRef<Status(size_t)> job,
    absl::FunctionRef<Status()> while_waiting = [] { return OkStatus(); });

}  // namespace feedline

#endif  // FEEDLINE_BASE_FOR_EACH_H_
