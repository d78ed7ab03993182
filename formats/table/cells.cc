#include "feedline/formats/table/cells.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "feedline/base/text.h"
#include "feedline/formats/csv/numbers.h"

namespace feedline::table {
namespace {

constexpr std::string_view kMissingWords[] = {"",     "NA",   "N/A",  "n/a", "#N/A", "<NA>",
                                              "NULL", "null", "None", "NaN", "nan",  "\\N"};

}  // namespace

bool IsMissing(std::string_view text) { return std::ranges::count(kMissingWords, Trim(text)) > 0; }

template <typename T>
bool ParseNumber(std::string_view text, char decimal, T& value) {
  if (decimal == '.' || std::is_integral_v<T>) return feedline::ParseNumber(text, value);
  // Beside a decimal comma, a point groups thousands or is a mistake.
  if (text.find('.') != std::string_view::npos) return false;
  std::string with_point(text);
  std::ranges::replace(with_point, decimal, '.');
  return feedline::ParseNumber(with_point, value);
}

template bool ParseNumber(std::string_view, char, int32_t&);
template bool ParseNumber(std::string_view, char, int64_t&);
template bool ParseNumber(std::string_view, char, float&);
template bool ParseNumber(std::string_view, char, double&);

bool IsNumber(std::string_view text) {
  double value = 0;
  return std::ranges::any_of(text, absl::ascii_isdigit) &&
         ParseNumber(text, text.find(',') == std::string_view::npos ? '.' : ',', value);
}

}  // namespace feedline::table
