// Reading a file through, to write its index.
#ifndef FEEDLINE_LOADERS_ORDER_INDEX_BUILDER_H_
#define FEEDLINE_LOADERS_ORDER_INDEX_BUILDER_H_

#include <atomic>
#include <functional>
#include <span>
#include <string>

#include "feedline/base/for_each.h"
#include "feedline/base/progress.h"
#include "feedline/base/worker_pool.h"
#include "feedline/loaders/format.h"
#include "feedline/loaders/order/index_format.h"

namespace feedline::loaders::indexing {

// The files, and how they are read. Both must outlive it.
struct Subject {
  FileSystem& files() const { return *options.file_system; }
  const std::string& path(size_t file) const { return options.files[file]; }
  // Equal for formats that find the same records.
  std::string FormatKey() const;

  const LoaderOptions& options;
  const Format& format;
};

// Shows on a terminal how far indexing has come.
class IndexProgress {
 public:
  explicit IndexProgress(size_t files) : files_(files) {}

  // On any thread.
  void Count(int64_t records, size_t files = 0) {
    records_ += records;
    files_done_ += files;
  }
  // On one thread.
  Status Show();

 private:
  const size_t files_;
  std::atomic<int64_t> records_ = 0;
  std::atomic<size_t> files_done_ = 0;
  Progress line_{/*wanted=*/true};
};

// As ForEach, for files that `read` opens. It announces them, and shows the progress.
Status ForEachFile(WorkerPool& workers, FileSystem& files, std::span<const std::string_view> paths,
                   IndexProgress& progress, absl::FunctionRef<Status(size_t)> read);

// One index that is to be built.
struct BuildJob {
  size_t file;
  uint64_t size;
  // Its stamp and home must be set. Building fills in the rest.
  Summary summary;
  std::function<StatusOr<std::unique_ptr<OutputFile>>()> create;
};

// Builds them on all cores, and gives the error of the first that fails. Those that were finished
// by then stay. It can be interrupted.
Status BuildIndexes(const Subject& subject, std::span<BuildJob> jobs);

// `listed` as its cursor gave it.
Damage ToDamage(const ListedDamage& listed, const std::string& path);

}  // namespace feedline::loaders::indexing

#endif  // FEEDLINE_LOADERS_ORDER_INDEX_BUILDER_H_
