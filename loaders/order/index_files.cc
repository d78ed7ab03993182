#include "feedline/loaders/order/index_files.h"

#include <algorithm>

#include "feedline/base/interruption.h"

namespace feedline::loaders {
namespace {

using indexing::Entry;
using indexing::PageRef;
using indexing::PointRef;
using indexing::Trust;

// About 40 MB, for four million records.
constexpr uint64_t kMostCachedPages = 16384;

// A lack of memory or of open files says nothing of the index.
bool IsIndexFault(const Status& status) {
  return !status.ok() && !IsInterruption(status) && !absl::IsResourceExhausted(status);
}

std::vector<uint64_t> CountPages(const IndexFiles::Found& found) {
  std::vector<uint64_t> before = {0};
  for (const auto& index : found.indexes) before.push_back(before.back() + index->summary.pages);
  return before;
}

StatusOr<const PointRef*> LastPointUpTo(const IndexFiles::Table& table, uint64_t offset) {
  const std::vector<PointRef>& points = table.directory.points;
  const auto next = std::ranges::upper_bound(points, offset, {}, &PointRef::offset);
  if (next == points.begin() || next[-1].block.size == 0)
    return errors::Internal("it lacks a point");
  return &next[-1];
}

}  // namespace

IndexFiles::IndexFiles(LoaderOptions options, Format format, std::shared_ptr<const Found> found)
    : options_(std::move(options)),
      format_(std::move(format)),
      found_(std::move(found)),
      current_(found_->indexes.size()),
      pages_before_(CountPages(*found_)),
      slots_(std::clamp<uint64_t>(pages_before_.back(), 1, kMostCachedPages)) {}

Status IndexFiles::Changed(int64_t file) const {
  return errors::FailedPrecondition(Quote(options_.files[file]), " has changed since it was ",
                                    "indexed; open it again to read what it holds now");
}

StatusOr<const IndexFiles::Table*> IndexFiles::Load(int64_t file, indexing::StoredPtr index) {
  FL_ASSIGN_OR_RETURN(const auto input, index->Open());
  FL_ASSIGN_OR_RETURN(indexing::Directory directory, ReadDirectory(*input, index->summary));
  const std::lock_guard lock(tables_mutex_);
  const Table* const now = current_[file];
  if (now != nullptr && index == found_->indexes[file]) return now;
  tables_.push_back({std::move(index), std::move(directory), tables_.size() + 1});
  return current_[file] = &tables_.back();
}

StatusOr<const IndexFiles::Table*> IndexFiles::Rebuild(int64_t file, const Table* broken,
                                                       Trust trust) {
  FL_ASSIGN_OR_RETURN(const auto lock, LockInterruptibly(rebuilding_));
  if (beyond_repair_.contains(file)) return beyond_repair_[file];
  if (const Table* const now = current_[file]; now != broken) return now;

  const indexing::Subject subject{options_, format_};
  const indexing::Summary& before = summary(file);
  FL_ASSIGN_OR_RETURN(const auto data, LookUp(subject, file, file + 1));
  if (data[0].is_pipe) return Changed(file);
  const auto built = FindOrBuild(subject, data, trust);
  Status status = built.status();
  if (status.ok()) {
    const indexing::Summary& now = (*built)[0]->summary;
    if (now.digest != before.digest || now.records != before.records || now.size != before.size ||
        now.access != before.access || now.compression != before.compression) {
      status = Changed(file);
    }
  }
  if (absl::IsDataLoss(status) || absl::IsFailedPrecondition(status)) beyond_repair_[file] = status;
  FL_RETURN_IF_ERROR(status);
  return Load(file, (*built)[0]);
}

Status IndexFiles::ExplainMismatch(int64_t file) {
  const indexing::Subject subject{options_, format_};
  FL_ASSIGN_OR_RETURN(const auto data, LookUp(subject, file, file + 1));
  if (data[0].stamp != summary(file).stamp) return Changed(file);
  return Rebuild(file, current_[file], Trust::kNone).status();
}

Status IndexFiles::WithTable(int64_t file, absl::FunctionRef<Status(const Table&)> use) {
  StatusOr<const Table*> table = current_[file].load(std::memory_order_acquire);
  if (*table == nullptr) table = Load(file, found_->indexes[file]);
  Status status = table.ok() ? use(**table) : table.status();
  if (!IsIndexFault(status)) return status;
  FL_ASSIGN_OR_RETURN(const Table* rebuilt,
                      Rebuild(file, table.value_or(nullptr), Trust::kVerified));
  status = use(*rebuilt);
  if (!IsIndexFault(status)) return status;
  return errors::DataLoss("the index of ", Quote(options_.files[file]), " at ",
                          Quote(rebuilt->index->path), " cannot be used, even when it is built ",
                          "again: ", status.message());
}

StatusOr<std::shared_ptr<InputFile>> IndexFiles::InputOf(const Table& table) {
  return inputs_.Get(table.id,
                     [&]() -> StatusOr<std::shared_ptr<InputFile>> { return table.index->Open(); });
}

Status IndexFiles::AppendFrom(const Table& table, int64_t file, int64_t first,
                              std::span<const int64_t> records, std::vector<Entry>& out) {
  const std::vector<PageRef>& pages = table.directory.pages;
  const size_t width = table.index->summary.entries_a_row;
  std::shared_ptr<InputFile> input;
  for (size_t i = 0; i < records.size();) {
    // As a rule nearly all pages are full, so the first guess is close.
    const uint64_t wanted = records[i] - first;
    size_t number = wanted / indexing::kPageRows;
    if (number + 1 < pages.size() && pages[number + 1].first_row <= wanted) {
      const auto next = std::ranges::upper_bound(pages, wanted, {}, &PageRef::first_row);
      number = next - pages.begin() - 1;
    }
    Slot& slot = slots_[(pages_before_[file] + number) % slots_.size()];
    std::unique_lock lock(slot.mutex);
    if (slot.table != table.id || slot.number != number) {
      lock.unlock();
      if (input == nullptr) {
        FL_ASSIGN_OR_RETURN(input, InputOf(table));
      }
      FL_ASSIGN_OR_RETURN(indexing::Page page, indexing::Page::Read(*input, table.index->summary,
                                                                    table.directory, number));
      lock.lock();
      std::swap(slot.page, page);
      slot.table = table.id;
      slot.number = number;
    }
    for (; i < records.size(); ++i) {
      const uint64_t row = records[i] - first - pages[number].first_row;
      if (row >= slot.page.size() / width) break;
      for (size_t part = 0; part < width; ++part) out.push_back(slot.page[row * width + part]);
    }
  }
  return OkStatus();
}

Status IndexFiles::AppendEntries(int64_t file, int64_t first, std::span<const int64_t> records,
                                 std::vector<Entry>& out) {
  if (format_.records.one_record_a_file()) {
    const Entry& entry = found_->whole.entries[file];
    out.insert(out.end(), records.size(), {0, entry.length, entry.checksum});
    return OkStatus();
  }
  const size_t before = out.size();
  return WithTable(file, [&](const Table& table) {
    out.resize(before);
    return AppendFrom(table, file, first, records, out);
  });
}

StatusOr<std::vector<uint64_t>> IndexFiles::Notes(int64_t file) {
  std::vector<uint64_t> notes;
  FL_RETURN_IF_ERROR(WithTable(file, [&](const Table& table) -> Status {
    FL_ASSIGN_OR_RETURN(const auto input, InputOf(table));
    FL_ASSIGN_OR_RETURN(notes, ReadNotes(*input, table.index->summary));
    return OkStatus();
  }));
  return notes;
}

StatusOr<FileSample> IndexFiles::StoredRange(int64_t file, uint64_t begin, uint64_t end) {
  constexpr uint64_t kSlack = 16;  // A decoder likes to see a little past what it needs.
  FileSample range{};
  FL_RETURN_IF_ERROR(WithTable(file, [&](const Table& table) -> Status {
    FL_ASSIGN_OR_RETURN(const PointRef* first, LastPointUpTo(table, begin));
    const std::vector<PointRef>& points = table.directory.points;
    const auto last =
        std::ranges::lower_bound(points, std::max(end, begin + 1), {}, &PointRef::offset);
    const uint64_t size = table.index->summary.size;
    range.offset = first->bit / 8;
    range.size =
        (last == points.end() ? size : std::min(size, last->bit / 8 + kSlack)) - range.offset;
    return OkStatus();
  }));
  return range;
}

StatusOr<uint64_t> IndexFiles::OffsetOfPoint(int64_t file, uint64_t offset) {
  FL_RETURN_IF_ERROR(WithTable(file, [&](const Table& table) -> Status {
    FL_ASSIGN_OR_RETURN(const PointRef* point, LastPointUpTo(table, offset));
    offset = point->offset;
    return OkStatus();
  }));
  return offset;
}

StatusOr<RestartPoint> IndexFiles::PointAt(int64_t file, uint64_t offset) {
  RestartPoint point;
  FL_RETURN_IF_ERROR(WithTable(file, [&](const Table& table) -> Status {
    FL_ASSIGN_OR_RETURN(const PointRef* stored, LastPointUpTo(table, offset));
    FL_ASSIGN_OR_RETURN(const auto input, InputOf(table));
    point = {stored->offset, stored->bit};
    FL_ASSIGN_OR_RETURN(point.window, ReadWindow(*input, *stored));
    const bool fits = table.index->summary.access == indexing::Access::kCopy
                          ? offset - point.offset < point.window.size()
                          : point.window.size() <= RestartPoint::kWindowBytes;
    return fits ? OkStatus() : errors::Internal("a window has the wrong size");
  }));
  return point;
}

}  // namespace feedline::loaders
