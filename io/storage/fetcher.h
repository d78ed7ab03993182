// Reading slow storage with many requests under way.
#ifndef FEEDLINE_IO_STORAGE_FETCHER_H_
#define FEEDLINE_IO_STORAGE_FETCHER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "feedline/base/meter.h"
#include "feedline/io/storage/file_identity.h"
#include "feedline/io/storage/file_system.h"

namespace feedline {

struct FetchOptions {
  // A local folder that keeps what is fetched, for objects that have a version. Empty means none.
  std::string cache;
  // The most that the folder may hold. Unset means whatever leaves its disk a gibibyte.
  std::optional<int64_t> cache_bytes;
  // Internal: counts the requests. Null means the meter of the process.
  std::shared_ptr<Meter> meter;
  std::function<void(std::string_view)> warn = Warn;
};

// `files`, for one job such as a loader or a session, each of which makes its own. Paths that have
// a NativePath go straight through. For any other:
//
// - Requests are made on threads of their own, inside Limit::kFetchRequests and kFetchBytes, and
//   again after UNAVAILABLE. A call that waits for one can be interrupted, and loses nothing.
// - A file is fetched ahead of large reads, and so are the files that Expect announces. An error
//   that only this has met is tried again when its turn comes.
// - The bytes of one opening are of one version. If the object changes, reading is ABORTED.
// - Stat may answer from an earlier listing or opening.
//
// It does not survive a fork.
std::shared_ptr<FileSystem> Fetcher(std::shared_ptr<FileSystem> files, FetchOptions options = {});

// Internal: an object of which nothing is fetched but what is asked for. Thread-safe.
class RangedObject {
 public:
  virtual ~RangedObject() = default;

  // Starts to fetch `ranges`, which ascend and do not overlap, as far as the budget allows. It
  // never waits. The result is for one thread at a time, lets go of what lies before each read, and
  // has no size until it has been read.
  virtual std::unique_ptr<InputFile> Fetch(std::vector<FileSample> ranges) = 0;
};

// Internal: null unless `files` is a Fetcher and `path` is in a store. It makes no request.
std::shared_ptr<RangedObject> OpenRanged(FileSystem& files, const std::string& path);

// Internal: a read-only file system of a store, with a new Fetcher for each call.
std::shared_ptr<FileSystem> StoreFileSystem(std::shared_ptr<Store> store);

}  // namespace feedline

#endif  // FEEDLINE_IO_STORAGE_FETCHER_H_
