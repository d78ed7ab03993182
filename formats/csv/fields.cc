#include "feedline/formats/csv/fields.h"

#include <algorithm>
#include <bit>

#include "feedline/base/byte_vector.h"

namespace feedline {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

bool IsLineBreak(char c) { return c == '\n' || c == '\r'; }

bool IsEscaped(std::string_view text, size_t at, const CsvDialect& dialect) {
  if (!dialect.escape) return false;
  size_t run = 0;
  while (run < at && text[at - run - 1] == *dialect.escape) ++run;
  return run % 2 == 1;
}

size_t FindUnescaped(std::string_view text, char c, size_t from, const CsvDialect& dialect) {
  size_t at = text.find(c, from);
  while (at != kNotFound && IsEscaped(text, at, dialect)) at = text.find(c, at + 1);
  return at;
}

// The quote that closes the one at `open`.
size_t ClosingQuote(std::string_view text, size_t open, const CsvDialect& dialect) {
  const char quote = *dialect.quote;
  size_t at = FindUnescaped(text, quote, open + 1, dialect);
  while (at < text.size() - 1 && text[at + 1] == quote && quote != dialect.delimiter) {
    at = FindUnescaped(text, quote, at + 2, dialect);
  }
  return at;
}

bool StartsField(std::string_view row, size_t quote, const CsvDialect& dialect) {
  while (quote > 0 && row[quote - 1] == ' ' && dialect.delimiter != ' ') --quote;
  return quote == 0 || (row[quote - 1] == dialect.delimiter && !IsEscaped(row, quote - 1, dialect));
}

size_t SkipSpaces(std::string_view text, size_t at, const CsvDialect& dialect) {
  while (dialect.lenient && at < text.size() && text[at] == ' ' && dialect.delimiter != ' ') ++at;
  return at;
}

// Each takes a field off `rest`, and leaves the delimiter after it.
Status TakeQuoted(std::string_view& rest, const CsvDialect& dialect, std::string_view& field) {
  const size_t close = ClosingQuote(rest, 0, dialect);
  if (close == kNotFound) {
    return errors::InvalidArgument("expected a closing quote after ", Quote(rest, 60));
  }
  const size_t end = SkipSpaces(rest, close + 1, dialect);
  if (end < rest.size() && rest[end] != dialect.delimiter) {
    return errors::InvalidArgument("expected the delimiter after the closing quote of ",
                                   Quote(rest.substr(0, close + 1), 60), ", found ",
                                   Quote(rest.substr(end, 20)));
  }
  field = rest.substr(1, close - 1);
  rest.remove_prefix(end);
  return OkStatus();
}

Status TakeUnquoted(std::string_view& rest, const CsvDialect& dialect, std::string_view& field) {
  const char delimiter = dialect.delimiter;
  size_t size = 0;
  if (dialect.escape) {
    size = std::min(FindUnescaped(rest, delimiter, 0, dialect), rest.size());
  } else if (dialect.lenient) {
    while (size < rest.size() && rest[size] != delimiter) ++size;
  } else {
    const char quote = dialect.quote.value_or('\n');
    for (; size < rest.size() && rest[size] != delimiter; ++size) {
      if (IsLineBreak(rest[size]) || rest[size] == quote) {
        return errors::InvalidArgument(
            "found ", IsLineBreak(rest[size]) ? "a line break" : "a quote",
            " in an unquoted field, ", Quote(rest.substr(0, size + 1), 60));
      }
    }
  }
  field = rest.substr(0, size);
  rest.remove_prefix(size);
  return OkStatus();
}

// Calls `add` with each field, for as long as `wants_more` says so.
template <typename Add, typename WantsMore>
[[gnu::flatten]] Status ForEachField(std::string_view line, const CsvDialect& dialect,
                                     const Add& add, const WantsMore& wants_more) {
  bool after_delimiter = true;
  int64_t seen = 0;
  for (std::string_view rest = line; !rest.empty() && wants_more();) {
    if (dialect.lenient || !IsLineBreak(rest.front())) {
      const size_t start = SkipSpaces(rest, 0, dialect);
      const bool quoted = start < rest.size() && rest[start] == dialect.quote;
      if (quoted || dialect.spaced) rest.remove_prefix(start);
      std::string_view field;
      const Status status =
          quoted ? TakeQuoted(rest, dialect, field) : TakeUnquoted(rest, dialect, field);
      if (!status.ok()) {
        return WithContext(status, dialect.lenient ? Cat("cell ", seen + 1) : Cat("field ", seen));
      }
      add(field);
      ++seen;
    }
    after_delimiter = !rest.empty();
    if (after_delimiter) rest.remove_prefix(1);
  }
  if (dialect.lenient ? after_delimiter : line.ends_with(dialect.delimiter)) {
    add(line.substr(line.size()));
  }
  return OkStatus();
}

Status WrongCount(std::string_view line, const CsvDialect& dialect, size_t wanted, int64_t found) {
  const bool all = dialect.selected.empty();
  return errors::InvalidArgument("expected ", all ? "" : "at least ",
                                 all ? wanted : static_cast<size_t>(dialect.selected.back()) + 1,
                                 " fields split by ", Quote({&dialect.delimiter, 1}), ", found ",
                                 found, " in ", Quote(line, 120));
}

}  // namespace

RowEnd FindRowEnd(std::string_view text, const CsvDialect& dialect) {
  size_t newline = FindUnescaped(text, dialect.newline, 0, dialect);
  if (!dialect.quote) return {newline};
  for (size_t at = 0;; ++at) {
    if (newline < at) newline = FindUnescaped(text, dialect.newline, at, dialect);
    at = text.substr(0, newline).find(*dialect.quote, at);
    if (at == kNotFound) return {newline};
    if (StartsField(text, at, dialect)) at = ClosingQuote(text, at, dialect);
    if (at == kNotFound) return {kNotFound, true};
  }
}

Status SplitFields(std::string_view line, const CsvDialect& dialect,
                   std::span<std::string_view> fields) {
  const bool all = dialect.selected.empty();
  size_t kept = 0;
  int64_t seen = 0;
  const auto add = [&](std::string_view field) {
    if (kept < fields.size() && (all || dialect.selected[kept] == seen)) fields[kept++] = field;
    ++seen;
  };
  FL_RETURN_IF_ERROR(ForEachField(line, dialect, add, [&] { return all || kept < fields.size(); }));
  if (kept == fields.size() && (!all || seen == std::ssize(fields))) return OkStatus();
  return WrongCount(line, dialect, fields.size(), seen);
}

Status SplitAllFields(std::string_view line, const CsvDialect& dialect,
                      std::vector<std::string_view>& fields) {
  fields.clear();
  return ForEachField(
      line, dialect, [&](std::string_view field) { fields.push_back(field); }, [] { return true; });
}

std::optional<std::string> Unescaped(std::string_view line, std::string_view field,
                                     const CsvDialect& dialect) {
  const size_t offset = field.data() - line.data();
  const bool quoted = offset > 0 && line[offset - 1] == dialect.quote;
  if (!(quoted && field.find(*dialect.quote) != kNotFound) &&
      !(dialect.escape && field.find(*dialect.escape) != kNotFound)) {
    return std::nullopt;
  }
  const auto is_special = [&](char c) {
    return c == dialect.quote || c == dialect.escape || c == dialect.delimiter || IsLineBreak(c);
  };
  std::string text;
  for (size_t at = 0; at < field.size(); ++at) {
    const bool marks_next =
        at + 1 < field.size() && ((quoted && field[at] == dialect.quote) ||
                                  (field[at] == dialect.escape && is_special(field[at + 1])));
    if (marks_next) ++at;
    text += field[at];
  }
  return text;
}

namespace {

// One bit for each of 64 bytes.
struct BlockMasks {
  uint64_t delimiters = 0;
  uint64_t awkward = 0;  // Quotes and line breaks.
};

[[gnu::always_inline]] inline BlockMasks Classify(const char* block, uint8_t delimiter,
                                                  uint8_t quote) {
  BlockMasks masks;
#pragma GCC unroll 4
  for (int at = 0; at < 64; at += 16) {
    const ByteVector bytes = LoadBytes(block + at);
    masks.delimiters |= uint64_t{BitsOf(bytes == delimiter)} << at;
    masks.awkward |= uint64_t{BitsOf((bytes == '\n') | (bytes == '\r') | (bytes == quote))} << at;
  }
  return masks;
}

// Calls `take` with each field until it returns false. False if the line is not plain.
template <typename Take>
bool ForEachPlainField(std::string_view line, const CsvDialect& dialect, const Take& take) {
  const uint8_t delimiter = dialect.delimiter;
  const uint8_t quote = dialect.quote.value_or('\n');
  const char* const end = line.data() + line.size();
  const char* start = line.data();
  for (const char* block = start; block < end; block += 64) {
    const uint64_t inside = UINT64_MAX >> (64 - std::min<ptrdiff_t>(end - block, 64));
    const BlockMasks masks = Classify(block, delimiter, quote);
    if ((masks.awkward & inside) != 0) return false;
    for (uint64_t left = masks.delimiters & inside; left != 0; left &= left - 1) {
      const char* const stop = block + std::countr_zero(left);
      if (!take(std::string_view(start, stop))) return true;
      start = stop + 1;
    }
  }
  take(std::string_view(start, end));
  return true;
}

}  // namespace

bool SplitPlainFields(std::string_view line, const CsvDialect& dialect,
                      std::span<std::string_view> fields) {
  if (line.empty() || dialect.spaced || dialect.escape) return false;
  size_t kept = 0;
  const auto take_all = [&](std::string_view field) {
    if (kept++ == fields.size()) return false;
    fields[kept - 1] = field;
    return true;
  };
  int64_t seen = 0;
  const auto take_selected = [&](std::string_view field) {
    if (dialect.selected[kept] == seen++) fields[kept++] = field;
    return kept < fields.size();
  };
  const bool plain = dialect.selected.empty() ? ForEachPlainField(line, dialect, take_all)
                                              : ForEachPlainField(line, dialect, take_selected);
  return plain && kept == fields.size();
}

}  // namespace feedline
