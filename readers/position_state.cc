#include "feedline/readers/position_state.h"

namespace feedline {

State SavePosition(const RecordPosition& position) {
  State state;
  state.SetInt("offset", static_cast<int64_t>(position.offset));
  state.SetInt("index", position.index);
  if (!position.key.empty()) state.SetBytes("key", position.key);
  if (position.file) {
    state.SetInt("file_size", position.file->size);
    state.SetInt("file_hash", position.file->hash);
  }
  return state;
}

StatusOr<RecordPosition> RestorePosition(const State& state) {
  constexpr int64_t kLargest = INT64_MAX / 2;  // Leaves room to count on.
  RecordPosition position;
  FL_ASSIGN_OR_RETURN(position.offset, state.GetInt("offset", 0, kLargest));
  FL_ASSIGN_OR_RETURN(position.index, state.GetInt("index", 0, kLargest));
  if (state.Has("key")) {
    FL_ASSIGN_OR_RETURN(position.key, state.GetBytes("key"));
  }
  if (state.Has("file_size")) {
    FileIdentity& file = position.file.emplace();
    FL_ASSIGN_OR_RETURN(file.size, state.GetInt("file_size", FileIdentity::kPipe, INT64_MAX));
    FL_ASSIGN_OR_RETURN(file.hash, state.GetInt("file_hash", 0, UINT32_MAX));
  }
  return position;
}

}  // namespace feedline
