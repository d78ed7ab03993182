// Saving and restoring a Reader, by itself and as part of a snapshot.
#include <google/protobuf/unknown_field_set.h>

#include "feedline/proto/reader_state.pb.h"
#include "feedline/readers/position_state.h"
#include "feedline/readers/reader.h"
#include "feedline/runtime/snapshot/state_codec.h"

namespace feedline {
namespace {

constexpr std::string_view kPurpose = "reader state";
constexpr int64_t kLargestCount = INT64_MAX / 2;  // Leaves room to count on.

StatusOr<proto::ReaderBaseState> ParseCounters(std::string_view bytes) {
  proto::ReaderBaseState counters;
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
  return counters;
}

}  // namespace

State Reader::SaveProgressLocked() const {
  State state;
  state.SetBytes("kind", format_.kind);
  state.SetBytes("layout", format_.layout);
  state.SetInt("records", records_produced_);
  state.SetInt("files", files_completed_);
  state.SetInt("skipped_ranges", damage_.ranges());
  if (name_ != nullptr) state.SetPath("name", *name_);
  if (cursor_ != nullptr) state.SetChild("position", SavePosition(cursor_->position()));
  return state;
}

Status Reader::RestoreProgressLocked(const State& state) {
  FL_ASSIGN_OR_RETURN(const std::string_view kind, state.GetBytes("kind"));
  FL_ASSIGN_OR_RETURN(const std::string_view layout, state.GetBytes("layout"));
  if (kind != format_.kind || layout != format_.layout) {
    return errors::InvalidArgument("expected the state of a ", format_.kind, '(', format_.layout,
                                   "), found that of a ", Printable(kind), '(', Printable(layout),
                                   ')');
  }
  FL_ASSIGN_OR_RETURN(records_produced_, state.GetInt("records", 0, kLargestCount));
  FL_ASSIGN_OR_RETURN(files_completed_, state.GetInt("files", 0, kLargestCount));
  FL_ASSIGN_OR_RETURN(const int64_t ranges, state.GetInt("skipped_ranges", 0, kLargestCount));
  damage_.set_ranges(ranges);
  if (!state.Has("name") && !state.Has("position")) return OkStatus();

  FL_ASSIGN_OR_RETURN(const std::string_view name, state.GetPath("name"));
  if (!state.Has("position")) {
    name_ = std::make_shared<const std::string>(name);
    return OkStatus();
  }
  FL_ASSIGN_OR_RETURN(const State* saved, state.GetChild("position"));
  FL_ASSIGN_OR_RETURN(RecordPosition position, RestorePosition(*saved));
  return OpenLocked(std::string(name), std::move(position));
}

StatusOr<std::string> Reader::Serialize() const {
  const std::lock_guard lock(mutex_);
  if (format_.keys != KeyStyle::kName) return EncodeState(SaveProgressLocked(), kPurpose);
  proto::ReaderBaseState counters;
  counters.set_work_started(files_completed_);
  counters.set_work_finished(files_completed_);
  counters.set_num_records_produced(records_produced_);
  if (name_ != nullptr) counters.set_current_work(*name_);
  return counters.SerializeAsString();
}

Status Reader::Deserialize(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  ResetLocked();
  const Status status = DeserializeLocked(bytes);
  if (!status.ok()) ResetLocked();
  return WithContext(status, Cat("cannot restore the ", format_.kind, ", which is now reset"));
}

Status Reader::DeserializeLocked(std::string_view bytes) {
  const StatusOr<State> state = DecodeState(bytes, kPurpose);
  if (state.ok()) return RestoreProgressLocked(*state);
  const StatusOr<proto::ReaderBaseState> counters = ParseCounters(bytes);
  if (format_.keys != KeyStyle::kName) {
    if (!counters.ok() || bytes.empty()) return state.status();
    return errors::InvalidArgument("found the state of a WholeFileReader or an IdentityReader");
  }
  FL_RETURN_IF_ERROR(counters.status());
  files_completed_ = counters->work_finished();
  records_produced_ = counters->num_records_produced();
  name_ = std::make_shared<const std::string>(counters->current_work());
  return OkStatus();
}

StatusOr<State> Reader::Save() const {
  const std::lock_guard lock(mutex_);
  State state = SaveProgressLocked();
  std::vector<State> next;
  for (const std::string& name : next_names_) next.emplace_back().SetPath("name", name);
  state.SetChildren("next", std::move(next));

  std::vector<State> known;
  known.reserve(known_files_.size());
  for (const auto& [name, identity] : known_files_) {
    State& file = known.emplace_back();
    file.SetPath("name", name);
    file.SetInt("size", identity.size);
    file.SetInt("hash", identity.hash);
  }
  state.SetChildren("known", std::move(known));
  return state;
}

Status Reader::Restore(const State& state) {
  const std::lock_guard lock(mutex_);
  FL_RETURN_IF_ERROR(RestoreProgressLocked(state));
  FL_ASSIGN_OR_RETURN(const std::span<const State> next, state.GetChildren("next"));
  for (const State& file : next) {
    FL_ASSIGN_OR_RETURN(next_names_.emplace_back(), file.GetPath("name"));
  }
  FL_ASSIGN_OR_RETURN(const std::span<const State> known, state.GetChildren("known"));
  for (const State& file : known.first(std::min(known.size(), kMaxKnownFiles))) {
    std::string name;
    FileIdentity identity;
    FL_ASSIGN_OR_RETURN(name, file.GetPath("name"));
    FL_ASSIGN_OR_RETURN(identity.size, file.GetInt("size", 0, INT64_MAX));
    FL_ASSIGN_OR_RETURN(identity.hash, file.GetInt("hash", 0, UINT32_MAX));
    FL_RETURN_IF_ERROR(CheckKnownFile(name, identity));
    known_files_[name] = identity;
  }
  return OkStatus();
}

// A file that is gone or unreadable may never be needed again. If it is, that read will say so.
Status Reader::CheckKnownFile(const std::string& name, const FileIdentity& saved) const {
  const std::string path = format_.file_of ? format_.file_of(files_, name) : name;
  const StatusOr<FileInfo> info = files_.Stat(path);
  if (!info.ok() || info->kind != FileInfo::Kind::kFile) return OkStatus();
  const StatusOr<std::unique_ptr<InputFile>> file = files_.Open(path);
  const StatusOr<FileIdentity> found = file.ok() ? Identify(**file) : file.status();
  return found.ok() ? CheckSameFile(path, saved, *found) : OkStatus();
}

}  // namespace feedline
