#include "feedline/loaders/record_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "feedline/base/interruption.h"
#include "feedline/base/out_of_memory.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/io/storage/fetcher.h"
#include "feedline/loaders/fetch/record_fetch.h"
#include "feedline/loaders/order/index_files.h"

namespace feedline {

// A record that has a number, but that the index has left out.
struct LeftOutRecord {
  int64_t number;
  Status cause;
};

namespace {

using loaders::FetchedRecords;
using loaders::Index;
using loaders::IndexPtr;

// Fails unless each damaged range is one frame, for only then are the later numbers certain.
StatusOr<std::vector<LeftOutRecord>> FindBadRecords(const Index& index) {
  const LoaderOptions& options = index.stored().options();
  std::vector<LeftOutRecord> bad;
  for (int64_t file = 0; file < std::ssize(options.files); ++file) {
    const loaders::indexing::Summary& summary = index.stored().summary(file);
    for (const auto& listed : summary.damage) {
      const Status cause = ToDamage(listed, options.files[file]).cause;
      if (index.files()[file].compressed || summary.skipped > summary.damage.size()) return cause;
      FL_ASSIGN_OR_RETURN(const auto input, options.file_system->Open(options.files[file]));
      std::array<char, tfrecord::kHeaderBytes> header{};
      FL_ASSIGN_OR_RETURN(const size_t count, ReadFully(*input, listed.begin, header));
      const uint64_t frame = listed.end - listed.begin;
      if (listed.end < listed.begin + tfrecord::kFramingBytes ||
          tfrecord::ParseHeader({header.data(), count}) != frame - tfrecord::kFramingBytes) {
        return cause;
      }
      const auto row = static_cast<int64_t>(std::min(listed.row, summary.records));
      bad.push_back({index.files()[file].first + row + std::ssize(bad), cause});
    }
  }
  return bad;
}

}  // namespace

// What one process reads with.
class RecordReading {
 public:
  explicit RecordReading(IndexPtr index) : index_(std::move(index)), fetcher_(index_) {}

  const Index& index() const { return *index_; }
  bool is_inherited() const { return process_ != getpid(); }

  StatusOr<FetchedRecords> Fetch(std::vector<int64_t> records) const {
    StatusOr<FetchedRecords> fetched = fetcher_.Request(std::move(records))->Get();
    if (!absl::IsFailedPrecondition(fetched.status())) return fetched;
    return errors::DataLoss(fetched.status().message());
  }

  // One record costs about as much as many where a file is compressed or remote. So when they are
  // asked for in order, those that follow are read too.
  StatusOr<std::string> Read(int64_t record) {
    constexpr int64_t kBytesAhead = 2 << 20;
    constexpr int64_t kMostAhead = 16384;
    const loaders::IndexedFile& file = index_->files()[index_->FileOf(record)];
    if (file.compressed || file.remote) {
      std::unique_lock lock(mutex_);
      const bool in_order = std::exchange(last_, record) == record - 1;
      if (record >= first_ahead_ && record - first_ahead_ < std::ssize(ahead_.values)) {
        return std::string(ahead_.values[record - first_ahead_]);
      }
      lock.unlock();
      if (in_order) {
        const int64_t each = static_cast<int64_t>(file.bytes) / file.records + 1;
        std::vector<int64_t> run(
            std::min({kBytesAhead / each + 1, kMostAhead, file.first + file.records - record}));
        std::iota(run.begin(), run.end(), record);
        StatusOr<FetchedRecords> fetched = Fetch(std::move(run));
        if (IsTransient(fetched.status())) return fetched.status();
        if (fetched.ok()) {
          lock.lock();
          ahead_ = *std::move(fetched);
          first_ahead_ = record;
          return std::string(ahead_.values[0]);
        }
      }
    }
    FL_ASSIGN_OR_RETURN(const FetchedRecords fetched, Fetch({record}));
    return std::string(fetched.values[0]);
  }

 private:
  const pid_t process_ = getpid();
  const IndexPtr index_;
  const loaders::RecordFetcher fetcher_;
  std::mutex mutex_;
  int64_t last_ = -2;
  int64_t first_ahead_ = 0;
  FetchedRecords ahead_;
};

class RecordFile::State {
 public:
  State(std::shared_ptr<FileSystem> files, const IndexPtr& index, std::vector<LeftOutRecord> bad)
      : files_(std::move(files)),
        paths_(index->stored().options().files),
        size_(index->records() + std::ssize(bad)),
        bad_(std::move(bad)),
        reading_(new RecordReading(index)) {}

  // A parent's threads may have held its locks, so a child neither uses nor destroys what it has
  // inherited.
  ~State() {
    if (!reading_.load()->is_inherited()) delete reading_;
  }

  RecordReading& reading() {
    RecordReading* now = reading_;
    if (!now->is_inherited()) return *now;
    const LoaderOptions& options = now->index().stored().options();
    auto own =
        std::make_unique<RecordReading>(now->index().With(Fetcher(files_, {.warn = options.warn})));
    return reading_.compare_exchange_strong(now, own.get()) ? *own.release() : *now;
  }

  const std::vector<std::string>& paths() const { return paths_; }
  int64_t size() const { return size_; }

  // Its number in the index.
  StatusOr<int64_t> Find(int64_t number) const {
    if (number < 0 || number >= size_) {
      return errors::OutOfRange(
          paths_.size() == 1 ? Cat(Quote(paths_[0]), " has ") : "the files have ", size_,
          " records, and no record ", number);
    }
    const auto next = std::ranges::lower_bound(bad_, number, {}, &LeftOutRecord::number);
    if (next != bad_.end() && next->number == number) return next->cause;
    return number - (next - bad_.begin());
  }

 private:
  const std::shared_ptr<FileSystem> files_;
  const std::vector<std::string> paths_;
  const int64_t size_;
  const std::vector<LeftOutRecord> bad_;
  std::atomic<RecordReading*> reading_;
};

RecordFile::RecordFile(std::unique_ptr<State> state) : state_(std::move(state)) {}
RecordFile::RecordFile(RecordFile&& other) noexcept = default;
RecordFile& RecordFile::operator=(RecordFile&& other) noexcept = default;
RecordFile::~RecordFile() = default;

StatusOr<RecordFile> RecordFile::Open(LoaderOptions options) {
  return CatchOutOfMemory([&]() -> StatusOr<RecordFile> {
    std::shared_ptr<FileSystem> files =
        options.file_system ? options.file_system : DefaultFileSystem();
    FL_ASSIGN_OR_RETURN(options, loaders::Resolve(std::move(options)));
    const bool raises = options.on_damage == OnDamage::kRaise;
    if (raises) {
      options.on_damage = OnDamage::kSkip;
      options.max_skipped = -1;
    }
    FL_ASSIGN_OR_RETURN(const IndexPtr index,
                        Index::Open(options, {.records = TfRecordFormat()},
                                    {.hold_pipes = true, .warn_of_damage = !raises}));
    std::vector<LeftOutRecord> bad;
    if (raises) {
      FL_ASSIGN_OR_RETURN(bad, FindBadRecords(*index));
    }
    return RecordFile(std::make_unique<State>(std::move(files), index, std::move(bad)));
  });
}

StatusOr<RecordFile> RecordFile::Open(FileSystem& files, const std::string& path) {
  return Open({.files = {path}, .file_system = std::shared_ptr<FileSystem>(Owner(), &files)});
}

int64_t RecordFile::size() const { return state_->size(); }

const std::vector<std::string>& RecordFile::files() const { return state_->paths(); }

StatusOr<std::string> RecordFile::Read(int64_t index) const {
  FL_ASSIGN_OR_RETURN(const int64_t record, state_->Find(index));
  return CatchOutOfMemory([&] { return state_->reading().Read(record); });
}

StatusOr<RecordBatch> RecordFile::ReadMany(std::span<const int64_t> indexes) const {
  return CatchOutOfMemory([&]() -> StatusOr<RecordBatch> {
    std::vector<size_t> rows(indexes.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, [&](size_t row) { return indexes[row]; });
    std::vector<int64_t> records;
    for (const size_t row : rows) {
      FL_ASSIGN_OR_RETURN(records.emplace_back(), state_->Find(indexes[row]));
    }
    FL_ASSIGN_OR_RETURN(FetchedRecords fetched, state_->reading().Fetch(std::move(records)));
    RecordBatch batch{.owners = std::move(fetched.owners)};
    batch.values.resize(rows.size());
    batch.offsets.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      batch.values[rows[i]] = fetched.values[i];
      batch.offsets[rows[i]] = fetched.origins[i].offset;
    }
    return batch;
  });
}

}  // namespace feedline
