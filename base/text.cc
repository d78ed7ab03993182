#include "feedline/base/text.h"

#include <utf8/unchecked.h>

#include <atomic>
#include <cstdint>
#include <cstdio>

namespace feedline {
namespace {

std::atomic<void (*)(std::string_view)> warning_handler{nullptr};

bool IsControl(std::string_view character) {
  const auto first = static_cast<uint8_t>(character[0]);
  if (character.size() == 1) return first < 0x20 || first == 0x7f;
  return first == 0xc2 && static_cast<uint8_t>(character[1]) < 0xa0;  // U+0080 to U+009F
}

}  // namespace

bool IsUtf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

size_t Utf8CharacterLength(std::string_view text) {
  text = text.substr(0, 4);
  if (utf8::find_invalid(text.begin(), text.end()) == text.begin()) return 0;
  auto next = text.begin();
  utf8::unchecked::next(next);
  return next - text.begin();
}

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const size_t length = Utf8CharacterLength(text);
    if (length == 0 || IsControl(text.substr(0, length))) {
      absl::StrAppend(&out, "\\x", absl::Hex(static_cast<uint8_t>(text[0]), absl::kZeroPad2));
      text.remove_prefix(1);
    } else {
      out.append(text.substr(0, length));
      text.remove_prefix(length);
    }
  }
  return out;
}

std::string Quote(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return Cat('\'', Printable(text), '\'');
  const size_t half = max_bytes / 2;
  return Cat('\'', Printable(text.substr(0, half)), "...",
             Printable(text.substr(text.size() - half)), '\'');
}

void Warn(std::string_view message) {
  if (auto* handler = warning_handler.load()) {
    handler(message);
  } else {
    std::fputs(Cat("feedline: warning: ", message, '\n').c_str(), stderr);
  }
}

void SetWarningHandler(void (*handler)(std::string_view)) { warning_handler.store(handler); }

}  // namespace feedline
