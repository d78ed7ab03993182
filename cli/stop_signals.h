// Turns SIGINT and SIGTERM into a request to stop.
#ifndef FEEDLINE_CLI_STOP_SIGNALS_H_
#define FEEDLINE_CLI_STOP_SIGNALS_H_

#include <chrono>
#include <memory>
#include <optional>

#include "feedline/base/status.h"

namespace feedline::cli {

// Listens while it lives. If the program is stuck, on a full pipe for instance, a second signal
// ends it, and so does the passing of `patience` after the first.
class StopSignals {
 public:
  // For a program that has nothing to save before it stops.
  static constexpr std::chrono::seconds kUsualPatience{2};

  explicit StopSignals(std::optional<std::chrono::seconds> patience);
  ~StopSignals();

  // The number of the first signal, or 0.
  int received() const;
  // CANCELLED once one has come, which also makes this a check for a ScopedInterruption.
  Status operator()() const {
    return received() == 0 ? OkStatus() : errors::Cancelled("stopped by a signal");
  }
  // What a shell expects of a program that the signal has stopped.
  int exit_code() const { return 128 + received(); }

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace feedline::cli

#endif  // FEEDLINE_CLI_STOP_SIGNALS_H_
