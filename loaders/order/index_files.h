// The indexes of a loader's files while they are in use: loaded by the piece, and built again if a
// piece is damaged.
#ifndef FEEDLINE_LOADERS_ORDER_INDEX_FILES_H_
#define FEEDLINE_LOADERS_ORDER_INDEX_FILES_H_

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "feedline/io/storage/open_files.h"
#include "feedline/io/stream/stream_notes.h"
#include "feedline/loaders/order/index_whole_files.h"

namespace feedline::loaders {

// Thread-safe.
class IndexFiles {
 public:
  // What opening has found. It never changes.
  struct Found {
    std::vector<indexing::StoredPtr> indexes;  // Empty if each file is one record.
    indexing::WholeFiles whole;
  };

  // The index of one file, with its directory. It lasts as long as its IndexFiles.
  struct Table {
    indexing::StoredPtr index;
    indexing::Directory directory;
    uint64_t id;  // From 1 on.
  };

  IndexFiles(LoaderOptions options, Format format, std::shared_ptr<const Found> found);

  const LoaderOptions& options() const { return options_; }
  const Format& format() const { return format_; }
  const std::shared_ptr<const Found>& found() const { return found_; }
  const indexing::Summary& summary(int64_t file) const { return found_->indexes[file]->summary; }

  // Appends the entries of `records`, which all lie in `file`, whose first record is `first`.
  Status AppendEntries(int64_t file, int64_t first, std::span<const int64_t> records,
                       std::vector<indexing::Entry>& out);

  StatusOr<std::vector<uint64_t>> Notes(int64_t file);

  // Where the bytes from `begin` up to `end` are stored in a file that has restart points. `begin`
  // is where a value starts.
  StatusOr<FileSample> StoredRange(int64_t file, uint64_t begin, uint64_t end);
  // The offset of the last point up to `offset` or, in a copy, of the part that holds it.
  StatusOr<uint64_t> OffsetOfPoint(int64_t file, uint64_t offset);
  // That point. The window of a part of a copy is that part.
  StatusOr<RestartPoint> PointAt(int64_t file, uint64_t offset);

  // For a file whose bytes are not what its index says: the error to give if it has changed or is
  // damaged. It leaves a true index for the next opening.
  Status ExplainMismatch(int64_t file);
  Status Changed(int64_t file) const;

 private:
  // One page in the cache.
  struct Slot {
    std::mutex mutex;
    uint64_t table = 0;
    size_t number = 0;
    indexing::Page page;
  };

  // Calls `use` with the file's table and, if that turns out to be damaged, with a new one.
  Status WithTable(int64_t file, absl::FunctionRef<Status(const Table&)> use);
  StatusOr<const Table*> Load(int64_t file, indexing::StoredPtr index);
  // `broken` is the table that the caller had, if any.
  StatusOr<const Table*> Rebuild(int64_t file, const Table* broken, indexing::Trust trust);
  StatusOr<std::shared_ptr<InputFile>> InputOf(const Table& table);
  // It may have appended some entries when it fails.
  Status AppendFrom(const Table& table, int64_t file, int64_t first,
                    std::span<const int64_t> records, std::vector<indexing::Entry>& out);

  const LoaderOptions options_;
  const Format format_;
  const std::shared_ptr<const Found> found_;
  std::vector<std::atomic<const Table*>> current_;
  std::vector<uint64_t> pages_before_;  // Each file's, which spreads them over the slots.
  std::vector<Slot> slots_;
  OpenFiles<InputFile> inputs_;

  std::mutex tables_mutex_;
  std::deque<Table> tables_;
  std::timed_mutex rebuilding_;
  std::map<int64_t, Status> beyond_repair_;  // Guarded by `rebuilding_`.
};

}  // namespace feedline::loaders

#endif  // FEEDLINE_LOADERS_ORDER_INDEX_FILES_H_
