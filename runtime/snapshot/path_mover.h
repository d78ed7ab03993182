// Lets a snapshot follow data that has been copied elsewhere and remapped.
#ifndef FEEDLINE_RUNTIME_SNAPSHOT_PATH_MOVER_H_
#define FEEDLINE_RUNTIME_SNAPSHOT_PATH_MOVER_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "feedline/runtime/graph/graph.h"
#include "feedline/runtime/resource/state.h"

namespace feedline {

// File names sit in queues and variables like any other strings. One is moved only if it came from
// a constant that either path map rewrote: if it is that constant, matches it as a pattern, or lies
// in it as a folder. A reader's key, which is such a name with ":number" after it, is moved too.
class PathMover {
 public:
  // What the path map did when the snapshot was taken, and what it has done now.
  PathMover(std::span<const RemappedPath> then, std::span<const RemappedPath> now);

  // Rewrites the string tensors in a state.
  Status Apply(State& state) const;

  // Where `text` is now, if it is a name that has moved.
  std::optional<std::string> Move(std::string_view text) const;

 private:
  struct Pattern {
    std::string glob;
    std::string old_prefix;
    std::string new_prefix;
  };

  Status Apply(Tensor& tensor) const;
  std::optional<std::string> MoveName(std::string_view name) const;

  std::map<std::string, std::string, std::less<>> names_;
  std::vector<Pattern> patterns_;
};

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_SNAPSHOT_PATH_MOVER_H_
