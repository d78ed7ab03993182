#include "feedline/formats/table/rows.h"

#include <algorithm>

#include "feedline/formats/csv/numbers.h"

namespace feedline::table {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

constexpr std::string_view kMissingWords[] = {"",     "NA",   "N/A",  "n/a", "#N/A", "<NA>",
                                              "NULL", "null", "None", "NaN", "nan",  "\\N"};

// The quote that closes the one at `open`.
size_t ClosingQuote(std::string_view text, size_t open) {
  size_t quote = text.find('"', open + 1);
  while (quote != kNotFound && text.substr(quote).starts_with("\"\"")) {
    quote = text.find('"', quote + 2);
  }
  return quote;
}

bool StartsCell(std::string_view row, size_t quote, char delimiter) {
  while (quote > 0 && row[quote - 1] == ' ' && delimiter != ' ') --quote;
  return quote == 0 || row[quote - 1] == delimiter;
}

size_t SkipSpaces(std::string_view row, size_t at, char delimiter) {
  while (at < row.size() && row[at] == ' ' && delimiter != ' ') ++at;
  return at;
}

}  // namespace

std::string Cell::Unescaped() const {
  std::string out;
  for (size_t i = 0; i < text.size(); i += has_doubled_quotes && text[i] == '"' ? 2 : 1) {
    out.push_back(text[i]);
  }
  return out;
}

RowEnd FindRowEnd(std::string_view text, const Dialect& dialect) {
  size_t newline = text.find(dialect.newline);
  for (size_t at = 0;; ++at) {
    if (newline < at) newline = text.find(dialect.newline, at);
    at = text.substr(0, newline).find('"', at);
    if (at == kNotFound) return {newline};
    if (StartsCell(text, at, dialect.delimiter)) at = ClosingQuote(text, at);
    if (at == kNotFound) return {kNotFound, true};
  }
}

std::string_view RowAt(std::string_view text, const RowEnd& end) {
  std::string_view row = text.substr(0, end.newline);
  // Python's csv module writes CR CR LF on Windows, unless it is told not to.
  while (row.ends_with('\r')) row.remove_suffix(1);
  return row;
}

bool IsBlankRow(std::string_view row, char delimiter) {
  constexpr char kDosEndOfFile = '\x1A';
  return std::ranges::all_of(
      row, [=](char c) { return c == delimiter || c == ' ' || c == '\t' || c == kDosEndOfFile; });
}

Status SplitRow(std::string_view row, const Dialect& dialect, std::vector<Cell>& cells) {
  const char delimiter = dialect.delimiter;
  cells.clear();
  for (size_t begin = 0; begin <= row.size();) {
    size_t end = SkipSpaces(row, begin, delimiter);
    if (end < row.size() && row[end] == '"') {
      const size_t close = ClosingQuote(row, end);
      if (close == kNotFound) {
        return errors::InvalidArgument("the quote of cell ", cells.size() + 1, " is not closed");
      }
      const std::string_view text = row.substr(end + 1, close - end - 1);
      cells.push_back({text, text.find('"') != kNotFound});
      end = SkipSpaces(row, close + 1, delimiter);
      if (end < row.size() && row[end] != delimiter) {
        return errors::InvalidArgument("expected a delimiter after the closing quote of cell ",
                                       cells.size(), ", found ", Quote(row.substr(end, 20)));
      }
    } else {
      if (dialect.spaced) begin = end;
      while (end < row.size() && row[end] != delimiter) ++end;
      cells.push_back({{row.data() + begin, end - begin}});
    }
    begin = end + 1;
  }
  return OkStatus();
}

std::string_view Trim(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const size_t length = static_cast<signed char>(text[0]) >= 0 ? 1 : Utf8CharacterLength(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

bool IsMissing(std::string_view text) { return std::ranges::count(kMissingWords, Trim(text)) > 0; }

template <typename T>
bool ParseNumber(std::string_view text, char decimal, T& value) {
  if (decimal == '.' || std::is_integral_v<T>) return feedline::ParseNumber(text, value);
  // Beside a decimal comma, a point groups thousands or is a mistake.
  if (text.find('.') != kNotFound) return false;
  std::string with_point(text);
  std::ranges::replace(with_point, decimal, '.');
  return feedline::ParseNumber(with_point, value);
}

template bool ParseNumber(std::string_view, char, int32_t&);
template bool ParseNumber(std::string_view, char, int64_t&);
template bool ParseNumber(std::string_view, char, float&);
template bool ParseNumber(std::string_view, char, double&);

}  // namespace feedline::table
