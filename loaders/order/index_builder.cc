#include "feedline/loaders/order/index_builder.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/strings/str_replace.h"
#include "feedline/base/crc32c.h"
#include "feedline/base/for_each.h"
#include "feedline/base/interruption.h"
#include "feedline/formats/intact_start.h"
#include "feedline/io/storage/files_ahead.h"
#include "feedline/io/stream/stream_notes.h"

namespace feedline::loaders::indexing {
namespace {

constexpr uint64_t kRangeBytes = 16 << 20;
constexpr size_t kRecordsAtOnce = 4096;
constexpr size_t kHeldPageBytes = 1 << 20;
constexpr absl::string_view kNameMark("\0", 1);

void AddRecords(const RecordBatch& records, bool frames, Pages& pages) {
  for (size_t i = 0; i < records.size(); ++i) {
    const std::string_view value = records.values[i];
    const Entry entry{records.offsets[i] + (frames ? tfrecord::kHeaderBytes : 0), value.size(),
                      frames ? tfrecord::ChecksumAfter(value) : Crc32c(value)};
    pages.Add({&entry, 1});
  }
}

class RangePages final : public RangeWork {
 public:
  RangePages(IndexWriter& writer, bool frames) : writer_(writer), frames_(frames) {}

  void Add(const RecordBatch& records) override { AddRecords(records, frames_, pages_); }
  Status Accept() override { return writer_.Add(pages_); }

 private:
  IndexWriter& writer_;
  const bool frames_;
  Pages pages_;
};

class Builder {
 public:
  Builder(const Subject& subject, BuildJob& job, std::unique_ptr<OutputFile> out,
          IndexProgress& progress)
      : subject_(subject),
        path_(subject.path(job.file)),
        frames_(OpensFrames(subject.format.records.open)),
        summary_(job.summary),
        progress_(progress),
        out_(std::move(out)),
        writer_(*out_) {}

  // Takes as much as can be read by ranges. Not on a worker.
  Status ReadStart(WorkerPool& workers) {
    const auto on_progress = [&, counted = uint64_t{0}](int64_t) mutable {
      progress_.Count(static_cast<int64_t>(writer_.records() - counted));
      counted = writer_.records();
      FL_RETURN_IF_ERROR(ScopedInterruption::Check());
      return progress_.Show();
    };
    FL_ASSIGN_OR_RETURN(
        start_, FindIntactStart(subject_.files(), path_, subject_.options.compression, kRangeBytes,
                                workers, on_progress, subject_.format.records.open,
                                [&] { return std::make_unique<RangePages>(writer_, frames_); }));
    return OkStatus();
  }

  Status ReadRest() {
    CursorOptions options{
        .compression = subject_.options.compression, .start = start_, .notes = &notes_};
    if (subject_.options.on_damage == OnDamage::kSkip) {
      options.on_damage = std::bind_front(&Builder::List, this);
    }
    FL_ASSIGN_OR_RETURN(const CursorPtr cursor,
                        subject_.format.records.open(subject_.files(), path_, options));
    const FileIdentity identity = cursor->position().file.value_or(FileIdentity());
    Describe(identity);
    for (RecordBatch batch;; batch.Clear()) {
      FL_RETURN_IF_ERROR(ScopedInterruption::Check());
      FL_ASSIGN_OR_RETURN(const size_t count, cursor->Next(kRecordsAtOnce, batch));
      if (count == 0) break;
      if (identity.is_pipe()) {
        FL_RETURN_IF_ERROR(CheckLimit(Limit::kInflatedBytes, cursor->position().offset,
                                      Cat("holding the pipe ", Quote(path_), " in memory")));
      }
      FL_RETURN_IF_ERROR(subject_.format.cut ? AddParts(batch, cursor->position().index)
                                             : Add(batch));
      progress_.Count(static_cast<int64_t>(count));
    }
    if (summary_.access == Access::kRestartPoints) FL_RETURN_IF_ERROR(PassPoints(UINT64_MAX));
    if (summary_.access == Access::kCopy) FL_RETURN_IF_ERROR(EndCopy());
    FL_RETURN_IF_ERROR(writer_.Add(pages_));
    summary_.first_number = std::max<int64_t>(0, cursor->position().index - writer_.records());
    progress_.Count(0, 1);
    return writer_.Finish(summary_);
  }

 private:
  void Describe(const FileIdentity& identity) {
    const bool copied =
        identity.is_pipe() || notes_.transcoded || notes_.compression == Compression::kSnappy;
    const bool plain = notes_.compression == Compression::kNone;
    summary_.format = subject_.FormatKey();
    summary_.size = identity.is_pipe() ? 0 : identity.size;
    summary_.sampled_hash = identity.hash;
    summary_.setting = static_cast<uint8_t>(subject_.options.compression);
    summary_.compression = static_cast<uint8_t>(notes_.compression);
    summary_.access = copied ? Access::kCopy : plain ? Access::kPlain : Access::kRestartPoints;
    summary_.entries_a_row = subject_.format.records.has_keys() ? 2 : 1;
    summary_.lead = frames_ ? tfrecord::kHeaderBytes : 0;
  }

  Status List(const Damage& damage) {
    if (summary_.skipped++ < kMostListedDamage) {
      summary_.damage.push_back(
          {static_cast<uint64_t>(damage.index), damage.begin, damage.end.value_or(0),
           absl::StrReplaceAll(damage.cause.message(), {{Quote(path_), kNameMark}})});
    }
    return OkStatus();
  }

  Status Add(const RecordBatch& records) {
    if (subject_.format.records.has_keys()) {
      AddWithKeys(records);
    } else {
      AddRecords(records, frames_, pages_);
    }
    for (size_t i = 0; summary_.access != Access::kPlain && i < records.size(); ++i) {
      const uint64_t offset = records.offsets[i] + summary_.lead;
      FL_RETURN_IF_ERROR(summary_.access == Access::kCopy ? Copy(offset, records.values[i])
                                                          : PassPoints(offset));
    }
    return EndBatch();
  }

  // `end` is the number of the record after these. The notes of each start with its offset.
  Status AddParts(const RecordBatch& records, int64_t end) {
    for (size_t i = 0; i < records.size(); ++i) {
      const std::string_view value = records.values[i];
      const uint64_t start = records.offsets[i] + summary_.lead;
      StatusOr<RecordParts> cut = subject_.format.cut(value);
      if (!cut.ok()) {
        const auto number = end - static_cast<int64_t>(records.size() - i);
        return WithContext(cut.status(), DescribeRecord(path_, number, records.offsets[i]));
      }
      std::vector<uint64_t> offsets;
      for (const std::string_view part : cut->parts) {
        const Entry entry{start + (part.data() - value.data()), part.size(), Crc32c(part)};
        pages_.Add({&entry, 1});
        if (summary_.access == Access::kRestartPoints) offsets.push_back(entry.offset);
      }
      std::ranges::sort(offsets);
      for (const uint64_t offset : offsets) FL_RETURN_IF_ERROR(PassPoints(offset));
      if (summary_.access == Access::kCopy) FL_RETURN_IF_ERROR(Copy(start, value));
      cut->notes.insert(cut->notes.begin(), records.offsets[i]);
      writer_.AddWhole({start, value.size(), tfrecord::ChecksumAfter(value)}, cut->notes);
    }
    return EndBatch();
  }

  Status EndBatch() {
    if (summary_.access == Access::kCopy) notes_.points.clear();
    if (pages_.held_bytes() < kHeldPageBytes) return OkStatus();
    return writer_.Add(pages_);
  }

  void AddWithKeys(const RecordBatch& records) {
    for (size_t i = 0; i < records.size(); ++i) {
      const std::string_view value = records.values[i];
      const std::string_view key = records.keys[i];
      const Entry row[] = {{notes_.values_and_keys[2 * i], value.size(), Crc32c(value)},
                           {notes_.values_and_keys[2 * i + 1], key.size(), Crc32c(key)}};
      pages_.Add(row);
    }
    notes_.values_and_keys.clear();
  }

  // Writes the points up to a value at `offset`. Only the last of them needs its window.
  Status PassPoints(uint64_t offset) {
    std::deque<RestartPoint>& points = notes_.points;
    for (; !points.empty() && points[0].offset <= offset; points.pop_front()) {
      const bool needed = offset != UINT64_MAX && (points.size() == 1 || points[1].offset > offset);
      FL_RETURN_IF_ERROR(
          writer_.AddPoint(points[0].offset, points[0].bit, needed ? &points[0].window : nullptr));
    }
    return OkStatus();
  }

  // The copy has each value at its offset, and zeros between them. Values may overlap.
  Status Copy(uint64_t offset, std::string_view value) {
    const uint64_t end = offset + value.size();
    for (uint64_t at = copied_ + copy_.size(); at < end; at = copied_ + copy_.size()) {
      const size_t room = kCopyBytes - copy_.size();
      if (at < offset) {
        copy_.append(std::min<uint64_t>(offset - at, room), '\0');
      } else {
        copy_.append(value.substr(at - offset, room));
      }
      if (copy_.size() == kCopyBytes) FL_RETURN_IF_ERROR(EndCopy());
    }
    return OkStatus();
  }

  Status EndCopy() {
    FL_RETURN_IF_ERROR(writer_.AddPoint(copied_, 0, &copy_));
    copied_ += copy_.size();
    copy_.clear();
    return OkStatus();
  }

  const Subject& subject_;
  const std::string& path_;
  const bool frames_;
  Summary& summary_;
  IndexProgress& progress_;
  const std::unique_ptr<OutputFile> out_;
  IndexWriter writer_;
  RecordPosition start_;
  StreamNotes notes_;
  Pages pages_;
  std::string copy_;
  uint64_t copied_ = 0;
};

}  // namespace

std::string Subject::FormatKey() const {
  return OpensFrames(format.records.open) && !format.cut ? "TFRecord"
                                                         : Cat(format.name, ' ', format.settings);
}

Status IndexProgress::Show() {
  if (!line_.Due()) return OkStatus();
  line_.Show(Cat("feedline: indexing file ", std::min(files_done_ + 1, files_), " of ", files_,
                 ", ", Counted(records_, "record"), ", ", line_.TimeAndRate(records_, "record")));
  return OkStatus();
}

Status ForEachFile(WorkerPool& workers, FileSystem& files, std::span<const std::string_view> paths,
                   IndexProgress& progress, absl::FunctionRef<Status(size_t)> read) {
  std::mutex mutex;
  FilesAhead ahead(files);
  int64_t started = 0;
  const auto job = [&](size_t i) {
    {
      // The files that other workers are about to open stay announced.
      const std::lock_guard lock(mutex);
      ahead.MoveTo(paths, std::max<int64_t>(0, started++ - workers.threads()));
    }
    return read(i);
  };
  return ForEach(workers, paths.size(), job, [&] { return progress.Show(); });
}

Status BuildIndexes(const Subject& subject, std::span<BuildJob> jobs) {
  IndexProgress progress(jobs.size());
  std::vector<std::unique_ptr<Builder>> builders(jobs.size());
  const auto start = [&](size_t i) -> Status {
    FL_ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> out, jobs[i].create());
    builders[i] = std::make_unique<Builder>(subject, jobs[i], std::move(out), progress);
    return OkStatus();
  };
  std::vector<std::string_view> paths;
  uint64_t total = 0;
  for (const BuildJob& job : jobs) {
    paths.emplace_back(subject.path(job.file));
    total += job.size;
  }

  // A file is split if it would otherwise keep one core busy after the others have finished.
  WorkerPool workers(subject.options.threads);
  const bool splits = subject.format.records.has_ranges && !subject.format.cut;
  for (size_t i = 0; i < jobs.size() && splits && workers.threads() > 1; ++i) {
    if (jobs[i].size <= std::max(kRangeBytes, total / (2 * workers.threads()))) continue;
    FL_RETURN_IF_ERROR(start(i));
    FL_RETURN_IF_ERROR(builders[i]->ReadStart(workers));
  }

  return ForEachFile(workers, subject.files(), paths, progress, [&](size_t i) {
    if (builders[i] == nullptr) FL_RETURN_IF_ERROR(start(i));
    return std::exchange(builders[i], nullptr)->ReadRest();
  });
}

Damage ToDamage(const ListedDamage& listed, const std::string& path) {
  Damage damage{path, static_cast<int64_t>(listed.row), listed.begin};
  if (listed.end > 0) damage.end = listed.end;
  damage.cause =
      errors::DataLoss(Printable(absl::StrReplaceAll(listed.cause, {{kNameMark, Quote(path)}})));
  return damage;
}

}  // namespace feedline::loaders::indexing
