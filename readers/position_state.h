// A cursor's position as part of saved state.
#ifndef FEEDLINE_READERS_POSITION_STATE_H_
#define FEEDLINE_READERS_POSITION_STATE_H_

#include "feedline/formats/record_cursor.h"
#include "feedline/runtime/resource/state.h"

namespace feedline {

State SavePosition(const RecordPosition& position);

// DATA_LOSS if `state` is not from SavePosition.
StatusOr<RecordPosition> RestorePosition(const State& state);

}  // namespace feedline

#endif  // FEEDLINE_READERS_POSITION_STATE_H_
