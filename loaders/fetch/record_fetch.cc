#include "feedline/loaders/fetch/record_fetch.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "feedline/base/crc32c.h"
#include "feedline/base/interruption.h"
#include "feedline/base/out_of_memory.h"
#include "feedline/io/storage/fetcher.h"
#include "feedline/loaders/fetch/indexed_bytes.h"

namespace feedline::loaders {
namespace {

using indexing::Access;
using indexing::Entry;

// Reading over a gap of this size costs about as much as another read, or another request.
constexpr uint64_t kReadGap = 2 << 10;
constexpr uint64_t kInflatedGap = 32 << 10;
constexpr uint64_t kRequestGap = 64 << 10;
constexpr uint64_t kLargestJoin = 1 << 20;

void Join(FileSample next, uint64_t gap, std::vector<FileSample>& ranges) {
  if (ranges.empty() || next.offset > ranges.back().offset + ranges.back().size + gap) {
    return ranges.push_back(next);
  }
  ranges.back().size = std::max(ranges.back().size, next.offset + next.size - ranges.back().offset);
}

}  // namespace

// Entries that are read at once.
struct FileExtent {
  // It is read straight into the result. From a sparse one, the entries are copied there.
  bool dense() const { return 2 * wanted >= size; }
  uint64_t kept() const { return dense() ? size : wanted; }

  uint64_t offset;
  uint64_t size;
  uint64_t wanted;
  size_t end;  // Of its entries in FetchPlan::order. They start where those of the one before end.
};

// What is wanted of one file.
struct FilePart {
  int64_t file;
  size_t end;  // Of its extents.
  std::vector<FileSample> stored;
  std::unique_ptr<InputFile> remote;
};

struct FetchPlan {
  std::vector<Entry> entries;  // For each row, its value's and then its key's.
  std::vector<size_t> order;   // Of the entries, by file and offset.
  std::vector<FileExtent> extents;
  std::vector<FilePart> parts;
  std::vector<Origin> origins;
  uint64_t bytes = 0;
};

class RecordFetcher::Shared {
 public:
  explicit Shared(IndexPtr index) : index_(std::move(index)), stored_(index_->stored()) {}

  const Index& index() const { return *index_; }

  StatusOr<FetchPlan> MakePlan(std::span<const int64_t> records) {
    FL_RETURN_IF_ERROR(index_->CheckNumbers(records));
    FetchPlan plan;
    plan.entries.reserve(records.size());
    plan.order.reserve(records.size());
    plan.origins.reserve(records.size());
    for (size_t count = 0; !records.empty(); records = records.subspan(count)) {
      const int64_t file = index_->FileOf(records[0]);
      count = index_->CountInFile(file, records);
      FL_RETURN_IF_ERROR(AddPart(file, records.first(count), plan));
    }
    return plan;
  }

  StatusOr<FetchedRecords> Read(FetchPlan& plan) {
    FL_ASSIGN_OR_RETURN(const BufferPtr buffer, Buffer::Allocate(plan.bytes));
    std::vector<std::string_view> views(plan.entries.size());
    Reading reading{plan, views, buffer->data()};
    for (const FilePart& part : plan.parts) {
      FL_RETURN_IF_ERROR(ScopedInterruption::Check());
      const Status status = ReadPart(part, reading);
      if (!absl::IsDataLoss(status)) {
        FL_RETURN_IF_ERROR(status);
        continue;
      }
      FL_RETURN_IF_ERROR(stored_.ExplainMismatch(part.file));
      return WithContext(status, Quote(PathOf(part.file)));
    }
    FetchedRecords records{
        .origins = std::move(plan.origins), .owners = {buffer}, .bytes = plan.bytes};
    if (!stored_.format().records.has_keys()) {
      records.values = std::move(views);
      return records;
    }
    for (size_t i = 0; i < views.size(); ++i)
      (i % 2 == 0 ? records.values : records.keys).push_back(views[i]);
    return records;
  }

 private:
  // How far the reading of a plan has come.
  struct Reading {
    const FetchPlan& plan;
    std::vector<std::string_view>& views;
    char* out;
    size_t extent = 0;
    size_t entry = 0;
    BufferPtr sparse;
  };

  const std::string& PathOf(int64_t file) const { return stored_.options().files[file]; }

  Status AddPart(int64_t file, std::span<const int64_t> records, FetchPlan& plan) {
    const indexing::Summary& summary = stored_.summary(file);
    const IndexedFile& own = index_->files()[file];
    const size_t first_entry = plan.entries.size();
    FL_RETURN_IF_ERROR(stored_.AppendEntries(file, own.first, records, plan.entries));
    const auto longest = static_cast<uint64_t>(GetLimit(Limit::kRecordBytes));
    for (size_t i = 0; i < records.size(); ++i) {
      const Entry& value = plan.entries[first_entry + i * summary.entries_a_row];
      const Origin& origin = plan.origins.emplace_back(
          Origin{file, static_cast<int64_t>(summary.first_number) + records[i] - own.first,
                 static_cast<int64_t>(value.offset - summary.lead)});
      const uint64_t length = std::max(value.length, (&value)[summary.entries_a_row - 1].length);
      if (length <= longest) continue;
      return CheckLimit(Limit::kRecordBytes, length,
                        DescribeRecord(PathOf(file), origin.index, origin.offset));
    }
    for (size_t i = first_entry; i < plan.entries.size(); ++i) plan.order.push_back(i);
    const std::span order = std::span(plan.order).subspan(first_entry);
    const auto offset_of = [&](size_t i) { return plan.entries[i].offset; };
    if (!std::ranges::is_sorted(order, {}, offset_of)) std::ranges::sort(order, {}, offset_of);

    const size_t first_extent = plan.extents.size();
    // Parts are small, and what lies between them is wanted by other batches.
    const uint64_t request_gap = stored_.format().cut ? kReadGap : kRequestGap;
    AddExtents(first_entry, summary.access == Access::kPlain ? kReadGap : kInflatedGap, plan);
    FilePart& part = plan.parts.emplace_back(FilePart{file, plan.extents.size()});
    for (const FileExtent& extent : std::span(plan.extents).subspan(first_extent)) {
      plan.bytes = std::min(plan.bytes + extent.kept(), uint64_t{1} << 60);
      if (summary.access == Access::kRestartPoints) {
        FL_ASSIGN_OR_RETURN(const FileSample range,
                            stored_.StoredRange(file, extent.offset, extent.offset + extent.size));
        Join(range, 0, part.stored);
      } else if (own.remote && summary.access == Access::kPlain) {
        Join({extent.offset, extent.size}, request_gap, part.stored);
      }
    }
    if (own.remote && summary.access != Access::kCopy) {
      FL_ASSIGN_OR_RETURN(const auto object, objects_.Get(file, [&] {
        return StatusOr<std::shared_ptr<RangedObject>>(
            OpenRanged(*stored_.options().file_system, PathOf(file)));
      }));
      if (object != nullptr) part.remote = object->Fetch(part.stored);
    }
    return OkStatus();
  }

  static void AddExtents(size_t first, uint64_t gap, FetchPlan& plan) {
    for (size_t i = first; i < plan.order.size(); ++i) {
      const Entry& entry = plan.entries[plan.order[i]];
      FileExtent* const last = i > first ? &plan.extents.back() : nullptr;
      const uint64_t size =
          last ? std::max(last->size, entry.offset + entry.length - last->offset) : 0;
      if (last != nullptr && entry.offset <= last->offset + last->size + gap &&
          size <= std::max(last->size, kLargestJoin)) {
        *last = {last->offset, size, last->wanted + entry.length, i + 1};
      } else {
        plan.extents.push_back({entry.offset, entry.length, entry.length, i + 1});
      }
    }
  }

  Status ReadPart(const FilePart& part, Reading& reading) {
    const indexing::Summary& summary = stored_.summary(part.file);
    std::shared_ptr<InputFile> local;
    if (part.remote == nullptr && summary.access != Access::kCopy) {
      FL_ASSIGN_OR_RETURN(
          local, files_.Get(part.file, [&]() -> StatusOr<std::shared_ptr<InputFile>> {
            FL_ASSIGN_OR_RETURN(auto file, stored_.options().file_system->Open(PathOf(part.file)));
            if (file->size() != summary.size) return stored_.Changed(part.file);
            return file;
          }));
    }
    IndexedBytes bytes(stored_, part.file, local ? local.get() : part.remote.get(), part.stored);
    for (; reading.extent < part.end; ++reading.extent) {
      FL_RETURN_IF_ERROR(ReadExtent(bytes, reading));
    }
    if (part.remote != nullptr && part.remote->size().value_or(summary.size) != summary.size) {
      return stored_.Changed(part.file);
    }
    return OkStatus();
  }

  static Status ReadExtent(IndexedBytes& bytes, Reading& reading) {
    const FetchPlan& plan = reading.plan;
    const FileExtent& extent = plan.extents[reading.extent];
    if (!extent.dense() && reading.sparse == nullptr) {
      FL_ASSIGN_OR_RETURN(reading.sparse, Buffer::Allocate(kLargestJoin));
    }
    char* const start = extent.dense() ? reading.out : reading.sparse->data();
    FL_RETURN_IF_ERROR(bytes.Read(extent.offset, {start, extent.size}));
    if (extent.dense()) reading.out += extent.size;
    for (; reading.entry < extent.end; ++reading.entry) {
      const Entry& entry = plan.entries[plan.order[reading.entry]];
      std::string_view value(start + (entry.offset - extent.offset), entry.length);
      if (Crc32c(value) != entry.checksum) {
        return errors::DataLoss("the checksum of the ", entry.length, " bytes at offset ",
                                entry.offset, " is wrong");
      }
      if (!extent.dense()) {
        value = {reading.out, value.copy(reading.out, value.size())};
        reading.out += value.size();
      }
      reading.views[plan.order[reading.entry]] = value;
    }
    return OkStatus();
  }

  const IndexPtr index_;
  IndexFiles& stored_;
  OpenFiles<InputFile> files_;
  OpenFiles<RangedObject> objects_;
};

class RecordFetcher::Pending final : public PendingRecords {
 public:
  Pending(std::shared_ptr<Shared> shared, std::vector<int64_t> records)
      : shared_(std::move(shared)), records_(std::move(records)) {
    if (!shared_->index().any_remote()) return;
    if (StatusOr<FetchPlan> plan = shared_->MakePlan(records_); plan.ok()) plan_ = *std::move(plan);
  }

  StatusOr<FetchedRecords> Get() override {
    return CatchOutOfMemory([&]() -> StatusOr<FetchedRecords> {
      if (!plan_) {
        FL_ASSIGN_OR_RETURN(plan_, shared_->MakePlan(records_));
      }
      StatusOr<FetchedRecords> records = shared_->Read(*plan_);
      if (!IsInterruption(records.status())) plan_.reset();
      return records;
    });
  }

 private:
  const std::shared_ptr<Shared> shared_;
  const std::vector<int64_t> records_;
  std::optional<FetchPlan> plan_;
};

namespace {

// Files that are a record each go through their cursors.
class PendingFiles final : public PendingRecords {
 public:
  PendingFiles(IndexPtr index, std::vector<int64_t> records)
      : index_(std::move(index)), stored_(index_->stored()), records_(std::move(records)) {
    if (!index_->any_remote() || !index_->CheckNumbers(records_).ok()) return;
    for (size_t i = 0; i < records_.size(); ++i) {
      const std::string& path = stored_.options().files[index_->FileOf(records_[i])];
      hints_.push_back(Repeats(i) ? nullptr
                                  : stored_.options().file_system->Expect(path, Wanted::kContents));
    }
  }

  StatusOr<FetchedRecords> Get() override {
    FL_RETURN_IF_ERROR(index_->CheckNumbers(records_));
    while (fetched_.values.size() < records_.size()) {
      FL_RETURN_IF_ERROR(ScopedInterruption::Check());
      FL_RETURN_IF_ERROR(CatchOutOfMemory([&] { return ReadNext(); }));
    }
    return std::exchange(fetched_, {});
  }

 private:
  bool Repeats(size_t i) const { return i > 0 && records_[i] == records_[i - 1]; }

  Status ReadNext() {
    const size_t row = fetched_.values.size();
    const int64_t file = index_->FileOf(records_[row]);
    std::string_view value = Repeats(row) ? fetched_.values.back() : "";
    if (!Repeats(row)) {
      const LoaderOptions& options = stored_.options();
      FL_ASSIGN_OR_RETURN(const CursorPtr cursor,
                          stored_.format().records.open(*options.file_system, options.files[file],
                                                        {.compression = options.compression}));
      RecordBatch batch;
      FL_RETURN_IF_ERROR(cursor->Next(1, batch).status());
      value = batch.values[0];
      const Entry& entry = stored_.found()->whole.entries[file];
      if (value.size() != entry.length || Crc32c(value) != entry.checksum)
        return stored_.Changed(file);
      fetched_.owners.insert(fetched_.owners.end(), batch.owners.begin(), batch.owners.end());
      fetched_.bytes += value.size();
    }
    if (row < hints_.size()) hints_[row] = nullptr;
    fetched_.origins.resize(row);
    fetched_.origins.push_back({file, 0, 0});
    fetched_.values.push_back(value);
    return OkStatus();
  }

  const IndexPtr index_;
  IndexFiles& stored_;
  const std::vector<int64_t> records_;
  std::vector<Hint> hints_;
  FetchedRecords fetched_;
};

}  // namespace

RecordFetcher::RecordFetcher(IndexPtr index)
    : shared_(std::make_shared<Shared>(std::move(index))) {}

RecordFetcher::~RecordFetcher() = default;

std::unique_ptr<PendingRecords> RecordFetcher::Request(std::vector<int64_t> records) const {
  if (shared_->index().stored().format().records.one_record_a_file()) {
    return std::make_unique<PendingFiles>(IndexPtr(shared_, &shared_->index()), std::move(records));
  }
  return std::make_unique<Pending>(shared_, std::move(records));
}

}  // namespace feedline::loaders
