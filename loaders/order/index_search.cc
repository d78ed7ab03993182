#include "feedline/loaders/order/index_search.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "feedline/base/fingerprint.h"
#include "feedline/base/for_each.h"
#include "feedline/base/interruption.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/io/storage/fetcher.h"
#include "feedline/io/storage/files_ahead.h"
#include "feedline/io/storage/memory_file.h"
#include "feedline/io/storage/url.h"

namespace feedline::loaders::indexing {
namespace {

// Where a file lies. An index that has come from elsewhere has been copied with its data, which
// then has another version. One that has not is of data that has changed.
std::string HomeOf(const Subject& subject, const DataFile& file) {
  if (file.native.empty()) return ToHex(Fingerprint(subject.path(file.number)));
  struct stat folder {};
  stat(std::string(FolderOf(file.native)).c_str(), &folder);
  return Cat(folder.st_ino);
}

BuildJob JobFor(const Subject& subject, const DataFile& file) {
  return {file.number, file.size, {.stamp = file.stamp, .home = HomeOf(subject, file)}};
}

bool ReadsAlike(const Subject& subject, const Summary& summary) {
  const Compression wanted = subject.options.compression;
  return summary.format == subject.FormatKey() &&
         summary.entries_a_row == (subject.format.records.has_keys() ? 2 : 1) &&
         (summary.setting == static_cast<uint8_t>(wanted) ||
          summary.compression == static_cast<uint8_t>(wanted) ||
          (wanted == Compression::kAuto && OpensFrames(subject.format.records.open)));
}

bool IsOfThisVersion(const Summary& summary, const DataFile& file) {
  return !file.stamp.empty() && summary.stamp == file.stamp;
}

// For the jobs that only wait for requests.
int WaitingThreads(const Subject& subject, const std::vector<DataFile>& files) {
  const bool remote =
      std::ranges::any_of(files, [](const DataFile& file) { return file.native.empty(); });
  return remote ? static_cast<int>(std::clamp<int64_t>(GetLimit(Limit::kFetchRequests), 1, 32))
                : subject.options.threads;
}

struct OpenIndex {
  std::unique_ptr<InputFile> input;
  Summary summary;
};

// Any error but an interruption means that there is none to use.
StatusOr<OpenIndex> OpenAt(const Subject& subject, FileSystem& files, const std::string& path) {
  FL_ASSIGN_OR_RETURN(const FileInfo info, files.Stat(path));
  if (info.kind != FileInfo::Kind::kFile) return errors::NotFound("it is no file");
  OpenIndex index;
  FL_ASSIGN_OR_RETURN(index.input, files.Open(path));
  FL_ASSIGN_OR_RETURN(index.summary, ReadSummary(*index.input));
  if (!ReadsAlike(subject, index.summary)) return errors::NotFound("it is of another format");
  return index;
}

class Search {
 public:
  Search(const Subject& subject, const std::vector<DataFile>& files, Trust trust)
      : subject_(subject), files_(files), trust_(trust), found_(files.size()) {}

  StatusOr<std::vector<StoredPtr>> Run(bool may_build) {
    uint64_t work = kEmptyFingerprint;
    std::map<uint64_t, size_t> first_of_name;
    for (size_t i = 0; i < files_.size(); ++i) {
      FL_RETURN_IF_ERROR(ScopedInterruption::Check());
      names_.push_back(NameOf(subject_, files_[i]));
      work += names_[i];
      if (!first_of_name.emplace(names_[i], i).second) continue;
      if (trust_ == Trust::kAny) found_[i] = FindLocal(i);
      if (found_[i] == nullptr) missing_.push_back(i);
    }
    if (!missing_.empty()) {
      FL_RETURN_IF_ERROR(cache_.Lock(work));
      FL_RETURN_IF_ERROR(FindMissing());
      if (!may_build && !missing_.empty()) return errors::NotFound("a file has no index");
      FL_RETURN_IF_ERROR(BuildMissing());
    }
    for (size_t i = 0; i < files_.size(); ++i) found_[i] = found_[first_of_name[names_[i]]];
    return std::move(found_);
  }

 private:
  bool MayLieBeside() const {
    return trust_ == Trust::kAny && OpensFrames(subject_.format.records.open);
  }

  // One that is known to fit with no look at the data.
  StoredPtr FindLocal(size_t i) const {
    if (files_[i].is_pipe) return nullptr;
    std::vector<std::string> paths = cache_.PathsOf(names_[i]);
    if (MayLieBeside() && !files_[i].native.empty())
      paths.push_back(PathBeside(subject_, files_[i].native));
    for (std::string& path : paths) {
      StatusOr<OpenIndex> index = OpenAt(subject_, *LocalFileSystem(), path);
      if (index.ok() && IsOfThisVersion(index->summary, files_[i]) && IsSound(*index)) {
        return std::make_shared<StoredIndex>(
            StoredIndex{std::move(index->summary), std::move(path)});
      }
    }
    return nullptr;
  }

  bool IsSound(const OpenIndex& index) const {
    return trust_ == Trust::kAny || VerifyIndex(*index.input, index.summary).ok();
  }

  Status FindMissing() {
    if (trust_ == Trust::kNone) return OkStatus();
    const auto find = [&](size_t job) {
      const size_t i = missing_[job];
      found_[i] = FindLocal(i);  // Another process may have built it meanwhile.
      if (found_[i] != nullptr || files_[i].is_pipe) return OkStatus();
      Status status = FindBySamples(i);
      if (found_[i] == nullptr && !IsInterruption(status) && MayLieBeside()) status = FindBeside(i);
      return IsInterruption(status) ? status : OkStatus();
    };
    WorkerPool workers(WaitingThreads(subject_, files_));
    FL_RETURN_IF_ERROR(ForEach(workers, missing_.size(), find));
    std::erase_if(missing_, [&](size_t i) { return found_[i] != nullptr; });
    return OkStatus();
  }

  Status CompareSamples(size_t i, const Summary& summary) const {
    const std::string& path = subject_.path(files_[i].number);
    std::unique_ptr<InputFile> data;
    // Opening a small object would fetch all of it.
    if (const std::shared_ptr<RangedObject> object = OpenRanged(subject_.files(), path)) {
      data = object->Fetch(SamplesOf(summary.size));
      char first = 0;
      FL_RETURN_IF_ERROR(data->Read(0, {&first, 1}).status());
    } else {
      FL_ASSIGN_OR_RETURN(data, subject_.files().Open(path));
    }
    FL_ASSIGN_OR_RETURN(const FileIdentity now, Identify(*data));
    return CheckSameFile(path, {static_cast<int64_t>(summary.size), summary.sampled_hash}, now);
  }

  // For a store that tells no versions.
  Status FindBySamples(size_t i) {
    if (!files_[i].stamp.empty()) return OkStatus();
    for (std::string& path : cache_.PathsOf(names_[i])) {
      StatusOr<OpenIndex> index = OpenAt(subject_, *LocalFileSystem(), path);
      if (!index.ok() || !IsSound(*index)) continue;
      FL_RETURN_IF_ERROR(CompareSamples(i, index->summary));
      found_[i] =
          std::make_shared<StoredIndex>(StoredIndex{std::move(index->summary), std::move(path)});
      break;
    }
    return OkStatus();
  }

  // One from a store is copied to the cache, where its pieces cost no requests.
  Status FindBeside(size_t i) {
    const DataFile& file = files_[i];
    const bool remote = file.native.empty();
    const std::string path =
        PathBeside(subject_, remote ? subject_.path(file.number) : file.native);
    FL_ASSIGN_OR_RETURN(OpenIndex beside,
                        OpenAt(subject_, remote ? subject_.files() : *LocalFileSystem(), path));
    if (!IsOfThisVersion(beside.summary, file)) {
      if (!file.stamp.empty() && beside.summary.home == HomeOf(subject_, file)) return OkStatus();
      FL_RETURN_IF_ERROR(CompareSamples(i, beside.summary));
    }
    auto index = std::make_shared<StoredIndex>(StoredIndex{std::move(beside.summary), path});
    index->summary.stamp = file.stamp;
    if (remote) {
      FL_RETURN_IF_ERROR(
          CopyIndex(*beside.input, index->summary, *cache_.Create(names_[i], *index)));
    }
    found_[i] = std::move(index);
    return OkStatus();
  }

  Status BuildMissing() {
    const bool had_failed = cache_.has_failed();
    std::vector<BuildJob> jobs;
    std::vector<std::shared_ptr<StoredIndex>> built;
    for (const size_t i : missing_) {
      StoredIndex& index = *built.emplace_back(std::make_shared<StoredIndex>());
      jobs.push_back(JobFor(subject_, files_[i]));
      jobs.back().create = [this, i, &index] {
        if (!files_[i].is_pipe) return cache_.Create(names_[i], index);
        return MemoryOutput(index.memory = std::make_shared<std::string>());
      };
    }
    const Status status = BuildIndexes(subject_, jobs);
    if (cache_.has_failed() && !had_failed && !IsInterruption(status)) {
      subject_.options.warn(Cat("cannot write indexes to ", Quote(cache_.folder()),
                                ", so this process keeps them in memory; free some space there, ",
                                "or set XDG_CACHE_HOME"));
      const bool read_once = std::ranges::any_of(files_, &DataFile::is_pipe);
      if (!status.ok() && !read_once) return BuildMissing();
    }
    FL_RETURN_IF_ERROR(status);
    for (size_t job = 0; job < jobs.size(); ++job) {
      built[job]->summary = std::move(jobs[job].summary);
      found_[missing_[job]] = built[job];
    }
    return OkStatus();
  }

  const Subject& subject_;
  const std::vector<DataFile>& files_;
  const Trust trust_;
  IndexCache cache_;
  std::vector<uint64_t> names_;
  std::vector<StoredPtr> found_;
  std::vector<size_t> missing_;
};

}  // namespace

StatusOr<std::vector<DataFile>> LookUp(const Subject& subject, size_t begin, size_t end) {
  const auto paths = std::span(subject.options.files).first(end);
  FilesAhead ahead(subject.files(), Wanted::kInfo);
  std::vector<DataFile> files;
  for (size_t i = begin; i < end; ++i) {
    FL_RETURN_IF_ERROR(ScopedInterruption::Check());
    ahead.MoveTo(paths, i);
    FL_ASSIGN_OR_RETURN(const FileInfo info, subject.files().Stat(paths[i]));
    DataFile& file = files.emplace_back(DataFile{i, info.size});
    if (!info.version.empty()) file.stamp = Cat(info.size, ' ', info.version);
    file.is_pipe = info.kind == FileInfo::Kind::kStream;
    if (const StatusOr<std::string> native = subject.files().NativePath(paths[i]); native.ok()) {
      std::error_code error;
      file.native = std::filesystem::absolute(*native, error);
      if (error) file.native = *native;
    }
  }
  return files;
}

uint64_t NameOf(const Subject& subject, const DataFile& file) {
  const std::string place = file.native.empty()
                                ? subject.path(file.number)
                                : std::filesystem::path(file.native).lexically_normal().string();
  return Fingerprint(place, Fingerprint(Cat(subject.FormatKey(), '\0')));
}

StatusOr<std::vector<StoredPtr>> FindOrBuild(const Subject& subject,
                                             const std::vector<DataFile>& files, Trust trust,
                                             bool may_build) {
  return Search(subject, files, trust).Run(may_build);
}

std::string PathBeside(const Subject& subject, const std::string& path) {
  const auto [inner, container] = SplitChain(path);
  const size_t name = inner.rfind('/') + 1;
  return Cat(inner.substr(0, name), '.', inner.substr(name),
             subject.format.cut ? ".feedline-parts" : ".feedline-index", container);
}

StatusOr<std::vector<Summary>> WriteBeside(const Subject& subject,
                                           const std::vector<DataFile>& files) {
  std::vector<Summary> summaries(files.size());
  const auto look = [&](size_t i) {
    StatusOr<OpenIndex> index =
        OpenAt(subject, subject.files(), PathBeside(subject, subject.path(files[i].number)));
    if (index.ok() && IsOfThisVersion(index->summary, files[i]) &&
        VerifyIndex(*index->input, index->summary).ok()) {
      summaries[i] = std::move(index->summary);
    }
    return OkStatus();
  };
  WorkerPool workers(WaitingThreads(subject, files));
  FL_RETURN_IF_ERROR(ForEach(workers, files.size(), look));

  std::vector<BuildJob> jobs;
  std::vector<size_t> missing;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!summaries[i].format.empty()) continue;
    missing.push_back(i);
    jobs.push_back(JobFor(subject, files[i]));
    jobs.back().create = [&subject, path = PathBeside(subject, subject.path(files[i].number))] {
      return subject.files().Create(path, WriteMode::kAtomic);
    };
  }
  FL_RETURN_IF_ERROR(BuildIndexes(subject, jobs));
  for (size_t job = 0; job < jobs.size(); ++job)
    summaries[missing[job]] = std::move(jobs[job].summary);
  return summaries;
}

}  // namespace feedline::loaders::indexing
