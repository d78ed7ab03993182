#include "feedline/cli/output.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace feedline::cli {
namespace {

constexpr size_t kFlushBytes = size_t{64} << 10;

}  // namespace

Output::Output() : is_terminal_(isatty(STDOUT_FILENO) != 0) {}

Status Output::Write(std::string_view text) {
  pending_ += text;
  return is_terminal_ || pending_.size() >= kFlushBytes ? Flush() : status_;
}

Status Output::Flush() {
  std::string_view rest = pending_;
  while (status_.ok() && !rest.empty()) {
    const ssize_t count = write(STDOUT_FILENO, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (errno == EAGAIN) {  // Whoever started the program left the pipe non-blocking.
      pollfd writable{.fd = STDOUT_FILENO, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      Fail(errno);
    }
  }
  pending_.clear();
  return status_;
}

Status Output::Sync() {
  FL_RETURN_IF_ERROR(Flush());
  // Pipes and terminals cannot sync, and say so with other errors than these.
  if (fdatasync(STDOUT_FILENO) != 0 && (errno == EIO || errno == ENOSPC || errno == EDQUOT)) {
    Fail(errno);
  }
  return status_;
}

void Output::Fail(int error) {
  reader_has_gone_ = error == EPIPE;
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  status_ = Status(full ? StatusCode::kResourceExhausted : StatusCode::kUnknown,
                   Cat("cannot write to stdout: ", std::generic_category().message(error)));
}

void Report(std::string_view line) {
  const std::string text = Cat(line, '\n');
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void ReportError(const Status& status) {
  std::string text = Cat("feedline: ", absl::StatusCodeToString(status.code()), ": ");
  // A message may have lines of its own, but no other control characters.
  std::string_view rest = FromAbsl(status.message());
  for (size_t end; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
    text += Printable(rest.substr(0, end)) + '\n';
  }
  Report(text + Printable(rest));
}

}  // namespace feedline::cli
