// Runs in which the caller does its runners' work, as users' Runs do.
#ifndef FEEDLINE_TESTS_SUPPORT_HELPING_RUN_H_
#define FEEDLINE_TESTS_SUPPORT_HELPING_RUN_H_

#include <chrono>

#include "feedline/runtime/session.h"

namespace feedline {

// Cancels a Run that hangs. With a timeout instead, the caller would not help.
inline RunOptions HelpingFor(std::chrono::seconds patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  return {.interrupted = [end] { return std::chrono::steady_clock::now() > end; }};
}

}  // namespace feedline

#endif  // FEEDLINE_TESTS_SUPPORT_HELPING_RUN_H_
