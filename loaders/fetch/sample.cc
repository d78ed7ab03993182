#include "feedline/loaders/fetch/sample.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>

#include "feedline/base/cores.h"
#include "feedline/base/for_each.h"
#include "feedline/base/interruption.h"
#include "feedline/base/out_of_memory.h"
#include "feedline/base/worker_pool.h"
#include "feedline/io/storage/url.h"

namespace feedline::loaders {
namespace {

// How far the look goes on one kind of storage.
struct Effort {
  int64_t bytes;         // All of the data is read up to this size,
  int64_t files;         // and up to this many files.
  int64_t spread_files;  // Beyond that, so many files are read in part,
  int64_t places;        // at about this many places, and at both ends of each.
};
constexpr Effort kOnDisk{384 << 20, 65536, 256, 128};
constexpr Effort kInStore{48 << 20, 256, 16, 16};

constexpr size_t kBatchRecords = 4096;

struct SizedFile {
  int64_t file;
  uint64_t size;
};

// The records that start within `bytes` of the first one from `begin` on. A file that cannot be
// split is read by the stretch that begins at 0, for `bytes_if_unsplit` once inflated.
struct Stretch {
  int64_t file;
  uint64_t begin;
  uint64_t bytes;
  uint64_t bytes_if_unsplit;
};

uint64_t ShareOf(uint64_t amount, uint64_t part, uint64_t whole) {
  return static_cast<uint64_t>(static_cast<long double>(amount) * part /
                               std::max<uint64_t>(whole, 1));
}

uint64_t TotalSize(std::span<const SizedFile> files) {
  uint64_t total = 0;
  for (const SizedFile& file : files) total += file.size;
  return total;
}

std::vector<Stretch> AllOf(std::span<const SizedFile> files, uint64_t bytes) {
  const uint64_t total = TotalSize(files);
  std::vector<Stretch> stretches;
  for (const auto& [file, size] : files) {
    const uint64_t inflated = std::max(ShareOf(bytes, size, total), bytes / files.size());
    stretches.push_back({file, 0, UINT64_MAX, inflated});
  }
  return stretches;
}

std::vector<Stretch> PartsOf(std::span<const SizedFile> files, uint64_t bytes, uint64_t places) {
  const uint64_t total = TotalSize(files);
  const auto places_in = [&](const SizedFile& file) {
    return std::max<uint64_t>(2, ShareOf(places, file.size, total));
  };
  uint64_t all_places = 0;
  for (const SizedFile& file : files) all_places += places_in(file);
  const uint64_t span = bytes / all_places + 1;
  std::vector<Stretch> stretches;
  for (const SizedFile& file : files) {
    const uint64_t count = places_in(file);
    if (file.size <= count * span) {
      stretches.push_back({file.file, 0, UINT64_MAX, count * span});
      continue;
    }
    for (uint64_t place = 0; place < count; ++place) {
      stretches.push_back(
          {file.file, ShareOf(file.size - span, place, count - 1), span, count * span});
    }
  }
  return stretches;
}

// One call of SampleRecords.
class Look {
 public:
  Look(const LoaderOptions& options, const Sampler& sampler)
      : options_(options),
        sampler_(sampler),
        in_store_(std::ranges::any_of(options.files, IsRemote)),
        effort_(in_store_ ? kInStore : kOnDisk),
        bytes_(sampler.bytes.value_or(effort_.bytes)),
        // Those that read a store mostly wait.
        threads_(in_store_ ? kMostSamplingThreads / 2
                           : std::min(ThreadsFor(options.threads), kMostSamplingThreads)) {}

  StatusOr<Coverage> Run() {
    if (sampler_.has_enough) {
      FL_RETURN_IF_ERROR(SizeOf(0).status());
      Read({{0, 0, kPeekBytes, kPeekBytes}});
    }
    if (!stopped_) {
      cut_short_ = false;
      FL_ASSIGN_OR_RETURN(const std::vector<Stretch> stretches, Plan());
      Read(stretches);
    }
    // Where the chosen files are all empty, the others get their turn.
    for (int64_t file = 0; cut_short_ && !any_good_ && !stopped_ && !bad_origin_ && fault_.ok() &&
                           file < std::ssize(options_.files);
         ++file) {
      FL_RETURN_IF_ERROR(SizeOf(file).status());
      Read({{file, 0, kPeekBytes, kPeekBytes}});
    }
    FL_RETURN_IF_ERROR(failure_);
    if (!any_good_ && bad_origin_ && bad_origin_->file <= fault_file_) {
      return sampler_.explain(bad_record_, *bad_origin_);
    }
    if (!any_good_) FL_RETURN_IF_ERROR(fault_);
    return cut_short_ || stopped_ ? Coverage::kPart : Coverage::kAll;
  }

 private:
  static constexpr uint64_t kPeekBytes = 64 << 10;

  // A stretch that is being read. One thread at a time takes a batch from it.
  struct Reading {
    explicit Reading(const Stretch& planned, Hint started = nullptr)
        : stretch(planned), hint(std::move(started)) {}

    const Stretch stretch;
    const Hint hint;
    std::mutex mutex;
    CursorPtr cursor;
    std::optional<uint64_t> first_offset;
    std::atomic<bool> done = false;
  };

  StatusOr<uint64_t> SizeOf(int64_t file) const {
    const std::string& path = options_.files[file];
    FL_ASSIGN_OR_RETURN(const FileInfo info, options_.file_system->Stat(path));
    if (info.kind != FileInfo::Kind::kStream) return info.size;
    return errors::FailedPrecondition(Quote(path), " is a pipe, which cannot be read once to ",
                                      "infer the features and again for the data");
  }

  StatusOr<std::vector<SizedFile>> SizesOf(const std::vector<int64_t>& files) const {
    std::vector<SizedFile> sized;
    for (const int64_t file : files) {
      FL_ASSIGN_OR_RETURN(const uint64_t size, SizeOf(file));
      sized.push_back({file, size});
    }
    return sized;
  }

  StatusOr<std::vector<Stretch>> Plan() {
    const int64_t count = std::ssize(options_.files);
    FL_ASSIGN_OR_RETURN(
        const std::vector<SizedFile> files,
        SizesOf(SpreadOver(count, count <= effort_.files ? count : effort_.spread_files)));
    if (std::ssize(files) == count && TotalSize(files) <= bytes_) return AllOf(files, bytes_);

    cut_short_ = true;
    // Each place costs a few records, however long they are.
    const uint64_t bytes = bytes_ / 3;
    const auto affordable =
        std::max<int64_t>(2, static_cast<int64_t>(bytes / (4 * FirstRecordBytes() + 1)));
    std::vector<SizedFile> chosen;
    for (const int64_t i :
         SpreadOver(std::ssize(files), std::min(effort_.spread_files, affordable))) {
      chosen.push_back(files[i]);
    }
    return PartsOf(chosen, bytes, std::min(effort_.places, affordable));
  }

  uint64_t FirstRecordBytes() {
    Reading first({0, 0, 1, 1});
    RecordBatch batch;
    Take(first, batch);
    return batch.size() == 0 ? 0 : batch.values[0].size();
  }

  // The one place that goes from file to file. Each thread begins the next stretch while there is
  // one, and then helps with those that are left.
  void Read(const std::vector<Stretch>& stretches) {
    std::vector<Hint> hints;
    for (const Stretch& stretch : stretches) {
      hints.push_back(options_.file_system->Expect(options_.files[stretch.file], Wanted::kOpening));
    }
    size_t next = 0;
    std::vector<std::shared_ptr<Reading>> open;
    const auto claim = [&](int thread) -> std::shared_ptr<Reading> {
      const std::lock_guard lock(mutex_);
      std::erase_if(open, [](const auto& reading) { return reading->done.load(); });
      if (stopped_) return nullptr;
      if (next < stretches.size()) {
        open.push_back(std::make_shared<Reading>(stretches[next], std::move(hints[next])));
        ++next;
        return open.back();
      }
      return open.empty() ? nullptr : open[thread % open.size()];
    };
    const auto work = [&](int thread, absl::FunctionRef<void()> before_each_batch) {
      const Status status = CatchOutOfMemory([&] {
        RecordBatch batch;
        while (const std::shared_ptr<Reading> reading = claim(thread)) {
          while (!reading->done && !stopped_) {
            before_each_batch();
            const int64_t first_index = Take(*reading, batch);
            Show(thread, reading->stretch.file, first_index, batch);
          }
        }
        return OkStatus();
      });
      if (!status.ok()) Fail(status);
    };
    WorkerPool helpers(threads_);
    if (in_store_) {
      // This thread only waits, so that it can end the others' waits.
      const auto job = [&](size_t thread) {
        work(static_cast<int>(thread), [] {});
        return OkStatus();
      };
      const Status status = ForEach(helpers, threads_, job);
      if (!status.ok()) Fail(status);
      return;
    }
    // A little data is not worth a thread, and where none can be started this one does it all.
    constexpr int kBatchesAlone = 8;
    int alone = kBatchesAlone;
    work(0, [&] {
      if (const Status status = ScopedInterruption::Check(); !status.ok()) Fail(status);
      if (alone < 0 || alone-- > 0) return;
      for (int thread = 1; thread < threads_; ++thread) {
        helpers.Post([&work, thread] { work(thread, [] {}); }, threads_ - 1).IgnoreError();
      }
    });
  }

  // Replaces `batch` with the next records of a stretch, and returns the number of the first.
  int64_t Take(Reading& reading, RecordBatch& batch) {
    batch.Clear();
    const std::lock_guard lock(reading.mutex);
    if (reading.done) return 0;
    const StatusOr<int64_t> first_index = TakeLocked(reading, batch);
    if (!first_index.ok()) NoteFault(reading.stretch.file, first_index.status());
    if (batch.size() == 0) reading.done = true;
    if (reading.done) reading.cursor.reset();
    return first_index.value_or(0);
  }

  StatusOr<int64_t> TakeLocked(Reading& reading, RecordBatch& batch) {
    const Stretch& stretch = reading.stretch;
    if (reading.cursor == nullptr) {
      // The way to a proven frame leads through all that lies before it. So a stretch begins inside
      // a record, and the next frame is searched for as it is after damage.
      const auto skip = [this, stretch](const Damage& damage) {
        const bool is_lead_in = stretch.begin > 0 && damage.begin == stretch.begin;
        if (options_.on_damage == OnDamage::kRaise && !is_lead_in) {
          NoteFault(stretch.file, damage.cause);
        }
        return OkStatus();
      };
      FL_ASSIGN_OR_RETURN(
          reading.cursor,
          sampler_.open(*options_.file_system, options_.files[stretch.file],
                        {.compression = options_.compression,
                         .buffer_bytes = stretch.bytes <= kPeekBytes ? kPeekBytes : 0,
                         .on_damage = skip,
                         .range = {.begin = stretch.begin, .exact = true}}));
    }
    FL_ASSIGN_OR_RETURN(const int64_t count, reading.cursor->Next(kBatchRecords, batch));
    if (count == 0) return 0;
    const int64_t first_index = reading.cursor->position().index - count;
    if (!reading.first_offset) reading.first_offset = batch.offsets[0];
    const uint64_t bytes = reading.cursor->splittable() ? stretch.bytes : stretch.bytes_if_unsplit;
    while (batch.size() > 0 && batch.offsets.back() - *reading.first_offset > bytes) {
      batch.values.pop_back();
      batch.offsets.pop_back();
    }
    if (std::ssize(batch) < count) reading.done = cut_short_ = true;
    return first_index;
  }

  void Show(int thread, int64_t file, int64_t first_index, const RecordBatch& batch) {
    bool any_good = false;
    bool any_bad = false;
    for (int64_t row = 0; row < std::ssize(batch); ++row) {
      const Origin origin{file, first_index + row, static_cast<int64_t>(batch.offsets[row])};
      if (sampler_.add(thread, batch.values[row], origin)) {
        any_good = true;
      } else if (!std::exchange(any_bad, true)) {
        NoteBad(batch.values[row], origin);
      }
    }
    if (any_good) any_good_ = true;
    if (any_good && sampler_.has_enough && sampler_.has_enough(thread)) stopped_ = true;
  }

  void NoteBad(std::string_view record, const Origin& origin) {
    const std::lock_guard lock(mutex_);
    if (bad_origin_ &&
        std::tie(bad_origin_->file, bad_origin_->offset) <= std::tie(origin.file, origin.offset)) {
      return;
    }
    bad_origin_ = origin;
    bad_record_ = record;
  }

  void NoteFault(int64_t file, const Status& fault) {
    // Other shards may be luckier, and would then infer from more.
    if (IsTransient(fault) || absl::IsAborted(fault) || IsOutOfMemory(fault)) return Fail(fault);
    const std::lock_guard lock(mutex_);
    if (file >= fault_file_) return;
    fault_file_ = file;
    fault_ = fault;
  }

  void Fail(const Status& status) {
    const std::lock_guard lock(mutex_);
    failure_.Update(status);
    stopped_ = true;
  }

  const LoaderOptions& options_;
  const Sampler& sampler_;
  const bool in_store_;
  const Effort effort_;
  const uint64_t bytes_;
  const int threads_;

  std::atomic<bool> any_good_ = false;
  std::atomic<bool> cut_short_ = false;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;
  Status failure_;
  // The first fault of a file and the first bad record, in the order of the files.
  int64_t fault_file_ = INT64_MAX;
  Status fault_;
  std::optional<Origin> bad_origin_;
  std::string bad_record_;
};

}  // namespace

StatusOr<Coverage> SampleRecords(const LoaderOptions& options, const Sampler& sampler) {
  if (sampler.bytes.value_or(1) < 1) {
    return errors::InvalidArgument("infer_bytes must be at least 1, found ", *sampler.bytes);
  }
  return CatchOutOfMemory([&] { return Look(options, sampler).Run(); });
}

std::vector<int64_t> SpreadOver(int64_t count, int64_t most) {
  std::vector<int64_t> numbers(std::min(count, most));
  const int64_t last = std::ssize(numbers) - 1;
  for (int64_t i = 1; i <= last; ++i) numbers[i] = i * (count - 1) / last;
  return numbers;
}

}  // namespace feedline::loaders
