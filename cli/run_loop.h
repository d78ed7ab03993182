// The steps of `feedline run`: fetch, print, and save now and then.
#ifndef FEEDLINE_CLI_RUN_LOOP_H_
#define FEEDLINE_CLI_RUN_LOOP_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "feedline/cli/output.h"
#include "feedline/runtime/session.h"

namespace feedline::cli {

struct LoopOptions {
  std::vector<std::string> fetches;
  std::optional<int64_t> steps;  // In all, those before a resume included.
  bool jsonl = false;
  std::string checkpoint;        // Empty means none.
  std::optional<int64_t> every;  // Without it, saves go by the clock.
  bool stats = false;
  std::vector<std::string> skip_counters;  // Their sum is reported at the end.
};

// Runs a new session until its input ends, the steps are done or a signal comes, and reports on
// stderr. Returns the exit code.
StatusOr<int> RunSteps(Session& session, const LoopOptions& options, Output& out);

}  // namespace feedline::cli

#endif  // FEEDLINE_CLI_RUN_LOOP_H_
