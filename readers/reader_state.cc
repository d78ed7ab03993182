// Saving and restoring a Reader, by itself and as part of a snapshot.
#include <algorithm>

#include "feedline/base/interruption.h"
#include "feedline/io/storage/files_ahead.h"
#include "feedline/proto/in_arena.h"
#include "feedline/proto/reader_state.pb.h"
#include "feedline/readers/reader.h"
#include "feedline/runtime/resource/storage_wait.h"
#include "feedline/runtime/snapshot/state_codec.h"
#include "google/protobuf/unknown_field_set.h"

namespace feedline {
namespace {

constexpr std::string_view kPurpose = "reader state";
constexpr int64_t kLargestCount = INT64_MAX / 2;  // Leaves room to count on.

Status ParseCounters(std::string_view bytes, proto::ReaderBaseState& counters) {
  if (bytes.size() > INT32_MAX ||
      !counters.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !proto::ReaderBaseState::GetReflection()->GetUnknownFields(counters).empty()) {
    return errors::InvalidArgument("expected the state of a WholeFileReader or an IdentityReader, ",
                                   "found ", Quote(bytes, 40));
  }
  for (const int64_t count :
       {counters.work_started(), counters.work_finished(), counters.num_records_produced()}) {
    if (count < 0 || count > kLargestCount) {
      return errors::InvalidArgument("the reader state holds the impossible count ", count);
    }
  }
  if (counters.work_started() > counters.work_finished()) {
    return errors::InvalidArgument("the reader state has ", counters.work_started(),
                                   " files started and only ", counters.work_finished(),
                                   " finished");
  }
  return OkStatus();
}

}  // namespace

// The usual case, one file that is open, is stored as "name" and "position".
State Reader::SaveProgress(const Progress& progress) const {
  State state;
  state.SetBytes("kind", format_.kind);
  state.SetBytes("layout", format_.layout);
  state.SetInt("records", progress.records);
  state.SetInt("files", progress.files);
  state.SetInt("skipped_ranges", progress.ranges);
  const FileVisit* const only = progress.visits.size() == 1 ? progress.visits[0].get() : nullptr;
  if (only != nullptr && !only->mendable && only->delivered.empty() &&
      only->place.position != RecordPosition()) {
    state.SetPath("name", *only->name);
    state.SetChild("position", only->place.Save());
    return state;
  }
  if (progress.name != nullptr) state.SetPath("name", *progress.name);
  std::vector<State> visits;
  for (const auto& visit : progress.visits) visits.push_back(visit->Save());
  state.SetChildren("visits", std::move(visits));
  return state;
}

// Waits for storage, so it needs the lock not to be held.
StatusOr<Reader::Progress> Reader::RestoreProgress(const State& state) {
  FL_ASSIGN_OR_RETURN(const std::string_view kind, state.GetBytes("kind"));
  FL_ASSIGN_OR_RETURN(const std::string_view layout, state.GetBytes("layout"));
  if (kind != format_.kind || layout != format_.layout) {
    return errors::InvalidArgument("expected the state of a ", format_.kind, '(', format_.layout,
                                   "), found that of a ", Printable(kind), '(', Printable(layout),
                                   ')');
  }
  Progress progress;
  FL_ASSIGN_OR_RETURN(progress.records, state.GetInt("records", 0, kLargestCount));
  FL_ASSIGN_OR_RETURN(progress.files, state.GetInt("files", 0, kLargestCount));
  FL_ASSIGN_OR_RETURN(progress.ranges, state.GetInt("skipped_ranges", 0, kLargestCount));
  if (state.Has("name")) {
    FL_ASSIGN_OR_RETURN(const std::string_view name, state.GetPath("name"));
    progress.name = std::make_shared<const std::string>(name);
  }
  const StorageWait wait;
  if (state.Has("position")) {
    FL_ASSIGN_OR_RETURN(progress.visits.emplace_back(), FileVisit::Restore(state));
    FL_RETURN_IF_ERROR(OpenCursorOf(*progress.visits[0], /*seen_before=*/false));
  } else if (state.Has("visits")) {
    FL_ASSIGN_OR_RETURN(const std::span<const State> visits, state.GetChildren("visits"));
    for (const State& saved : visits) {
      FL_ASSIGN_OR_RETURN(progress.visits.emplace_back(), FileVisit::Restore(saved));
      FL_RETURN_IF_ERROR(CheckVisit(*progress.visits.back()));
    }
  }
  return progress;
}

Status Reader::CheckVisit(FileVisit& visit) const {
  const auto open = [&](const RecordPosition& start) {
    return Open(*visit.name, start, /*seen_before=*/true, [](const Damage&) { return OkStatus(); });
  };
  const RecordPosition& position = visit.place.position;
  const bool was_pipe = position.file && position.file->is_pipe();
  if (visit.mendable && !was_pipe) return visit.place.FollowMending(open);
  return position == RecordPosition() ? OkStatus() : open(position).status();
}

void Reader::TakeUpLocked(Progress progress) {
  ResetLocked();
  name_ = std::move(progress.name);
  records_produced_ = progress.records;
  files_completed_ = progress.files;
  damage_.set_ranges(ranges_skipped_ = progress.ranges);
  for (std::shared_ptr<FileVisit>& visit : progress.visits) {
    if (visit->cursor != nullptr) NoteOpenedLocked(*visit);
    AddVisitLocked(std::move(visit));
  }
}

StatusOr<std::string> Reader::Serialize() const {
  const std::lock_guard lock(mutex_);
  const Progress progress = RewoundLocked();
  if (!format_.one_record_a_file()) return EncodeState(SaveProgress(progress), kPurpose);
  google::protobuf::Arena arena;
  auto& counters = proto::NewIn<proto::ReaderBaseState>(arena);
  counters.set_work_started(progress.files);
  counters.set_work_finished(progress.files);
  counters.set_num_records_produced(progress.records);
  if (name_ != nullptr) counters.set_current_work(*name_);
  return counters.SerializeAsString();
}

Status Reader::Deserialize(std::string_view bytes) {
  StatusOr<Progress> progress = DecodeProgress(bytes);
  if (IsInterruption(progress.status())) return progress.status();
  const std::lock_guard lock(mutex_);
  TakeUpLocked(progress.ok() ? std::move(*progress) : Progress());
  return WithContext(progress.status(),
                     Cat("cannot restore the ", format_.kind, ", which is now reset"));
}

StatusOr<Reader::Progress> Reader::DecodeProgress(std::string_view bytes) {
  const StatusOr<State> state = DecodeState(bytes, kPurpose);
  if (state.ok()) return RestoreProgress(*state);
  google::protobuf::Arena arena;
  auto& counters = proto::NewIn<proto::ReaderBaseState>(arena);
  const Status parsed = ParseCounters(bytes, counters);
  if (!format_.one_record_a_file()) {
    if (!parsed.ok() || bytes.empty()) return state.status();
    return errors::InvalidArgument("found the state of a WholeFileReader or an IdentityReader");
  }
  FL_RETURN_IF_ERROR(parsed);
  return Progress{.name = std::make_shared<const std::string>(counters.current_work()),
                  .records = counters.num_records_produced(),
                  .files = counters.work_finished()};
}

StatusOr<State> Reader::Save() const {
  const std::lock_guard lock(mutex_);
  const Progress progress = RewoundLocked();
  State state = SaveProgress(progress);
  std::vector<State> next;
  for (const std::string& name : next_names_) next.emplace_back().SetPath("name", name);
  state.SetChildren("next", std::move(next));

  std::set<std::string_view> mendable;
  for (const auto& visit : progress.visits) {
    if (visit->mendable) mendable.insert(*visit->name);
  }
  std::vector<std::string_view> names;
  std::vector<int64_t> identities;
  for (const auto& [name, identity] : known_files_) {
    if (mendable.contains(name)) continue;
    names.push_back(name);
    identities.insert(identities.end(), {identity.size, identity.hash});
  }
  state.SetTensor("known_names", Tensor::Vector<std::string_view>(names));
  state.SetTensor("known_identities", Tensor::Vector<int64_t>(identities));
  return state;
}

Status Reader::Restore(const State& state) {
  FL_ASSIGN_OR_RETURN(Progress progress, RestoreProgress(state));
  FL_ASSIGN_OR_RETURN(const std::span<const State> next, state.GetChildren("next"));
  {
    const std::lock_guard lock(mutex_);
    TakeUpLocked(std::move(progress));
    for (const State& file : next) {
      FL_ASSIGN_OR_RETURN(next_names_.emplace_back(), file.GetPath("name"));
    }
  }
  return RestoreKnownFiles(state);
}

Status Reader::RestoreKnownFiles(const State& state) {
  std::vector<std::pair<std::string, FileIdentity>> known;
  if (state.Has("known")) {  // A child for each file, as the first release wrote them.
    FL_ASSIGN_OR_RETURN(const std::span<const State> files, state.GetChildren("known"));
    for (const State& file : files) {
      auto& [name, identity] = known.emplace_back();
      FL_ASSIGN_OR_RETURN(name, file.GetPath("name"));
      FL_ASSIGN_OR_RETURN(identity.size, file.GetInt("size", 0, INT64_MAX));
      FL_ASSIGN_OR_RETURN(identity.hash, file.GetInt("hash", 0, UINT32_MAX));
    }
  } else {
    FL_ASSIGN_OR_RETURN(const Tensor names, state.GetTensor("known_names"));
    FL_ASSIGN_OR_RETURN(const Tensor identities, state.GetTensor("known_identities"));
    if (names.dtype() != DT_STRING || identities.dtype() != DT_INT64 ||
        identities.num_elements() != 2 * names.num_elements()) {
      return errors::DataLoss("the saved identities ", identities, " do not fit the files ", names);
    }
    const int64_t* numbers = identities.flat<int64_t>().data();
    for (const std::string_view name : names.flat<std::string_view>()) {
      known.emplace_back(name, FileIdentity{numbers[0], static_cast<uint32_t>(numbers[1])});
      numbers += 2;
    }
  }
  std::vector<std::string_view> paths;
  for (const auto& [name, identity] : known) paths.push_back(name);
  FilesAhead ahead(files_, Wanted::kOpening);
  for (size_t i = 0; i < known.size(); ++i) {
    FL_RETURN_IF_ERROR(ScopedInterruption::Check());
    if (names_are_paths()) ahead.MoveTo(paths, i);
    FL_RETURN_IF_ERROR(CheckKnownFile(known[i].first, known[i].second));
  }
  const std::lock_guard lock(mutex_);
  known_files_.insert(known.begin(), known.end());
  return OkStatus();
}

// A file that is gone or unreadable may never be needed again. If it is, that read will say so.
Status Reader::CheckKnownFile(const std::string& name, const FileIdentity& saved) const {
  const std::string path = format_.file_of ? format_.file_of(files_, name) : name;
  if (files_.NativePath(path).ok()) {  // Opening a pipe would wait for its writer.
    const StatusOr<FileInfo> info = files_.Stat(path);
    if (IsTransient(info.status())) return info.status();
    if (!info.ok() || info->kind != FileInfo::Kind::kFile) return OkStatus();
  }
  const StatusOr<std::unique_ptr<InputFile>> file = files_.Open(path);
  const StatusOr<FileIdentity> found = file.ok() ? Identify(**file) : file.status();
  if (IsTransient(found.status())) return found.status();
  return found.ok() && !found->is_pipe() ? CheckSameFile(path, saved, *found) : OkStatus();
}

}  // namespace feedline
