// The ops that tf.data writes besides those of dataset_ops.cc. Attrs that only tune TensorFlow's
// runtime are left out.
#include "feedline/ops/families.h"
#include "feedline/ops/parts.h"

namespace feedline::ops {
namespace {

using Names = std::initializer_list<std::string_view>;

OpDef& WithInputs(OpDef& op, Names inputs) {
  for (const std::string_view input : inputs) op.Input(input);
  return op;
}

OpDef& AddDataset(OpRegistry& ops, std::string_view name, std::string_view doc, Names inputs) {
  return WithInputs(WithSpec(AddHidden(ops, name, doc).Output("handle: variant")), inputs);
}

OpDef& AddTransformation(OpRegistry& ops, std::string_view name, std::string_view doc,
                         Names inputs = {}) {
  return WithInputs(AddDataset(ops, name, doc, {"input_dataset: variant"}), inputs);
}

// For one whose attr `function` gets each element and `other_arguments`.
OpDef& AddCalling(OpRegistry& ops, std::string_view name, std::string_view doc,
                  std::string_view function, Names inputs = {}) {
  return WithInputs(AddTransformation(ops, name, doc, {"other_arguments: Targuments"}), inputs)
      .Attr(Cat(function, ": func"))
      .Attr("Targuments: list(type) >= 0");
}

void DefineMaps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view doc, Names inputs) -> OpDef& {
    return AddCalling(ops, name, doc, "f", inputs).Attr("preserve_cardinality: bool = false");
  };
  add("MapDataset",
      "The results of `f` for each element. The builder's Map makes it from a lambda.", {});
  add("ParallelMapDataset", "MapDataset, which always keeps its order.",
      {"num_parallel_calls: int32"});
  add("ParallelMapDatasetV2", "MapDataset, which always keeps its order.",
      {"num_parallel_calls: int64"});
  add("MapAndBatchDataset", "Maps and batches. An element that fails costs its batch.",
      {"batch_size: int64", "num_parallel_calls: int64", "drop_remainder: bool"})
      .Alias("ExperimentalMapAndBatchDataset")
      .Alias("MapAndBatchDatasetV2");
  AddCalling(ops, "FilterDataset", "The elements for which `predicate` holds.", "predicate");
  AddCalling(ops, "ParallelFilterDataset", "FilterDataset, which always keeps its order.",
             "predicate", {"num_parallel_calls: int64"});
  AddCalling(ops, "TakeWhileDataset", "The elements before the first for which `predicate` fails.",
             "predicate")
      .Alias("ExperimentalTakeWhileDataset");
  AddTransformation(ops, "ScanDataset", "A map that carries a state from element to element.",
                    {"initial_state: Tstate", "other_arguments: Targuments"})
      .Attr("f: func")
      .Attr("Tstate: list(type) >= 1")
      .Attr("Targuments: list(type) >= 0")
      .Alias("ExperimentalScanDataset");
}

void DefineInterleaves(OpRegistry& ops) {
  AddCalling(ops, "FlatMapDataset", "The datasets that `f` gives, one after the other.", "f");
  const auto add = [&](std::string_view name, std::string_view doc, Names inputs) -> OpDef& {
    return WithInputs(
        AddCalling(ops, name, doc, "f", {"cycle_length: int64", "block_length: int64"}), inputs);
  };
  constexpr std::string_view kSame = "InterleaveDataset, which always keeps its order.";
  constexpr std::string_view kBuffer = "buffer_output_elements: int64";
  constexpr std::string_view kPrefetch = "prefetch_input_elements: int64";
  add("InterleaveDataset",
      "`cycle_length` of the datasets that `f` gives take turns, `block_length` elements each.",
      {});
  add("ParallelInterleaveDatasetV2", kSame, {"num_parallel_calls: int64"})
      .Alias("ParallelInterleaveDatasetV3");
  add("ParallelInterleaveDatasetV4", kSame, {kBuffer, kPrefetch, "num_parallel_calls: int64"});
  add("LegacyParallelInterleaveDatasetV2", kSame, {kBuffer, kPrefetch});
  add("ParallelInterleaveDataset", kSame, {"sloppy: bool", kBuffer, kPrefetch})
      .Alias("ExperimentalParallelInterleaveDataset");
}

void DefineWindows(OpRegistry& ops) {
  AddTransformation(ops, "WindowDataset", "Runs of elements, with a dataset for each component.",
                    {"size: int64", "shift: int64", "stride: int64", "drop_remainder: bool"});
  OpDef& group = AddTransformation(ops, "GroupByWindowDataset",
                                   "Gathers elements by their keys, and gives the dataset that "
                                   "`reduce_func` makes of each window.")
                     .Alias("ExperimentalGroupByWindowDataset");
  for (const std::string_view function : {"key_func", "reduce_func", "window_size_func"}) {
    const std::string captured = Cat(function, "_other_arguments");
    group.Input(Cat(captured, ": T", captured))
        .Attr(Cat(function, ": func"))
        .Attr(Cat('T', captured, ": list(type) >= 0"));
  }
  AddTransformation(ops, "UnbatchDataset", "The rows of each element.")
      .Alias("ExperimentalUnbatchDataset");
  AddTransformation(ops, "ParallelBatchDataset", "BatchDatasetV2, which always keeps its order.",
                    {"batch_size: int64", "num_parallel_calls: int64", "drop_remainder: bool"});
}

void DefineJoins(OpRegistry& ops) {
  AddDataset(ops, "ZipDataset", "An element of each input, up to the end of the shortest.",
             {"input_datasets: N * variant"})
      .Attr("N: int >= 1");
  AddTransformation(ops, "ConcatenateDataset", "One dataset and then another.",
                    {"another_dataset: variant"});
  AddDataset(ops, "DirectedInterleaveDataset",
             "Each element comes from the dataset that the selector names.",
             {"selector_input_dataset: variant", "data_input_datasets: N * variant"})
      .Attr("N: int >= 1")
      .Attr("stop_on_empty_dataset: bool = false")
      .Alias("ExperimentalDirectedInterleaveDataset");
}

void DefineOtherSources(OpRegistry& ops) {
  const auto add_csv = [&](std::string_view name) -> OpDef& {
    return AddDataset(ops, name, "The rows of CSV files, with a component for each column.",
                      {"filenames: string", "compression_type: string", "buffer_size: int64",
                       "header: bool", "field_delim: string", "use_quote_delim: bool",
                       "na_value: string", "select_cols: int64", "record_defaults: output_types"});
  };
  add_csv("CSVDataset").Alias("ExperimentalCSVDataset");
  add_csv("CSVDatasetV2").Input("exclude_cols: int64");
  const auto add_random = [&](std::string_view name) -> OpDef& {
    return AddDataset(ops, name, "Random numbers of 32 bits, without end.",
                      {"seed: int64", "seed2: int64"})
        .Attr("rerandomize_each_iteration: bool = false");
  };
  add_random("RandomDataset").Alias("ExperimentalRandomDataset");
  add_random("RandomDatasetV2").Input("seed_generator: resource");
  OpDef& generator = AddDataset(ops, "GeneratorDataset",
                                "What `next_func` gives, until it goes out of range.", {});
  for (const std::string_view function : {"init_func", "next_func", "finalize_func"}) {
    generator.Input(Cat(function, "_other_args: T", function, "_args"))
        .Attr(Cat(function, ": func"))
        .Attr(Cat('T', function, "_args: list(type) >= 0"));
  }
}

void DefineOtherStages(OpRegistry& ops) {
  constexpr std::string_view kCache =
      "Keeps its first whole pass in memory, whatever `filename` is, and repeats that.";
  AddTransformation(ops, "CacheDataset", kCache, {"filename: string"});
  AddTransformation(ops, "CacheDatasetV2", kCache, {"filename: string", "cache: resource"});
  ops.Add("DummyMemoryCache", "The empty `cache` of a CacheDatasetV2.")
      .Output("handle: resource")
      .BuilderName("");
  const auto add_shuffle = [&](std::string_view name) -> OpDef& {
    return AddTransformation(ops, name, "ShuffleDataset and then RepeatDataset.",
                             {"buffer_size: int64", "seed: int64", "seed2: int64", "count: int64"})
        .Attr("reshuffle_each_iteration: bool = true");
  };
  add_shuffle("ShuffleAndRepeatDataset");
  add_shuffle("ShuffleAndRepeatDatasetV2").Input("seed_generator: resource");
  AddTransformation(ops, "IgnoreErrorsDataset", "Passes over the elements that fail.")
      .Attr("log_warning: bool = false")
      .Alias("ExperimentalIgnoreErrorsDataset");
  AddTransformation(ops, "AssertCardinalityDataset", "Fails unless its input has so many elements.",
                    {"cardinality: int64"});
  AddTransformation(ops, "RebatchDataset", "Its input, for one replica.", {"num_replicas: int64"})
      .Alias("ExperimentalRebatchDataset");
  AddTransformation(ops, "AutoShardDataset", "Its input, for one worker.",
                    {"num_workers: int64", "index: int64"})
      .Alias("ExperimentalAutoShardDataset");
  constexpr std::string_view kHint = "Its input, unchanged.";
  AddTransformation(ops, "RewriteDataset", kHint, {"rewrite_name: string"});
  AddTransformation(ops, "FinalizeDataset", kHint);
  AddTransformation(ops, "OptimizeDatasetV2", kHint,
                    {"optimizations_enabled: string", "optimizations_disabled: string",
                     "optimizations_default: string"});
  AddTransformation(ops, "PrivateThreadPoolDataset", kHint, {"num_threads: int64"})
      .Alias("ExperimentalPrivateThreadPoolDataset")
      .Alias("MaxIntraOpParallelismDataset")
      .Alias("ExperimentalMaxIntraOpParallelismDataset");
}

OpDef& AddIteratorOp(OpRegistry& ops, std::string_view name, std::string_view doc, Names inputs,
                     Trait trait) {
  return WithInputs(AddHidden(ops, name, doc).Traits({trait}), inputs);
}

void DefineOtherIterators(OpRegistry& ops) {
  WithSpec(AddIteratorOp(ops, "OneShotIterator", "An iterator that starts by itself.", {},
                         Trait::kResource))
      .Output("handle: resource")
      .Attr("dataset_factory: func")
      .Attr("container: string = ''")
      .Attr("shared_name: string = ''");
  AddIteratorOp(ops, "IteratorToStringHandle", "A string that names an iterator, for a feed.",
                {"resource_handle: resource"}, Trait::kObserves)
      .Output("string_handle: string")
      .Alias("MultiDeviceIteratorToStringHandle");
  AddIteratorOp(ops, "IteratorFromStringHandleV2", "The iterator that such a string names.",
                {"string_handle: string"}, Trait::kObserves)
      .Output("resource_handle: resource")
      .Alias("IteratorFromStringHandle")
      .Alias("MultiDeviceIteratorFromStringHandle");
  AddIteratorOp(ops, "IteratorGetNextAsOptional", "The next element, or none at the end.",
                {"iterator: resource"}, Trait::kStateful)
      .Output("optional: variant");
  AddIteratorOp(ops, "RewindIterator",
                "Begins the next pass, as a repeat would. TensorFlow lacks it.",
                {"iterator: resource"}, Trait::kStateful);
  AddIteratorOp(ops, "MultiDeviceIteratorInit", "MakeIterator. All devices share the one iterator.",
                {"dataset: variant", "multi_device_iterator: resource", "max_buffer_size: int64"},
                Trait::kStateful)
      .Traits({Trait::kAssigns})
      .Output("incarnation_id: int64");
  WithSpec(AddIteratorOp(
               ops, "MultiDeviceIteratorGetNextFromShard", "IteratorGetNext, for any device.",
               {"multi_device_iterator: resource", "shard_num: int32", "incarnation_id: int64"},
               Trait::kStateful))
      .Output("components: output_types");
  WithSpec(AddIteratorOp(ops, "DatasetToSingleElement",
                         "The element of a dataset that has just one.", {"dataset: variant"},
                         Trait::kObserves))
      .Output("components: output_types");
  WithSpec(AddIteratorOp(
               ops, "ReduceDataset", "The state that `f` leaves after all the elements.",
               {"input_dataset: variant", "initial_state: Tstate", "other_arguments: Targuments"},
               Trait::kObserves))
      .Output("components: output_types")
      .Attr("f: func")
      .Attr("Tstate: list(type) >= 1")
      .Attr("Targuments: list(type) >= 0");
}

}  // namespace

void DefineTfDataOps(OpRegistry& ops) {
  DefineMaps(ops);
  DefineInterleaves(ops);
  DefineWindows(ops);
  DefineJoins(ops);
  DefineOtherSources(ops);
  DefineOtherStages(ops);
  DefineOtherIterators(ops);
}

}  // namespace feedline::ops
