#include "feedline/cli/records/info_text.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "feedline/base/text.h"

namespace feedline::cli {
namespace {

// Of text that is UTF-8.
std::vector<size_t> CharacterStarts(std::string_view text) {
  std::vector<size_t> starts;
  for (size_t at = 0; at < text.size(); ++at) {
    if ((text[at] & 0xc0) != 0x80) starts.push_back(at);
  }
  return starts;
}

}  // namespace

std::string DescribeBytes(uint64_t bytes) {
  if (bytes < 1000) return Cat(bytes);
  std::string_view prefixes = "kMGTPE";
  double scaled = static_cast<double>(bytes) / 1000;
  for (; scaled >= 999.95; scaled /= 1000) prefixes.remove_prefix(1);
  return absl::StrFormat("%d (%.1f %cB)", bytes, scaled, prefixes[0]);
}

std::string DescribeShare(int64_t part, int64_t whole) {
  if (part == 0 || part == whole) return part == 0 ? "0%" : "100%";
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  return percent < 1 ? "<1%" : percent > 99 ? ">99%" : absl::StrFormat("%.0f%%", percent);
}

std::string ShortName(std::string_view name, size_t most) {
  std::string text = Printable(name);
  const std::vector<size_t> starts = CharacterStarts(text);
  if (starts.size() <= most) return text;
  const size_t kept = (most - 3) / 2;
  return text.substr(0, starts[kept]) + "..." + text.substr(starts[starts.size() - kept]);
}

}  // namespace feedline::cli
