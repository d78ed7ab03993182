#include "feedline/formats/table/layout.h"

#include <algorithm>
#include <span>

#include "feedline/formats/table/cells.h"
#include "feedline/formats/table/header.h"
#include "feedline/formats/table/odd_rows.h"
#include "feedline/io/stream/encoding.h"

namespace feedline::table {
namespace {

constexpr size_t kSampledRows = 200;
// A tie goes to the one that is least likely to be part of a cell.
constexpr std::string_view kDelimiters = "\t;,|";

// The first rows that are not blank.
std::vector<SampledRow> SampleRows(std::string_view head, size_t begin, bool complete,
                                   const CsvDialect& dialect) {
  std::vector<SampledRow> rows;
  bool after_blank = false;
  while (begin < head.size() && rows.size() < kSampledRows) {
    const RowEnd end = FindRowEnd(head.substr(begin), dialect);
    if (end.newline == std::string_view::npos && !complete) break;
    const std::string_view text = RowAt(head.substr(begin), end);
    begin = end.newline == std::string_view::npos ? head.size() : begin + end.newline + 1;
    const bool blank = IsBlankRow(text, dialect.delimiter);
    if (!blank) {
      SampledRow& row = rows.emplace_back(SampledRow{text, {}, begin, after_blank});
      if (!SplitAllFields(text, dialect, row.cells).ok()) row.cells.clear();
    }
    after_blank = blank;
  }
  return rows;
}

char FindDelimiter(std::string_view head, size_t begin, bool complete, CsvDialect dialect) {
  char found = ',';
  std::pair<size_t, size_t> best;
  for (const char candidate : kDelimiters) {
    if (candidate == dialect.quote || candidate == dialect.escape) continue;
    dialect.delimiter = candidate;
    const std::vector<SampledRow> rows = SampleRows(head, begin, complete, dialect);
    // Lines of one cell say nothing, since they may be titles.
    const auto fit = Commonest(rows, [](const SampledRow& row) { return row.cells.size(); });
    const size_t first_width = rows.empty() ? 0 : rows[0].cells.size();
    const auto score = fit.second > 1 ? fit : std::pair<size_t, size_t>(1, first_width);
    if (score.second > 1 && score > best) {
      best = score;
      found = candidate;
    }
  }
  return found;
}

StatusOr<std::vector<std::string>> NamesIn(const SampledRow& header, const CsvDialect& dialect) {
  std::vector<std::string_view> cells;
  FL_RETURN_IF_ERROR(WithContext(SplitAllFields(header.text, dialect, cells), "in the header"));
  if (!IsUtf8(header.text)) {
    return errors::InvalidArgument("the header ", Quote(header.text, 80), " is not UTF-8; set ",
                                   "encoding, to 'cp1252' for a Western European spreadsheet");
  }
  std::vector<std::string> names;
  for (size_t i = 0; i < header.used(); ++i) {
    const std::optional<std::string> unescaped = Unescaped(header.text, cells[i], dialect);
    names.emplace_back(Trim(unescaped ? *unescaped : cells[i]));
    if (names.back().empty()) names.back() = Cat("column_", i + 1);
  }
  return names;
}

bool IsSpaced(std::string_view header, char delimiter) {
  size_t at = header.find(delimiter);
  if (at == std::string_view::npos) return false;
  while (at != std::string_view::npos && header.substr(at + 1).starts_with(' ')) {
    at = header.find(delimiter, at + 1);
  }
  return at == std::string_view::npos;
}

size_t NextLine(std::string_view head, size_t begin, char newline) {
  return std::min(head.find(newline, begin), head.size() - 1) + 1;
}

// A file whose rows end in CR may still have an LF inside a quoted cell.
char FindNewline(std::string_view head, CsvDialect dialect) {
  const size_t first_feed = FindRowEnd(head, dialect).newline;
  dialect.newline = '\r';
  const size_t first_return = FindRowEnd(head, dialect).newline;
  const size_t after_returns = head.find_first_not_of('\r', std::min(first_return, head.size()));
  const bool returns = first_return < first_feed &&
                       (after_returns == std::string_view::npos || head[after_returns] != '\n') &&
                       std::ranges::count(head, '\r') > std::ranges::count(head, '\n');
  return returns ? '\r' : '\n';
}

void DoubtUnits(std::string_view head, std::span<const SampledRow> data, Layout& layout) {
  if (!StartsWithUnits(data)) return;
  const int64_t line = std::ranges::count(head.substr(0, data[0].end), layout.dialect.newline);
  layout.doubts.push_back(
      Cat("line ", line, ", ", Quote(data[0].text, 80), ", is read as data, and looks like a row ",
          "of units or a header; to leave it out, give `names` and skip_lines=", line));
}

}  // namespace

StatusOr<Layout> FindLayout(std::string_view head, bool complete, const CsvOptions& options) {
  if (head.find('\0') != std::string_view::npos) {
    return errors::InvalidArgument(
        "expected text, found zero bytes; if it is UTF-16, set encoding to 'utf-16le'");
  }
  Layout layout;
  CsvDialect& dialect = layout.dialect;
  layout.quote_is_guessed = !options.quote;
  dialect.quote = options.quote.value_or('"');
  if (dialect.quote == CsvOptions::kNoQuote) dialect.quote.reset();
  // A quote that escapes a quote is a doubled one.
  if (options.escape != dialect.quote) dialect.escape = options.escape;
  dialect.newline = FindNewline(head, dialect);

  size_t begin = head.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
  std::optional<char> delimiter = options.delimiter;
  // Excel takes a first line of "sep=;" as a hint.
  const std::string_view first =
      RowAt(head.substr(begin), {head.substr(begin).find(dialect.newline)});
  const bool hinted = first.size() == 5 && first.starts_with("sep=");
  if (hinted) delimiter = delimiter.value_or(first.back());
  for (int64_t i = options.skip_lines.value_or(hinted ? 1 : 0); i > 0 && begin < head.size(); --i) {
    begin = NextLine(head, begin, dialect.newline);
  }
  dialect.delimiter = delimiter ? *delimiter : FindDelimiter(head, begin, complete, dialect);
  const std::vector<SampledRow> rows = SampleRows(head, begin, complete, dialect);
  if (rows.empty() && !complete) {
    return errors::InvalidArgument("found no whole row in the first ", head.size(), " bytes");
  }
  layout.decimal = options.decimal;
  if (!layout.decimal && dialect.delimiter == ',') layout.decimal = '.';
  layout.names = options.names;
  layout.data_offset = begin;
  if (rows.empty()) return layout;
  if (!options.names.empty()) {
    dialect.spaced = std::ranges::all_of(
        rows, [&](const SampledRow& row) { return IsSpaced(row.text, dialect.delimiter); });
    DoubtUnits(head, rows, layout);
    return layout;
  }

  size_t header = 0;
  if (!options.skip_lines) {
    FL_ASSIGN_OR_RETURN(header, FindHeader(rows, layout.doubts));
  }
  FL_ASSIGN_OR_RETURN(layout.names, NamesIn(rows[header], dialect));
  dialect.spaced = IsSpaced(rows[header].text, dialect.delimiter);
  layout.data_offset = rows[header].end;
  DoubtUnits(head, std::span(rows).subspan(header + 1), layout);
  return layout;
}

}  // namespace feedline::table
