// Saved state as bytes, with a version and a checksum. docs/snapshots.md describes the format.
#ifndef FEEDLINE_RUNTIME_SNAPSHOT_STATE_CODEC_H_
#define FEEDLINE_RUNTIME_SNAPSHOT_STATE_CODEC_H_

#include <functional>
#include <string>
#include <string_view>

#include "feedline/runtime/resource/resource.h"
#include "feedline/runtime/resource/state.h"

namespace feedline {

// `purpose` says what the bytes are, such as "snapshot" or "reader state". It is stored, checked on
// decoding, and used in errors. Handles are stored as the keys of their resources.
StatusOr<std::string> EncodeState(const State& state, std::string_view purpose);

// Gives the resource for a stored handle.
using HandleResolver = std::function<StatusOr<ResourcePtr>(const ResourceKey& key)>;

// DATA_LOSS for bytes that are cut or damaged, INVALID_ARGUMENT for bytes that are something else,
// and FAILED_PRECONDITION for a newer version of the format. Without `resolve`, handles are
// refused.
StatusOr<State> DecodeState(std::string_view bytes, std::string_view purpose,
                            const HandleResolver& resolve = nullptr);

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_SNAPSHOT_STATE_CODEC_H_
