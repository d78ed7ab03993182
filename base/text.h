// Building messages. Anything that came from a file or a user goes through Quote or Printable.
#ifndef FEEDLINE_BASE_TEXT_H_
#define FEEDLINE_BASE_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace feedline {

// Some builds of Abseil have a string_view of their own.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbsl(absl::string_view text) { return {text.data(), text.size()}; }

namespace internal {
template <typename T>
void AppendPiece(std::string& out, const T& piece) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    out.append(std::string_view(piece));
  } else if constexpr (std::is_same_v<T, char>) {
    out.push_back(piece);
  } else if constexpr (requires { ToString(piece); }) {
    out.append(ToString(piece));
  } else {
    absl::StrAppend(&out, piece);
  }
}
}  // namespace internal

// Joins strings, characters, numbers and anything with a ToString(value) function.
template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  std::string out;
  (internal::AppendPiece(out, pieces), ...);
  return out;
}

// `text` with control characters and invalid UTF-8 written as \xNN, so that a terminal shows it
// and does not obey it.
std::string Printable(std::string_view text);

// Printable(text) in single quotes, with the middle left out if it is longer than `max_bytes`.
std::string Quote(std::string_view text, size_t max_bytes = 400);

bool IsUtf8(std::string_view text);

// The length of the well-formed UTF-8 character that starts `text`, or 0 if there is none.
size_t Utf8CharacterLength(std::string_view text);

// Reports something that the user should know and that is no error. Goes to stderr by default.
void Warn(std::string_view message);

// Sends warnings, from any thread, to `handler`; null restores the default.
void SetWarningHandler(void (*handler)(std::string_view message));

}  // namespace feedline

#endif  // FEEDLINE_BASE_TEXT_H_
