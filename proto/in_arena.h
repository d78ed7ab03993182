// A message that may be dropped after memory has run out.
#ifndef FEEDLINE_PROTO_IN_ARENA_H_
#define FEEDLINE_PROTO_IN_ARENA_H_

#include "google/protobuf/arena.h"

namespace feedline::proto {

// An allocation that fails can leave a message half changed, and its destructor then crashes. The
// messages of an arena are freed with no destructor.
template <typename Message>
Message& NewIn(google::protobuf::Arena& arena) {
  return *Message::default_instance().New(&arena);
}

}  // namespace feedline::proto

#endif  // FEEDLINE_PROTO_IN_ARENA_H_
