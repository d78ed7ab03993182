// Batches of columns straight from files, with no graph. examples.h, csv.h and records.h make them.
#ifndef FEEDLINE_LOADERS_LOADER_H_
#define FEEDLINE_LOADERS_LOADER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "feedline/base/meter.h"
#include "feedline/datasets/dataset.h"
#include "feedline/formats/record_cursor.h"
#include "feedline/formats/schema/schema.h"

namespace feedline {

enum class OnDamage { kRaise, kSkip };

// Any but the first makes a loader indexed: it knows where every record is, and is one sequence of
// epochs, of which shard i of n has every n-th record from the i-th on. See docs/orders.md.
enum class Order {
  kStreamed,  // As the files are read, through the pool if there is one.
  kIndexed,   // File order. With a pool size, kShuffled.
  kShuffled,  // kGlobal for plain local files, and otherwise kBlocks.
  kGlobal,    // A uniform permutation.
  kBlocks,    // Runs of neighbours from all over the data, mixed in bounded memory.
};

// Some of the records, by their numbers in file order. One that is named twice comes twice.
struct Subset {
  std::vector<int64_t> rows;
  std::optional<int64_t> mask_size;  // If set, the files must have just so many records.
};

std::shared_ptr<const Subset> SelectRows(std::vector<int64_t> rows);
// `mask` has a value for each record.
std::shared_ptr<const Subset> SelectMask(const std::vector<bool>& mask);

namespace loaders {
struct IndexedPlan;
struct Mapping;

// Internal: a way through an indexed loader's steps.
struct Route {
  std::optional<int64_t> epoch;  // First, a pass begins at this epoch.
  int64_t skip = 0;              // Then so many steps are passed over, or gone back if endless.
  int64_t every = 1;             // From there, one step in so many is taken.
};
}  // namespace loaders

struct LoaderOptions {
  // A name that exists is taken literally, and a folder stands for the data files below it. Any
  // other is a pattern, which has to match a file.
  std::vector<std::string> files;
  int64_t batch_size = 256;
  // The size of the shuffle pool, in records. With 0, records come in file order; otherwise the
  // order of the files is shuffled too. Each epoch is shuffled anew and ends before the next
  // begins.
  int64_t shuffle = 0;
  // One seed gives one order, whatever `threads` is. Without one, the order is new each time.
  std::optional<int64_t> seed;
  // Negative means for ever. Batches run on from one epoch into the next.
  int64_t epochs = 1;
  // The shards of the same files hold each record exactly once, whatever their other options.
  int64_t shard_index = 0;
  int64_t shard_count = 1;
  Compression compression = Compression::kAuto;
  bool drop_remainder = false;
  // kSkip passes over the damaged ranges of files with a warning, up to `max_skipped` of them
  // unless that is negative. An intact record that does not fit its declaration is never skipped.
  OnDamage on_damage = OnDamage::kRaise;
  int64_t max_skipped = -1;
  // Gets the warnings about data and schemas, on any thread.
  std::function<void(std::string_view)> warn = Warn;
  // 0 means one a core.
  int threads = 0;
  // Null means DefaultFileSystem().
  std::shared_ptr<FileSystem> file_system;
  // So many files take turns, a record each, and are read and inflated side by side.
  int64_t interleave = 1;
  // A local folder that keeps what is fetched from stores, and the most that it may hold; see
  // FetchOptions.
  std::string cache;
  std::optional<int64_t> cache_bytes;
  Order order = Order::kStreamed;
  // For kBlocks: how many runs are open. Where the number of shards divides it, each fetches only
  // its own. The default is 192, or 64 for a little compressed data.
  std::optional<int64_t> strands;
  // Null means all records. Any other makes the loader indexed.
  std::shared_ptr<const Subset> select;
  // Indexed shards need one seed, so theirs is 0 if none is given. This asks the same of one alone.
  bool is_shard = false;
  std::shared_ptr<Meter> meter;  // Internal.
};

// What one column of a loader is.
struct ColumnInfo {
  // Internal: whether the values of a record, or of a frame in a feature list, vary in number.
  bool has_ragged_cells() const { return ragged_rank > (is_feature_list ? 1 : 0); }

  std::string name;
  DataType dtype = DT_STRING;
  // How many of the dimensions after the batch's vary in size: 0 for a dense column.
  int ragged_rank = 0;
  // The fixed dimensions that follow those.
  Shape inner_shape;
  bool is_feature_list = false;
  // The one that was declared, or no tensor.
  Tensor default_value;
  // If `dtype` is DT_VARIANT, each element is an array of this type and shape, in which -1 stands
  // for a size that varies; see ArrayAt.
  DataType array_dtype = DT_INVALID;
  Shape array_shape;
  // With a ragged_rank of 1: a row has one entry or none, which in a table is a value or null.
  bool is_optional_scalar = false;
  // Its strings are UTF-8, and in a table they are text.
  bool is_text = false;
  // If batches are nested, the keys that lead to it. A key may have slashes of its own.
  std::vector<std::string> path;
  // If its values number classes that have names.
  std::vector<std::string> class_names;
};

// One column of a batch. If it is ragged, row i is entries row_splits[0][i] up to
// row_splits[0][i+1] of the next level, and the last level is `values`.
struct Column {
  Tensor values;
  TensorList row_splits;
  // For lists: a bool for each row, true where it is empty because the record lacks the feature.
  // No tensor if there is no such row.
  Tensor absent;
};

// A Column for each of the loader's columns(), in that order.
using ColumnBatch = std::vector<Column>;

// Reads and decodes ahead on its own threads. Used by one thread at a time.
class Loader {
 public:
  virtual ~Loader() = default;

  virtual const std::vector<ColumnInfo>& columns() const = 0;
  // The files that the names stood for.
  virtual const std::vector<std::string>& files() const = 0;
  // The one that was given or inferred, or null.
  virtual const SchemaPtr& schema() const = 0;

  // Replaces `batch` with the next one; false at the end. The records ahead of a fault in a file
  // come before its error, and an error repeats: no call passes over records. After UNAVAILABLE,
  // the next call asks the store again. `interrupted` is asked now and then, and true makes the
  // call CANCELLED with nothing lost.
  virtual StatusOr<bool> Next(ColumnBatch& batch,
                              const std::function<bool()>& interrupted = nullptr) = 0;

  // The batches of one pass, the same on every shard. FAILED_PRECONDITION unless the loader is
  // indexed and has an end.
  virtual StatusOr<int64_t> Length() const = 0;

  // Goes through the files again, in a new order if they are shuffled.
  virtual void Rewind() = 0;

  // The place after the last batch that Next gave. It says where the records of the shuffle pool
  // are, and waits for no store.
  virtual StatusOr<std::string> Save() = 0;
  // Goes on from a saved place. The files may have moved, and `threads` and the skipping options
  // may differ; any other difference is refused with the cause, and nothing changes.
  // An indexed loader's state is JSON, and also fits any other shard, batch size and epochs.
  virtual Status Restore(std::string_view saved) = 0;

  // How many damaged ranges have been skipped, those met in reading ahead included.
  virtual int64_t skipped() const = 0;

  // A new loader with the same columns and options, of one range of one file. It is never sharded.
  // UNIMPLEMENTED unless this one reads TFRecord, fixed-length or line files.
  virtual StatusOr<std::unique_ptr<Loader>> ForRange(std::string path, ByteRange range) const = 0;

  // A new loader with the same options and seed, at its start.
  virtual std::unique_ptr<Loader> Fresh() const = 0;

  // The same batches, to build on. An element has each column's values and then its row splits.
  virtual Dataset dataset() const = 0;

  // What it has read so far, and where the time went. Any thread may ask.
  virtual ReadStats stats() const = 0;

  // Internal: Next in two parts, for a caller that may yet fail to take the batch. Peek gives the
  // same one, or null at the end, until Pop delivers it. It heeds ScopedInterruption.
  virtual StatusOr<std::shared_ptr<const ColumnBatch>> Peek() = 0;
  virtual void Pop() = 0;

  // Internal: null unless it is indexed.
  virtual std::shared_ptr<const loaders::IndexedPlan> plan() const = 0;
  // Internal: gives the number of steps that are then left, or -1 if there is no end.
  virtual StatusOr<int64_t> Seek(const loaders::Route& route) = 0;

  // Internal: whether one of its files can be read only once.
  virtual bool HasPipe() const = 0;
  // Internal: what is done to each batch, or null; see map.h. Setting it keeps the place, and has
  // the batches ahead made anew, which fails for a pipe.
  virtual std::shared_ptr<const loaders::Mapping> mapping() const = 0;
  virtual Status SetMapping(std::shared_ptr<const loaders::Mapping> mapping) = 0;
};

using LoaderPtr = std::unique_ptr<Loader>;

}  // namespace feedline

#endif  // FEEDLINE_LOADERS_LOADER_H_
