// The file behind `feedline run --checkpoint`: a session's snapshot and the number of steps done.
#ifndef FEEDLINE_CLI_CHECKPOINT_H_
#define FEEDLINE_CLI_CHECKPOINT_H_

#include <cstdint>
#include <string>

#include "feedline/runtime/session.h"

namespace feedline::cli {

// Restores `session` from `path`, if there is such a file, and returns the steps done so far. Also
// makes sure that a save can work, so that a long run does not find out too late.
StatusOr<int64_t> ResumeFromCheckpoint(const std::string& path, Session& session);

// Replaces the file atomically. If that fails, the previous checkpoint is whole.
Status SaveCheckpoint(const std::string& path, int64_t steps, std::string snapshot);

}  // namespace feedline::cli

#endif  // FEEDLINE_CLI_CHECKPOINT_H_
