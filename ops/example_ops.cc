#include "feedline/ops/families.h"

namespace feedline::ops {
namespace {

// An attr that lists the types of some features.
std::string Types(std::string_view name, std::string_view default_value = "") {
  return Cat(name, ": list({float, int64, string}) >= 0", default_value);
}

std::string OptionalTypes(std::string_view name) { return Types(name, " = []"); }

OpDef& AddFeatureOutputs(OpDef& op, std::string_view sparse_count) {
  return op.Output(Cat("sparse_indices: ", sparse_count, " * int64"))
      .Output("sparse_values: sparse_types")
      .Output(Cat("sparse_shapes: ", sparse_count, " * int64"))
      .Output("dense_values: Tdense")
      .Traits({Trait::kParses});
}

OpDef& AddContextOutputs(OpDef& op) {
  return op.Output("context_sparse_indices: Ncontext_sparse * int64")
      .Output("context_sparse_values: context_sparse_types")
      .Output("context_sparse_shapes: Ncontext_sparse * int64")
      .Output("context_dense_values: Tcontext_dense")
      .Traits({Trait::kParses});
}

OpDef& AddListOutputs(OpDef& op) {
  return op.Output("feature_list_sparse_indices: Nfeature_list_sparse * int64")
      .Output("feature_list_sparse_values: feature_list_sparse_types")
      .Output("feature_list_sparse_shapes: Nfeature_list_sparse * int64")
      .Output("feature_list_dense_values: feature_list_dense_types");
}

OpDef& AddFirstSequenceAttrs(OpDef& op) {
  return op.Attr("Ncontext_sparse: int >= 0 = 0")
      .Attr("Ncontext_dense: int >= 0 = 0")
      .Attr("Nfeature_list_sparse: int >= 0 = 0")
      .Attr("Nfeature_list_dense: int >= 0 = 0")
      .Attr(OptionalTypes("context_sparse_types"))
      .Attr(OptionalTypes("Tcontext_dense"))
      .Attr(OptionalTypes("feature_list_dense_types"))
      .Attr("context_dense_shapes: list(shape) >= 0 = []")
      .Attr(OptionalTypes("feature_list_sparse_types"))
      .Attr("feature_list_dense_shapes: list(shape) >= 0 = []");
}

void DefineExampleParsers(OpRegistry& ops) {
  OpDef& first = ops.Add("ParseExample",
                         "Parses a vector of Examples into sparse and dense features. An empty "
                         "default makes a dense feature required, and a shape that starts with -1 "
                         "pads it.");
  AddFeatureOutputs(first, "Nsparse")
      .Input("serialized: string")
      .Input("names: string")
      .Input("sparse_keys: Nsparse * string")
      .Input("dense_keys: Ndense * string")
      .Input("dense_defaults: Tdense")
      .Attr("Nsparse: int >= 0")
      .Attr("Ndense: int >= 0")
      .Attr(Types("sparse_types"))
      .Attr(Types("Tdense"))
      .Attr("dense_shapes: list(shape) >= 0");

  OpDef& second =
      ops.Add("ParseExampleV2",
              "Parses one Example, or a vector of them, into sparse, dense and ragged features.");
  AddFeatureOutputs(second, "num_sparse")
      .Output("ragged_values: ragged_value_types")
      .Output("ragged_row_splits: ragged_split_types")
      .Input("serialized: string")
      .Input("names: string")
      .Input("sparse_keys: string")
      .Input("dense_keys: string")
      .Input("ragged_keys: string")
      .Input("dense_defaults: Tdense")
      .Attr(Types("Tdense"))
      .Attr("num_sparse: int >= 0")
      .Attr(Types("sparse_types"))
      .Attr(Types("ragged_value_types"))
      .Attr("ragged_split_types: list({int32, int64}) >= 0")
      .Attr("dense_shapes: list(shape) >= 0");

  OpDef& single =
      ops.Add("ParseSingleExample", "Parses one Example into sparse and dense features.");
  AddFeatureOutputs(single, "num_sparse")
      .Input("serialized: string")
      .Input("dense_defaults: Tdense")
      .Attr("num_sparse: int >= 0")
      .Attr("sparse_keys: list(string) >= 0")
      .Attr("dense_keys: list(string) >= 0")
      .Attr(Types("sparse_types"))
      .Attr(Types("Tdense"))
      .Attr("dense_shapes: list(shape) >= 0");
}

void DefineSequenceParsers(OpRegistry& ops) {
  OpDef& first =
      ops.Add("ParseSequenceExample",
              "Parses a vector of SequenceExamples into context features and feature "
              "lists. Dense lists are padded to the longest, and come with their lengths.");
  AddListOutputs(AddContextOutputs(first))
      .Output("feature_list_dense_lengths: Nfeature_list_dense * int64")
      .Input("serialized: string")
      .Input("debug_name: string")
      .Input("context_dense_defaults: Tcontext_dense")
      .Attr("feature_list_dense_missing_assumed_empty: list(string) >= 0")
      .Attr("context_sparse_keys: list(string) >= 0")
      .Attr("context_dense_keys: list(string) >= 0")
      .Attr("feature_list_sparse_keys: list(string) >= 0")
      .Attr("feature_list_dense_keys: list(string) >= 0");
  AddFirstSequenceAttrs(first);

  OpDef& second = ops.Add("ParseSequenceExampleV2",
                          "Parses one SequenceExample, or a vector of them, into sparse, dense and "
                          "ragged context features and feature lists.");
  AddContextOutputs(second)
      .Output("context_ragged_values: context_ragged_value_types")
      .Output("context_ragged_row_splits: context_ragged_split_types");
  AddListOutputs(second)
      .Output("feature_list_dense_lengths: Nfeature_list_dense * int64")
      .Output("feature_list_ragged_values: feature_list_ragged_value_types")
      .Output("feature_list_ragged_outer_splits: feature_list_ragged_split_types")
      .Output("feature_list_ragged_inner_splits: feature_list_ragged_split_types")
      .Input("serialized: string")
      .Input("debug_name: string")
      .Input("context_sparse_keys: string")
      .Input("context_dense_keys: string")
      .Input("context_ragged_keys: string")
      .Input("feature_list_sparse_keys: string")
      .Input("feature_list_dense_keys: string")
      .Input("feature_list_ragged_keys: string")
      .Input("feature_list_dense_missing_assumed_empty: bool")
      .Input("context_dense_defaults: Tcontext_dense")
      .Attr("Ncontext_sparse: int >= 0 = 0")
      .Attr(OptionalTypes("Tcontext_dense"))
      .Attr(OptionalTypes("context_sparse_types"))
      .Attr(OptionalTypes("context_ragged_value_types"))
      .Attr("context_ragged_split_types: list({int32, int64}) >= 0 = []")
      .Attr("context_dense_shapes: list(shape) >= 0 = []")
      .Attr("Nfeature_list_sparse: int >= 0 = 0")
      .Attr("Nfeature_list_dense: int >= 0 = 0")
      .Attr(OptionalTypes("feature_list_dense_types"))
      .Attr(OptionalTypes("feature_list_sparse_types"))
      .Attr(OptionalTypes("feature_list_ragged_value_types"))
      .Attr("feature_list_ragged_split_types: list({int32, int64}) >= 0 = []")
      .Attr("feature_list_dense_shapes: list(shape) >= 0 = []");

  OpDef& single = ops.Add("ParseSingleSequenceExample",
                          "Parses one SequenceExample into context features and feature lists.");
  AddListOutputs(AddContextOutputs(single))
      .Input("serialized: string")
      .Input("feature_list_dense_missing_assumed_empty: string")
      .Input("context_sparse_keys: Ncontext_sparse * string")
      .Input("context_dense_keys: Ncontext_dense * string")
      .Input("feature_list_sparse_keys: Nfeature_list_sparse * string")
      .Input("feature_list_dense_keys: Nfeature_list_dense * string")
      .Input("context_dense_defaults: Tcontext_dense")
      .Input("debug_name: string");
  AddFirstSequenceAttrs(single);
}

}  // namespace

void DefineExampleOps(OpRegistry& ops) {
  DefineExampleParsers(ops);
  DefineSequenceParsers(ops);
}

}  // namespace feedline::ops
