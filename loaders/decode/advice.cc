#include "feedline/loaders/decode/advice.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "feedline/base/text.h"

namespace feedline::loaders {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char c : a) {
    size_t diagonal = costs[0]++;
    for (size_t i = 0; i < b.size(); ++i) {
      const size_t replaced =
          diagonal + (absl::ascii_tolower(c) == absl::ascii_tolower(b[i]) ? 0 : 1);
      diagonal = costs[i + 1];
      costs[i + 1] = std::min({replaced, costs[i] + 1, diagonal + 1});
    }
  }
  return costs.back();
}

}  // namespace

std::optional<std::string> NearestName(std::string_view name, std::span<const std::string> names) {
  constexpr size_t kComparedBytes = 200;
  const auto nearest = std::ranges::min_element(names, {}, [&](std::string_view other) {
    return EditDistance(name.substr(0, kComparedBytes), other.substr(0, kComparedBytes));
  });
  return nearest == names.end() ? std::nullopt : std::optional(*nearest);
}

std::string DescribeFiles(std::span<const std::string> paths) {
  if (paths.size() == 1) return Quote(paths[0]);
  return Cat(Quote(paths[0]), " and ", paths.size() - 1, " more file", paths.size() > 2 ? "s" : "");
}

std::string PythonString(std::string_view text) {
  return Cat('\'', Printable(absl::StrReplaceAll(ToAbsl(text), {{"\\", "\\\\"}, {"'", "\\'"}})),
             '\'');
}

std::string PythonType(DataType dtype) {
  return PythonString(dtype == DT_STRING   ? "bytes"
                      : dtype == DT_FLOAT  ? "float32"
                      : dtype == DT_DOUBLE ? "float64"
                                           : ToString(dtype));
}

std::string HowToDeclare(std::string_view arguments) {
  return Cat(". Inference had not seen this, as it looked at only part of the data. Declare it ",
             "with ", arguments);
}

}  // namespace feedline::loaders
