// Tells whether a graph holds the pipeline that a snapshot was taken of.
#ifndef FEEDLINE_RUNTIME_SNAPSHOT_PIPELINE_IDENTITY_H_
#define FEEDLINE_RUNTIME_SNAPSHOT_PIPELINE_IDENTITY_H_

#include <map>
#include <string>
#include <vector>

#include "feedline/io/storage/file_system.h"
#include "feedline/runtime/graph/graph.h"
#include "feedline/runtime/resource/state.h"

namespace feedline {

// The pipeline is the nodes that make a saved resource, take one as an input or enqueue, with all
// that they need. Other nodes may come and go. The pipeline's constants may name other folders, if
// the files are there. Not thread-safe.
class PipelineIdentity {
 public:
  // Both must outlive it.
  PipelineIdentity(const Graph& graph, FileSystem& files);

  const Graph& graph() const { return graph_; }

  // `makers` are the nodes that made the resources.
  std::vector<State> Describe(const std::vector<std::string>& makers);

  // FAILED_PRECONDITION that names a node which differs. Gives the constants that name another
  // folder, each as a rewriting of the whole of its old value.
  StatusOr<std::vector<RemappedPath>> Compare(std::span<const State> saved);

 private:
  struct Name {
    std::string stored;  // Before the path map.
    std::string current;
    size_t folder;
  };
  // Of a node and the functions that it calls. The hash leaves out the folders of the names.
  struct Digest {
    uint64_t hash = 0;
    std::vector<std::string> folders;
    std::vector<Name> names;
  };
  class Digester;
  // Paths as the graph was stored with them, by what the path map made of them.
  using StoredPaths = std::map<std::string, std::string_view, std::less<>>;

  const Digest& DigestOf(int id);
  Status FindMoves(const Digest& now, const State& then, std::vector<RemappedPath>& moves) const;

  const Graph& graph_;
  FileSystem& files_;
  StoredPaths stored_;
  std::map<int, Digest> digests_;  // Constants may be large, and snapshots frequent.
};

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_SNAPSHOT_PIPELINE_IDENTITY_H_
