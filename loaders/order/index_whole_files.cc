#include "feedline/loaders/order/index_whole_files.h"

#include <mutex>

#include "feedline/base/crc32c.h"
#include "feedline/base/fingerprint.h"

namespace feedline::loaders::indexing {
namespace {

// Fits a page's offsets. Zero is that of a file that is not known.
uint64_t Mark(uint64_t name, const DataFile& file) {
  return file.stamp.empty() ? 0 : (Fingerprint(file.stamp, name) >> 8) | 1;
}

// Takes the entries at `path` that have the same mark, which `entries` have so far.
Status TakeKnown(const std::string& path, std::vector<Entry>& entries, std::vector<bool>& known) {
  FL_ASSIGN_OR_RETURN(const auto input, LocalFileSystem()->Open(path));
  FL_ASSIGN_OR_RETURN(const Summary summary, ReadSummary(*input));
  if (summary.records != entries.size() || summary.entries_a_row != 1) return OkStatus();
  FL_ASSIGN_OR_RETURN(const Directory directory, ReadDirectory(*input, summary));
  for (size_t number = 0, file = 0; number < directory.pages.size(); ++number) {
    FL_ASSIGN_OR_RETURN(const Page page, Page::Read(*input, summary, directory, number));
    for (size_t row = 0; row < page.size(); ++row, ++file) {
      if (page[row].offset == 0 || page[row].offset != entries[file].offset) continue;
      entries[file] = page[row];
      known[file] = true;
    }
  }
  return OkStatus();
}

Status ReadFiles(const Subject& subject, const std::vector<size_t>& wanted, WholeFiles& whole) {
  std::vector<std::string_view> paths;
  for (const size_t file : wanted) paths.emplace_back(subject.path(file));
  IndexProgress progress(wanted.size());
  WorkerPool workers(subject.options.threads);
  std::mutex mutex;

  const auto read = [&](size_t i) -> Status {
    Entry& entry = whole.entries[wanted[i]];
    CursorOptions options{.compression = subject.options.compression};
    if (subject.options.on_damage == OnDamage::kSkip) {
      options.on_damage = [&](const Damage& damage) {
        const std::lock_guard lock(mutex);
        whole.damage[wanted[i]] = damage;
        entry.offset = 0;
        return OkStatus();
      };
    }

    FL_ASSIGN_OR_RETURN(
        const CursorPtr cursor,
        subject.format.records.open(subject.files(), subject.path(wanted[i]), options));
    RecordBatch batch;
    FL_ASSIGN_OR_RETURN(const size_t count, cursor->Next(1, batch));
    if (count > 0) entry = {entry.offset, batch.values[0].size(), Crc32c(batch.values[0])};
    progress.Count(1, 1);
    return OkStatus();
  };
  return ForEachFile(workers, subject.files(), paths, progress, read);
}

}  // namespace

StatusOr<WholeFiles> IndexWholeFiles(const Subject& subject, const std::vector<DataFile>& files) {
  WholeFiles whole;
  uint64_t name = Fingerprint(ToString(subject.options.compression));
  for (const DataFile& file : files) {
    const uint64_t own = NameOf(subject, file);
    whole.entries.push_back({Mark(own, file)});
    name = Fingerprint(ToHex(own), name);
  }
  IndexCache cache;
  std::vector<bool> known(files.size());
  const auto unknown = [&] {
    for (const std::string& path : cache.PathsOf(name)) {
      TakeKnown(path, whole.entries, known).IgnoreError();
    }
    std::vector<size_t> numbers;
    for (size_t file = 0; file < files.size(); ++file) {
      if (!known[file]) numbers.push_back(file);
    }
    return numbers;
  };
  if (unknown().empty()) return whole;
  FL_RETURN_IF_ERROR(cache.Lock(name));
  const std::vector<size_t> wanted = unknown();
  FL_RETURN_IF_ERROR(ReadFiles(subject, wanted, whole));
  if (wanted.size() == whole.damage.size()) return whole;

  // If it cannot be kept, the next process reads the files again.
  StoredIndex index{{.format = subject.FormatKey()}};
  const std::unique_ptr<OutputFile> out = cache.Create(name, index);
  IndexWriter writer(*out);
  Pages pages;
  for (const Entry& entry : whole.entries) pages.Add({&entry, 1});
  if (writer.Add(pages).ok()) writer.Finish(index.summary).IgnoreError();
  return whole;
}

}  // namespace feedline::loaders::indexing
