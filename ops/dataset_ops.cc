#include "feedline/ops/families.h"
#include "feedline/ops/parts.h"

namespace feedline::ops {
namespace {

constexpr std::string_view kMetadata = "metadata: string = ''";
constexpr std::string_view kComponentTypes = "Toutput_types: list(type) >= 1";

OpDef& AddSource(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return ops.Add(name, doc).Output("handle: variant");
}

OpDef& AddStage(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddSource(ops, name, doc).Input("input_dataset: variant");
}

void AddFileSource(OpRegistry& ops, std::string_view name, std::string_view doc) {
  AddSource(ops, name, doc)
      .Input("filenames: string")
      .Input("compression_type: string")
      .Input("buffer_size: int64")
      .Attr(kMetadata);
}

OpDef& AddFixedLength(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddSource(ops, name, doc)
      .Input("filenames: string")
      .Input("header_bytes: int64")
      .Input("record_bytes: int64")
      .Input("footer_bytes: int64")
      .Input("buffer_size: int64")
      .Attr(kMetadata);
}

void DefineSources(OpRegistry& ops) {
  WithSpec(AddSource(ops, "RangeDataset", "The numbers from `start` up to `stop`, excluded.")
               .Input("start: int64")
               .Input("stop: int64")
               .Input("step: int64"))
      .Attr(kMetadata)
      .Attr("replicate_on_split: bool = false");
  AddSource(ops, "TensorSliceDataset", "The rows of `components`, along their first dimension.")
      .Input("components: Toutput_types")
      .Attr(kComponentTypes)
      .Attr(kOutputShapes)
      .Attr("is_files: bool = false")
      .Attr(kMetadata)
      .Attr("replicate_on_split: bool = false");
  AddSource(ops, "TensorDataset", "A dataset whose one element is `components`.")
      .Input("components: Toutput_types")
      .Attr(kComponentTypes)
      .Attr(kOutputShapes)
      .Attr(kMetadata);
  AddFileSource(ops, "TextLineDataset", "The lines of text files, without their LF or CRLF.");
  AddFileSource(ops, "TFRecordDataset", "The records of TFRecord files.");
  AddFixedLength(ops, "FixedLengthRecordDataset",
                 "The records between each file's header and footer. A partial one is an error.");
  AddFixedLength(ops, "FixedLengthRecordDatasetV2",
                 "FixedLengthRecordDataset for files that may be compressed.")
      .Input("compression_type: string");
}

OpDef& AddShuffle(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return WithSpec(AddStage(ops, name, doc)
                      .Input("buffer_size: int64")
                      .Input("seed: int64")
                      .Input("seed2: int64")
                      .Attr("reshuffle_each_iteration: bool = true"))
      .Attr(kMetadata);
}

void AddCounted(OpRegistry& ops, std::string_view name, std::string_view doc) {
  WithSpec(AddStage(ops, name, doc).Input("count: int64")).Attr(kMetadata);
}

void DefineSelections(OpRegistry& ops) {
  WithSpec(AddStage(ops, "ShardDataset", "The elements whose position mod `num_shards` is `index`.")
               .Input("num_shards: int64")
               .Input("index: int64")
               .Attr("require_non_empty: bool = false"))
      .Attr(kMetadata);
  AddShuffle(ops, "ShuffleDataset",
             "Draws at random from a sliding buffer of elements. Seeds of 0 and 0 mean a new order "
             "for each iterator.");
  AddShuffle(ops, "ShuffleDatasetV3", "ShuffleDataset as newer graphs write it.")
      .Input("seed_generator: resource")
      .BuilderName("");
  ops.Add("DummySeedGenerator", "The empty `seed_generator` of a ShuffleDatasetV3.")
      .Output("handle: resource")
      .BuilderName("");
  AddCounted(ops, "RepeatDataset", "The input `count` times over, or for ever if it is negative.");
  AddCounted(ops, "TakeDataset", "The first `count` elements, or all if it is negative.");
  AddCounted(ops, "SkipDataset", "All but the first `count` elements, or none if it is negative.");
  WithSpec(AddStage(ops, "PrefetchDataset",
                    "Reads up to `buffer_size` elements ahead on a worker; -1 picks a size.")
               .Input("buffer_size: int64"))
      .Attr("slack_period: int = 0")
      .Attr("legacy_autotune: bool = true")
      .Attr("buffer_size_min: int = 0")
      .Attr(kMetadata);
}

OpDef& AddPaddedBatch(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddStage(ops, name, doc)
      .Input("batch_size: int64")
      .Input("padded_shapes: N * int64")
      .Input("padding_values: Toutput_types");
}

void AddPaddingAttrs(OpDef& op) {
  op.Attr(kComponentTypes).Attr(kOutputShapes).Attr("N: int >= 1").Attr(kMetadata);
}

void DefineBatches(OpRegistry& ops) {
  WithSpec(AddStage(ops, "BatchDataset", "Stacks `batch_size` elements, or fewer at the end.")
               .Input("batch_size: int64"))
      .Attr(kMetadata);
  WithSpec(AddStage(ops, "BatchDatasetV2", "BatchDataset that can drop a short last batch.")
               .Input("batch_size: int64")
               .Input("drop_remainder: bool")
               .Attr("parallel_copy: bool = false"))
      .Attr(kMetadata);
  AddPaddingAttrs(AddPaddedBatch(
      ops, "PaddedBatchDataset",
      "Stacks elements after padding them to `padded_shapes`, where -1 is the batch's longest."));
  AddPaddingAttrs(AddPaddedBatch(ops, "PaddedBatchDatasetV2",
                                 "PaddedBatchDataset that can drop a short last batch.")
                      .Input("drop_remainder: bool")
                      .Attr("parallel_copy: bool = false"));
}

// TensorFlow wraps datasets in these to tune its own runtime.
void DefineHints(OpRegistry& ops) {
  const auto add = [&](std::string_view name) -> OpDef& {
    return AddStage(ops, name, "Its input, unchanged.").BuilderName("");
  };
  WithSpec(add("OptionsDataset").Attr("serialized_options: string")).Attr(kMetadata);
  WithSpec(add("OptimizeDataset").Input("optimizations: string"))
      .Attr("optimization_configs: list(string) = []");
  WithSpec(add("ModelDataset")
               .Attr("algorithm: int = 0")
               .Attr("cpu_budget: int = 0")
               .Attr("ram_budget: int = 0"));
}

OpDef& AddIterator(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return WithSpec(ops.Add(name, doc)
                      .Output("handle: resource")
                      .Attr("shared_name: string")
                      .Attr("container: string")
                      .Traits({Trait::kResource}));
}

void DefineIterators(OpRegistry& ops) {
  AddIterator(ops, "IteratorV2", "A place in a dataset, which MakeIterator sets.")
      .BuilderName("Iterator")
      .Alias("Iterator")
      .Alias("MultiDeviceIterator");
  AddIterator(ops, "DatasetIterator",
              "An iterator that can restore snapshots of `dataset`, C++ functions included. "
              "MakeInitializableIterator adds it.")
      .Attr("dataset: tensor")
      .BuilderName("");
  ops.Add("MakeIterator", "Sets an iterator to the start of a dataset.")
      .Input("dataset: variant")
      .Input("iterator: resource")
      .Traits({Trait::kStateful, Trait::kAssigns});
  WithSpec(ops.Add("IteratorGetNext", "The next element. OUT_OF_RANGE at the end.")
               .Input("iterator: resource")
               .Output("components: output_types")
               .Traits({Trait::kStateful})
               .Alias("IteratorGetNextSync"));
  ops.Add("SerializeIterator", "The place of an iterator, buffers included, as a value.")
      .Input("resource_handle: resource")
      .Output("serialized: variant")
      .Attr("external_state_policy: int = 0")
      .Traits({Trait::kObserves});
  ops.Add("DeserializeIterator", "Moves an initialized iterator to a place that was serialized.")
      .Input("resource_handle: resource")
      .Input("serialized: variant")
      .Traits({Trait::kStateful});
}

}  // namespace

void DefineDatasetOps(OpRegistry& ops) {
  DefineSources(ops);
  DefineSelections(ops);
  DefineBatches(ops);
  DefineHints(ops);
  DefineIterators(ops);
}

}  // namespace feedline::ops
