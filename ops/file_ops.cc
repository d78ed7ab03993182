#include "feedline/ops/families.h"

namespace feedline::ops {

void DefineFileOps(OpRegistry& ops) {
  ops.Add("ReadFile", "All the bytes of a file.")
      .Input("filename: string")
      .Output("contents: string")
      .Traits({Trait::kUsesFiles});
  ops.Add("WriteFile",
          "Creates or replaces a file, and any missing folders above it. The file has either its "
          "old contents or all of the new ones, even after a crash.")
      .Input("filename: string")
      .Input("contents: string")
      .Traits({Trait::kStateful, Trait::kWritesFiles});
  ops.Add("MatchingFiles",
          "The sorted paths that match a pattern or a vector of patterns. `*`, `?` and `[a-z]` "
          "match within one part of a path.")
      .Input("pattern: string")
      .Output("filenames: string")
      .Traits({Trait::kUsesFiles});
  ops.Add("ShardedFilename", "The name of one shard, such as `data-00003-of-00012`.")
      .Input("basename: string")
      .Input("shard: int32")
      .Input("num_shards: int32")
      .Output("filename: string");
  ops.Add("ShardedFilespec", "The pattern that matches every name from ShardedFilename.")
      .Input("basename: string")
      .Input("num_shards: int32")
      .Output("filename: string");
}

}  // namespace feedline::ops
