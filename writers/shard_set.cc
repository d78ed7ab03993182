#include "feedline/writers/shard_set.h"

#include <algorithm>

#include "feedline/base/for_each.h"
#include "feedline/base/interruption.h"
#include "feedline/io/storage/shard_names.h"
#include "feedline/io/storage/staged_file.h"

namespace feedline::writers {
namespace {

// So many finished shards go on to their disk or store while the next is written.
constexpr size_t kShardsSettling = 4;
// For staging and publishing, which only wait.
constexpr size_t kMostWaitingThreads = 16;

// A pipe, or a file of an embedder's FileSystem, has only Close.
Status Stage(OutputFile& file) {
  auto* const staged = dynamic_cast<StagedFile*>(&file);
  return staged != nullptr ? staged->Stage() : OkStatus();
}

Status CreateFolderOf(FileSystem& files, const std::string& path) {
  const std::string folder(FolderOf(path));
  const Status made = folder.empty() ? OkStatus() : files.CreateFolders(folder);
  // Storage with no folders need not implement them.
  return absl::IsUnimplemented(made) ? OkStatus() : made;
}

}  // namespace

StatusOr<std::vector<std::string>> FilesNamedBy(const std::string& path) {
  FL_ASSIGN_OR_RETURN(std::vector<std::string> names, ShardsNamedBy(path));
  if (names.empty()) names.push_back(path);
  return names;
}

StatusOr<std::unique_ptr<OutputFile>> CreateWithFolders(FileSystem& files,
                                                        const std::string& path) {
  FL_RETURN_IF_ERROR(CreateFolderOf(files, path));
  return files.Create(path, WriteMode::kAtomic);
}

StatusOr<std::unique_ptr<ShardSet>> ShardSet::Create(FileSystem& files, const std::string& path,
                                                     const Options& options) {
  if (path.ends_with('/')) {
    return errors::InvalidArgument(Quote(path), " names a folder; add a name, such as 'part@4'");
  }
  FL_ASSIGN_OR_RETURN(std::vector<std::string> names, FilesNamedBy(path));
  FL_RETURN_IF_ERROR(CreateFolderOf(files, names[0]));
  std::unique_ptr<ShardSet> set(new ShardSet(files, std::move(names), options));
  do {
    FL_RETURN_IF_ERROR(set->OpenNext());
  } while (set->takes_turns() && set->streams_.size() < set->names_.size());
  return set;
}

ShardSet::ShardSet(FileSystem& files, std::vector<std::string> names, const Options& options)
    : files_(files), names_(std::move(names)), options_(options), finished_(names_.size()) {}

Status ShardSet::OpenNext() {
  DeflateHelp help{options_.workers};
  if (help.workers != nullptr) {
    const size_t open = takes_turns() ? names_.size() : 1;
    help.blocks_ahead = std::max<size_t>(1, 2 * help.workers->threads() / open);
  }
  auto stream = OutputStream::Create(files_, names_[streams_.size()], options_.compression,
                                     WriteMode::kAtomic, help);
  if (absl::IsResourceExhausted(stream.status()) && takes_turns()) {
    return WithContext(stream.status(), Cat("all ", names_.size(), " shards are open at once, ",
                                            "since the number of records is not known"));
  }
  FL_RETURN_IF_ERROR(stream.status());
  streams_.push_back(*std::move(stream));
  return OkStatus();
}

int64_t ShardSet::EndOfRun() const {
  const int64_t begun = std::ssize(streams_);
  const int64_t shards = std::ssize(names_);
  if (begun == shards) return INT64_MAX;
  return *options_.records / shards * begun + std::min(*options_.records % shards, begun);
}

Status ShardSet::StartNextRun() {
  const size_t shard = streams_.size() - 1;
  FL_ASSIGN_OR_RETURN(finished_[shard], streams_[shard]->Finish());
  streams_[shard] = nullptr;
  if (shard >= kShardsSettling) FL_RETURN_IF_ERROR(Stage(*finished_[shard - kShardsSettling]));
  FL_RETURN_IF_ERROR(ScopedInterruption::Check());
  return OpenNext();
}

Status ShardSet::Write(const Frames& frames) {
  for (size_t begin = 0; begin < frames.count();) {
    size_t count = 1;
    if (!takes_turns()) {
      while (records_ >= EndOfRun()) FL_RETURN_IF_ERROR(StartNextRun());
      count = std::min<size_t>(frames.count() - begin, EndOfRun() - records_);
    }
    OutputStream& stream = takes_turns() ? *streams_[records_ % names_.size()] : *streams_.back();
    FL_RETURN_IF_ERROR(stream.Write(frames.Range(begin, begin + count)));
    begin += count;
    records_ += static_cast<int64_t>(count);
  }
  return OkStatus();
}

Status ShardSet::Publish(std::unique_ptr<OutputFile> beside) {
  while (streams_.size() < names_.size()) FL_RETURN_IF_ERROR(StartNextRun());
  if (beside != nullptr) finished_.push_back(std::move(beside));
  WorkerPool waiting(static_cast<int>(std::min(finished_.size(), kMostWaitingThreads)));
  const auto for_each_file = [&](absl::FunctionRef<Status(size_t)> job) {
    return ForEach(waiting, finished_.size(), job);
  };
  FL_RETURN_IF_ERROR(for_each_file([&](size_t i) {
    if (finished_[i] == nullptr) {
      FL_ASSIGN_OR_RETURN(finished_[i], streams_[i]->Finish());
    }
    return Stage(*finished_[i]);
  }));
  FL_RETURN_IF_ERROR(ScopedInterruption::Check());

  const ScopedInterruption to_the_end(kUninterrupted);
  Status status = for_each_file([&](size_t i) { return finished_[i]->Close(); });
  if (status.ok() || finished_.size() == 1) return status;
  for (const std::unique_ptr<OutputFile>& file : finished_) {
    if (auto* const staged = dynamic_cast<StagedFile*>(file.get())) staged->Withdraw();
  }
  return status;
}

}  // namespace feedline::writers
