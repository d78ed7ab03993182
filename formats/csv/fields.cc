#include "feedline/formats/csv/fields.h"

#include <algorithm>
#include <bit>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace feedline {
namespace {

bool IsLineBreak(char c) { return c == '\n' || c == '\r'; }

// Each takes a field off `rest`, and leaves the delimiter after it.
Status TakeQuoted(std::string_view& rest, char delimiter, std::string_view& field) {
  for (size_t at = 1;; at += 2) {
    at = rest.find('"', at);
    if (at == std::string_view::npos) {
      return errors::InvalidArgument("expected a closing quote after ", Quote(rest, 60));
    }
    if (at + 1 == rest.size() || rest[at + 1] == delimiter) {
      field = rest.substr(1, at - 1);
      rest.remove_prefix(at + 1);
      return OkStatus();
    }
    if (rest[at + 1] != '"') {
      return errors::InvalidArgument("expected the delimiter or a second quote after ",
                                     Quote(rest.substr(0, at + 1), 60), ", found ",
                                     Quote(rest.substr(at + 1, 1)));
    }
  }
}

Status TakeUnquoted(std::string_view& rest, const CsvDialect& dialect, std::string_view& field) {
  size_t size = 0;
  for (; size < rest.size() && rest[size] != dialect.delimiter; ++size) {
    if (IsLineBreak(rest[size]) || (dialect.quotes && rest[size] == '"')) {
      return errors::InvalidArgument("found ", rest[size] == '"' ? "a quote" : "a line break",
                                     " in an unquoted field, ",
                                     Quote(rest.substr(0, size + 1), 60));
    }
  }
  field = rest.substr(0, size);
  rest.remove_prefix(size);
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

Status SplitFields(std::string_view line, const CsvDialect& dialect,
                   std::span<std::string_view> fields) {
  const bool all = dialect.selected.empty();
  size_t kept = 0;
  int64_t seen = 0;
  const auto add = [&](std::string_view field) {
    if (kept < fields.size() && (all || dialect.selected[kept] == seen)) fields[kept++] = field;
    ++seen;
  };
  for (std::string_view rest = line; !rest.empty() && (all || kept < fields.size());) {
    if (!IsLineBreak(rest.front()) || !dialect.skips_line_breaks) {
      std::string_view field;
      const Status status = dialect.quotes && rest.front() == '"'
                                ? TakeQuoted(rest, dialect.delimiter, field)
                                : TakeUnquoted(rest, dialect, field);
      if (!status.ok()) return WithContext(status, Cat("field ", seen));
      add(field);
    }
    if (!rest.empty()) rest.remove_prefix(1);
  }
  if (line.ends_with(dialect.delimiter)) add(line.substr(line.size()));
  if (kept == fields.size() && (!all || seen == std::ssize(fields))) return OkStatus();
  return WrongCount(line, dialect, fields.size(), seen);
}

#ifdef __x86_64__
namespace {

// One bit for each of 64 bytes.
struct BlockMasks {
  uint64_t delimiters = 0;
  uint64_t awkward = 0;  // Quotes and line breaks.
};

[[gnu::always_inline]] inline BlockMasks Classify(const char* block, __m128i delimiter,
                                                  __m128i quote) {
  BlockMasks masks;
#pragma GCC unroll 4
  for (int at = 0; at < 64; at += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at));
    const __m128i breaks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')),
                                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\r')));
    const __m128i awkward = _mm_or_si128(breaks, _mm_cmpeq_epi8(bytes, quote));
    masks.delimiters |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, delimiter)))
                        << at;
    masks.awkward |= static_cast<uint64_t>(_mm_movemask_epi8(awkward)) << at;
  }
  return masks;
}

// Calls `take` with each field until it returns false. False if the line is not plain.
template <typename Take>
bool ForEachPlainField(std::string_view line, const CsvDialect& dialect, const Take& take) {
  const __m128i delimiter = _mm_set1_epi8(dialect.delimiter);
  const __m128i quote = _mm_set1_epi8(dialect.quotes ? '"' : '\n');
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
  if (line.empty()) return false;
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
#else
bool SplitPlainFields(std::string_view /*line*/, const CsvDialect& /*dialect*/,
                      std::span<std::string_view> /*fields*/) {
  return false;
}
#endif

}  // namespace feedline
