#include "feedline/formats/table/table_file.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "feedline/base/interruption.h"
#include "feedline/formats/stream_cursor.h"
#include "feedline/formats/table/cells.h"
#include "feedline/formats/table/odd_rows.h"
#include "feedline/io/stream/encoding.h"

namespace feedline::table {
namespace {

constexpr size_t kSmallestHead = 64 << 10;
constexpr size_t kLargestHead = 64 << 20;
constexpr int64_t kLinesInHead = 50;
constexpr size_t kQuoteSearchBytes = 8 << 10;
constexpr uint64_t kMostBytesForLineNumber = 16 << 20;
constexpr std::string_view kIfQuotesAreText = "; if quotes are plain text here, set quote=None";
constexpr std::string_view kJoinedLines =
    "a quote joins this line and the next into one row, though each has the cells of a row; set "
    "quote=None if quotes are plain text here, or quote='\"' if the cell is meant";

int64_t CountLines(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

// For a row that does not split as it should.
std::string_view AdviceOnQuotes(std::string_view row, const CsvDialect& dialect) {
  if (!dialect.quote || row.find(*dialect.quote) == std::string_view::npos) return "";
  if (!dialect.escape && row.find(Cat('\\', *dialect.quote)) != std::string_view::npos) {
    return R"(; if a backslash escapes quotes here, set escape='\\')";
  }
  return kIfQuotesAreText;
}

}  // namespace

class TableFile::RowCursor final : public StreamCursor {
 public:
  RowCursor(const TableFile& table, FileStream file, const CursorOptions& options)
      : StreamCursor(table.path_, std::move(file), options),
        table_(table),
        dialect_(table.layout().dialect),
        width_(table.layout().names.size()) {
    Passed(0);
  }

 private:
  struct Place {
    int64_t index;
    uint64_t offset;
  };

  size_t TakeBuffered(size_t limit, size_t max_bytes, RecordBatch& out) override {
    const std::string_view window = bytes().window();
    const auto longest = static_cast<size_t>(GetLimit(Limit::kRecordBytes));
    size_t used = 0;
    size_t unquoted = 0;  // No quote lies between `used` and here, so a newline ends a row.
    for (int64_t index = position().index; limit > 0 && used < max_bytes && used < window.size();
         --limit, ++index) {
      if (unquoted <= used) {
        const std::string_view ahead = window.substr(0, used + kQuoteSearchBytes);
        unquoted = !dialect_.quote || dialect_.escape
                       ? used
                       : std::min(ahead.find(*dialect_.quote, used), ahead.size());
      }
      RowEnd end{window.substr(used, unquoted - used).find(dialect_.newline)};
      const bool plain = end.newline != std::string_view::npos;
      if (!plain) end = FindRowEnd(window.substr(used), dialect_);
      if (end.newline == std::string_view::npos && !last_row_ready_) break;
      const std::string_view row = RowAt(window.substr(used), end);
      const Place place{index, bytes().offset() + used};
      if (row.size() > longest || IsBlankRow(row, dialect_.delimiter)) break;
      if (!plain && !CheckJoining(row, place)) break;
      if (const Sum sum = JudgeSum(row, dialect_); sum == Sum::kYes) {
        WarnOf(Oddity::kSum, place);
      } else if (sum == Sum::kIfLast) {
        possible_sum_ = place;
      }
      out.Add(row, place.offset);
      used = end.newline == std::string_view::npos ? window.size() : used + end.newline + 1;
    }
    bytes().Consume(used);
    return used;
  }

  StatusOr<bool> Prepare() override {
    ByteStream& in = bytes();
    while (true) {
      const RowEnd end = FindRowEnd(in.window(), dialect_);
      const std::string_view row = RowAt(in.window(), end);
      const Place place{position().index, in.offset()};
      FL_RETURN_IF_ERROR(CheckLimit(Limit::kRecordBytes, row.size(), "the row"));
      const bool blank = IsBlankRow(row, dialect_.delimiter);
      if (end.newline == std::string_view::npos) {
        if (Widen()) continue;
        FL_RETURN_IF_ERROR(in.status());
        if (end.within_quotes) {
          return errors::InvalidArgument("a quote opens and is never closed",
                                         AdviceOnQuotes(in.window(), dialect_));
        }
        if (blank) return End();
      } else if (blank) {
        // An empty line is a row only in a table of one column.
        if (!empty_row_ &&
            (width_ == 1 || row.find(dialect_.delimiter) != std::string_view::npos)) {
          empty_row_ = place;
        }
        in.Consume(end.newline + 1);
        Passed(0);
        continue;
      }
      // Widening may have moved the window.
      if (!CheckJoining(RowAt(in.window(), end), place)) {
        return errors::InvalidArgument(kJoinedLines);
      }
      // Spreadsheets leave empty rows below the last one, and those are no loss.
      if (empty_row_) WarnOf(Oddity::kEmptyRow, *empty_row_);
      last_row_ready_ = end.newline == std::string_view::npos;
      return true;
    }
  }

  bool End() {
    if (possible_sum_ && possible_sum_->index + 1 == position().index) {
      WarnOf(Oddity::kSum, *possible_sum_);
    }
    return last_row_ready_ = false;
  }

  // False if a stray quote has most likely made one row of several.
  bool CheckJoining(std::string_view row, const Place& place) const {
    if (!table_.layout().quote_is_guessed || row.find(dialect_.newline) == std::string_view::npos)
      return true;
    const Joining joining = JudgeJoining(row, dialect_, width_);
    if (joining == Joining::kPossible) WarnOf(Oddity::kJoinedLines, place);
    return joining != Joining::kLikely;
  }

  // Doubles the window, since a row is scanned from its start each time. False if nothing came.
  bool Widen() {
    const size_t held = bytes().window().size();
    const size_t wanted = std::max(held + 1, std::min(2 * held, EnoughForOneRecord()));
    while (bytes().window().size() < wanted && bytes().PullMore(EnoughForOneRecord())) continue;
    return bytes().window().size() > held;
  }

  // The first line from which whole rows follow, or else the end of the file.
  StatusOr<RecordPosition> Locate(InputFile& file, uint64_t offset) override {
    constexpr size_t kSearchedBytes = 128 << 10;
    constexpr int kMostAttempts = 100;
    const uint64_t data_offset = table_.layout().data_offset;
    if (offset <= data_offset) return RecordPosition{data_offset};
    std::string text(kSearchedBytes, '\0');
    FL_ASSIGN_OR_RETURN(const size_t size, ReadFully(file, offset, text));
    text.resize(size);
    size_t newline = text.find(dialect_.newline);
    for (int attempt = 0; attempt < kMostAttempts && newline != std::string_view::npos; ++attempt) {
      if (StartsWithRows(std::string_view(text).substr(newline + 1))) {
        return RecordPosition{offset + newline + 1, kUncounted};
      }
      newline = text.find(dialect_.newline, newline + 1);
    }
    return RecordPosition{*file.size(), kUncounted};
  }

  bool StartsWithRows(std::string_view text) const {
    constexpr int kEnoughRows = 16;
    std::vector<std::string_view> cells;
    for (int rows = 0; rows < kEnoughRows; ++rows) {
      const RowEnd end = FindRowEnd(text, dialect_);
      if (end.newline == std::string_view::npos) return rows > 0;
      const std::string_view row = RowAt(text, end);
      if (!IsBlankRow(row, dialect_.delimiter) && !table_.Split(row, cells).ok()) return false;
      text.remove_prefix(end.newline + 1);
    }
    return true;
  }

  void WarnOf(Oddity oddity, const Place& place) const {
    table_.WarnOf(oddity, place.index, place.offset);
  }

  std::string Describe(int64_t index, uint64_t offset) const override {
    return table_.DescribeRow(index, offset);
  }

  const TableFile table_;
  const CsvDialect dialect_;
  const size_t width_;
  bool last_row_ready_ = false;  // The window is the last row, which has no ending.
  std::optional<Place> empty_row_;
  std::optional<Place> possible_sum_;
};

StatusOr<FileStream> TableFile::OpenText(const CursorOptions& options) const {
  FL_ASSIGN_OR_RETURN(FileStream file, OpenStream(*files_, path_,
                                                  {.compression = compression_,
                                                   .buffer_bytes = options.buffer_bytes,
                                                   .expected = options.start.file,
                                                   .notes = options.notes}));
  file.bytes.Pull(4);
  const std::string encoding = EncodingFromMark(file.bytes.window()).value_or(encoding_);
  if (encoding.empty() || encoding == "UTF-8") return file;
  FL_ASSIGN_OR_RETURN(auto text, Utf8Source(std::move(file.bytes), encoding));
  if (options.notes != nullptr) options.notes->transcoded = true;
  file.bytes = ByteStream(std::move(text));
  file.seekable = nullptr;
  return file;
}

StatusOr<TableFile> TableFile::Inspect(FileSystem& files, std::string path, Compression compression,
                                       const CsvOptions& options,
                                       std::function<void(std::string_view)> warn) {
  TableFile table(files, std::move(path), compression, options.encoding);
  table.warnings_->warn = std::move(warn);
  FL_ASSIGN_OR_RETURN(FileStream file, table.OpenText({}));
  if (file.identity.is_pipe()) {
    return errors::FailedPrecondition(Quote(table.path_), " is a pipe, and a CSV file's start has ",
                                      "to be read twice");
  }
  ByteStream& in = file.bytes;
  size_t size = kSmallestHead;
  while (in.Pull(size) && size < kLargestHead &&
         CountLines(in.window().substr(0, size)) - kLinesInHead < options.skip_lines.value_or(0)) {
    size *= 2;
  }
  // Another attempt may see more, and come to another layout.
  if (IsTransient(in.status())) return WithContext(in.status(), Quote(table.path_));
  const bool complete = in.window().size() < size && in.status().ok();
  StatusOr<Layout> layout = FindLayout(in.window().substr(0, size), complete, options);
  if (!layout.ok()) {
    return WithContext(in.status().ok() ? layout.status() : in.status(), Quote(table.path_));
  }
  table.layout_ = std::make_shared<const Layout>(*std::move(layout));
  return table;
}

StatusOr<std::unique_ptr<TableFile::RowCursor>> TableFile::Open(
    const CursorOptions& options) const {
  FL_ASSIGN_OR_RETURN(FileStream file, OpenText(options));
  const uint64_t start = std::max(options.start.offset, layout_->data_offset);
  if (!file.bytes.MoveTo(start)) {
    Status cause = file.bytes.status();
    cause.Update(errors::DataLoss("it ends at offset ", file.bytes.offset()));
    return WithContext(cause, Cat("cannot go to offset ", start, " of ", Quote(path_)));
  }
  return std::make_unique<RowCursor>(*this, std::move(file), options);
}

StatusOr<CursorPtr> TableFile::OpenRows(const CursorOptions& options) const {
  FL_ASSIGN_OR_RETURN(CursorPtr cursor, Open(options));
  return cursor;
}

StatusOr<CursorPtr> TableFile::OpenSample(const CursorOptions& options) const {
  FL_ASSIGN_OR_RETURN(std::unique_ptr<RowCursor> cursor, Open(options));
  return StreamCursor::InRange(std::move(cursor), options);
}

Status TableFile::Split(std::string_view row, std::vector<std::string_view>& cells) const {
  const CsvDialect& dialect = layout_->dialect;
  if (const Status status = SplitAllFields(row, dialect, cells); !status.ok()) {
    return errors::InvalidArgument(status.message(), AdviceOnQuotes(row, dialect));
  }
  const size_t width = layout_->names.size();
  while (cells.size() > width && Trim(cells.back()).empty()) cells.pop_back();
  if (cells.size() == width) return OkStatus();
  std::string_view advice;
  if (JudgeSum(row, dialect) != Sum::kNo) {
    advice = ", which looks like a row of totals";
  } else if (cells.size() < width || row.find('\\') != std::string_view::npos) {
    advice = AdviceOnQuotes(row, dialect);
  } else if (std::ranges::none_of(cells, IsNumber)) {
    advice = "; if this row is the header, set skip_lines to the number of lines above it";
  }
  return errors::InvalidArgument("expected ", width, " cells, for the header ",
                                 Quote(absl::StrJoin(layout_->names, ", "), 100), ", found ",
                                 cells.size(), " in ", Quote(row, 100), advice);
}

std::string TableFile::DescribeRow(int64_t index, uint64_t offset) const {
  if (offset <= kMostBytesForLineNumber) {
    StatusOr<FileStream> file = OpenText({});
    int64_t line = 1;
    while (file.ok() && (file->bytes.offset() == offset || file->bytes.Pull(1))) {
      ByteStream& in = file->bytes;
      if (in.offset() == offset) return Cat("line ", line, " of ", Quote(path_));
      const std::string_view passed = in.window().substr(0, offset - in.offset());
      line += std::ranges::count(passed, layout_->dialect.newline);
      in.Consume(passed.size());
    }
  }
  return Cat(index >= kUncounted ? "the row" : Cat("row ", index + 1, " of the data,"),
             " at offset ", offset, " of ", Quote(path_));
}

void TableFile::WarnOf(Oddity oddity, int64_t index, uint64_t offset) const {
  const uint32_t bit = 1U << static_cast<int>(oddity);
  if ((warnings_->given.fetch_or(bit) & bit) != 0) return;
  const std::string_view what =
      oddity == Oddity::kEmptyRow ? "this row has no value, and it and any like it are left out"
      : oddity == Oddity::kSum    ? "this row is read as data, and looks like a Total of other rows"
                                  : kJoinedLines;
  warnings_->warn(Cat(DescribeRow(index, offset), ": ", what));
}

}  // namespace feedline::table
