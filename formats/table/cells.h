// What the text of a cell means, as spreadsheets and people write it.
#ifndef FEEDLINE_FORMATS_TABLE_CELLS_H_
#define FEEDLINE_FORMATS_TABLE_CELLS_H_

#include <string_view>

namespace feedline::table {

// Without spaces and tabs at its ends.
inline std::string_view Trim(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

// Empty, or one of the usual words for no value, such as NA and NULL. Spaces are ignored.
bool IsMissing(std::string_view text);

// T is int32_t, int64_t, float or double. The rules are DecodeCSV's, but for the decimal mark.
template <typename T>
bool ParseNumber(std::string_view text, char decimal, T& value);

// Whether it is a number in digits, with either decimal mark.
bool IsNumber(std::string_view text);

}  // namespace feedline::table

#endif  // FEEDLINE_FORMATS_TABLE_CELLS_H_
