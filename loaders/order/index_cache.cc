#include "feedline/loaders/order/index_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "feedline/base/fingerprint.h"
#include "feedline/base/interruption.h"
#include "feedline/io/storage/memory_file.h"

namespace feedline::loaders::indexing {
namespace {

// Empty unless the variable holds an absolute path.
std::string Below(const char* variable, std::string_view rest) {
  const char* folder = std::getenv(variable);
  return folder != nullptr && folder[0] == '/' ? JoinPath(folder, rest) : "";
}

// Anybody can make a folder of this name in a shared one.
bool IsPrivate(const std::string& folder) {
  struct stat info {};
  return lstat(folder.c_str(), &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
         (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// An index has checksums and can be built again, so unlike WriteMode::kAtomic this waits for no
// disk.
class Renamed final : public OutputFile {
 public:
  Renamed(std::unique_ptr<OutputFile> out, std::string temporary, std::string target,
          std::atomic<bool>& failed)
      : out_(std::move(out)),
        temporary_(std::move(temporary)),
        target_(std::move(target)),
        failed_(failed) {}
  ~Renamed() override { unlink(temporary_.c_str()); }

  Status Write(std::string_view bytes) override { return Noted(out_->Write(bytes)); }
  Status Close() override {
    FL_RETURN_IF_ERROR(Noted(out_->Close()));
    if (std::rename(temporary_.c_str(), target_.c_str()) == 0) return OkStatus();
    return Noted(errors::FailedPrecondition("cannot replace ", Quote(target_)));
  }

 private:
  Status Noted(Status status) {
    if (!status.ok()) failed_ = true;
    return status;
  }

  const std::unique_ptr<OutputFile> out_;
  const std::string temporary_;
  const std::string target_;
  std::atomic<bool>& failed_;
};

}  // namespace

StatusOr<std::unique_ptr<InputFile>> StoredIndex::Open() const {
  if (memory != nullptr) return MemoryInput(memory);
  return LocalFileSystem()->Open(path);
}

IndexCache::IndexCache() : usual_folder_(Below("XDG_CACHE_HOME", "feedline/index")) {
  if (usual_folder_.empty()) usual_folder_ = Below("HOME", ".cache/feedline/index");
  const std::string name = Cat("feedline-index-", geteuid());
  spare_folder_ = Below("TMPDIR", name);
  if (spare_folder_.empty()) spare_folder_ = JoinPath("/tmp", name);
}

std::vector<std::string> IndexCache::PathsOf(uint64_t name) const {
  std::vector<std::string> paths;
  if (!usual_folder_.empty()) paths.push_back(JoinPath(usual_folder_, ToHex(name)));
  if (IsPrivate(spare_folder_)) paths.push_back(JoinPath(spare_folder_, ToHex(name)));
  return paths;
}

Status IndexCache::Lock(uint64_t work) {
  work_ = work;
  for (const std::string& folder : {usual_folder_, spare_folder_}) {
    if (folder.empty()) continue;
    LocalFileSystem()->CreateFolders(std::string(FolderOf(folder))).IgnoreError();
    mkdir(folder.c_str(), S_IRWXU);  // An index may hold parts of the data.
    if (access(folder.c_str(), W_OK) != 0 || (folder == spare_folder_ && !IsPrivate(folder)))
      continue;
    StatusOr<FileLock> lock = FileLock::Take(JoinPath(folder, Cat(ToHex(work), ".lock")));
    if (IsInterruption(lock.status())) return lock.status();
    if (!lock.ok()) continue;
    lock_.emplace(*std::move(lock));
    folder_ = folder;
    break;
  }
  return OkStatus();
}

std::unique_ptr<OutputFile> IndexCache::Create(uint64_t name, StoredIndex& index) {
  if (!folder_.empty() && !failed_) {
    // The lock makes the name this process's own, and what a killed one left is written over.
    index.path = JoinPath(folder_, ToHex(name));
    std::string temporary = Cat(index.path, '.', ToHex(work_), ".part");
    auto out = LocalFileSystem()->Create(temporary, WriteMode::kInPlace);
    if (out.ok()) {
      return std::make_unique<Renamed>(*std::move(out), std::move(temporary), index.path, failed_);
    }
    failed_ = true;
  }
  index.memory = std::make_shared<std::string>();
  return MemoryOutput(index.memory);
}

}  // namespace feedline::loaders::indexing
