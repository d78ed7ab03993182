#include "feedline/formats/csv/numbers.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace feedline {
namespace {

bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

template <typename T>
bool ParseInteger(std::string_view text, T& value) {
  text = Trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end;
}

// Whether a number that is out of range is too large, as opposed to too small. Such a number is so
// far from 1 that a rough logarithm tells.
bool IsHuge(std::string_view text, bool hex) {
  const size_t mark = std::min(text.find_first_of(hex ? "pP" : "eE"), text.size());
  const auto point = static_cast<int64_t>(std::min(text.find('.'), mark));
  const auto first_digit = static_cast<int64_t>(text.find_first_not_of("0."));
  const std::string_view exponent_text = text.substr(std::min(mark + 1, text.size()));
  int64_t exponent = 0;
  if (!exponent_text.empty() && !ParseInteger(exponent_text, exponent)) {
    return !exponent_text.starts_with('-');
  }
  return exponent > (first_digit - point) * (hex ? 4 : 1);
}

template <typename T>
bool ParseFloat(std::string_view text, T& value) {
  text = Trimmed(text);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (text.empty() || text.front() == '-') return false;
  if (hex && text.front() != '.' && std::isxdigit(static_cast<uint8_t>(text.front())) == 0) {
    return false;
  }
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(
      text.data(), end, value, hex ? std::chars_format::hex : std::chars_format::general);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) return false;
  if (result.ec == std::errc::result_out_of_range) {
    value = IsHuge(text, hex) ? std::numeric_limits<T>::infinity() : 0;
  }
  if (negative) value = -value;
  return true;
}

}  // namespace

bool ParseNumber(std::string_view text, int32_t& value) { return ParseInteger(text, value); }
bool ParseNumber(std::string_view text, int64_t& value) { return ParseInteger(text, value); }
bool ParseNumber(std::string_view text, float& value) { return ParseFloat(text, value); }
bool ParseNumber(std::string_view text, double& value) { return ParseFloat(text, value); }

}  // namespace feedline
