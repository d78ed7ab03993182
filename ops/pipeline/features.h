// Parsing Examples and SequenceExamples by a description of their features.
//
//   ParsedFeatures parsed = ops::ParseFeatures(scope, records, {
//       {"label", ops::FixedLenFeature{DT_INT64}},
//       {"pixels", ops::FixedLenFeature{DT_FLOAT, {28, 28}}},
//       {"words", ops::VarLenFeature{DT_STRING}}});
//   Output label = parsed.dense("label");
#ifndef FEEDLINE_OPS_PIPELINE_FEATURES_H_
#define FEEDLINE_OPS_PIPELINE_FEATURES_H_

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "feedline/ops/builder/input.h"
#include "feedline/ops/builder/scope.h"

namespace feedline::ops {

// Each record has exactly the values that fill `shape`. Without a default, a record that lacks the
// feature is an error. A default has as many values as the shape.
struct FixedLenFeature {
  DataType dtype = DT_INVALID;
  feedline::Shape shape = {};
  std::optional<Literal> default_value = std::nullopt;
};

// Any number of rows of `shape`, as a dense tensor that is padded to the longest of the batch.
struct FixedLenSequenceFeature {
  DataType dtype = DT_INVALID;
  feedline::Shape shape = {};
  // Whether a record may lack the feature. An Example always may, so this has to be true there.
  bool allow_missing = false;
  // What to pad with: a scalar, for Examples only. Otherwise zeros or empty strings.
  std::optional<Literal> default_value = std::nullopt;
};

// Any number of values, as a sparse tensor.
struct VarLenFeature {
  DataType dtype = DT_INVALID;
};

using FeatureMap =
    std::map<std::string, std::variant<FixedLenFeature, FixedLenSequenceFeature, VarLenFeature>>;

struct SparseOutput {
  Output indices;
  Output values;
  Output dense_shape;
};

// Asking for a feature that is not there, or is of the other kind, is an error in the scope.
class ParsedFeatures {
 public:
  using Map = std::map<std::string, std::variant<Output, SparseOutput>>;

  ParsedFeatures(Scope scope, Map features)
      : scope_(std::move(scope)), features_(std::move(features)) {}

  Output dense(const std::string& name) const;
  SparseOutput sparse(const std::string& name) const;

 private:
  Scope scope_;
  Map features_;
};

// `serialized` is one Example, or a vector of them, which puts a dimension in front of each result.
ParsedFeatures ParseFeatures(const Scope& scope, const Input& serialized, const FeatureMap& spec);

struct ParsedSequences {
  ParsedFeatures context;
  ParsedFeatures feature_lists;
  ParsedFeatures lengths;  // The steps of each dense feature list, before padding.
};

// The same for SequenceExamples. FixedLenFeature is for the context, FixedLenSequenceFeature for
// the feature lists, and VarLenFeature for both.
ParsedSequences ParseSequenceFeatures(const Scope& scope, const Input& serialized,
                                      const FeatureMap& context, const FeatureMap& feature_lists);

}  // namespace feedline::ops

#endif  // FEEDLINE_OPS_PIPELINE_FEATURES_H_
