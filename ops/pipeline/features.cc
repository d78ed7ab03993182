#include "feedline/ops/pipeline/features.h"

#include "feedline/ops/builder/node_builder.h"

namespace feedline::ops {
namespace {

using Strings = std::vector<std::string>;

enum class Part { kExample, kContext, kFeatureLists };

// A spec, as the parallel lists that the parsing ops take.
struct Columns {
  Strings sparse_keys;
  DataTypeList sparse_types;
  Strings dense_keys;
  DataTypeList dense_types;
  PartialShapeList dense_shapes;
  InputList dense_defaults;
  std::vector<bool> allow_missing;
};

StatusOr<Tensor> DefaultOf(const std::optional<Literal>& given, DataType dtype,
                           const Shape& shape) {
  if (!given) return Tensor::Allocate(dtype, {0});
  FL_ASSIGN_OR_RETURN(const Tensor value, given->As(dtype));
  if (value.num_elements() != shape.CheckedNumElements()) {
    return errors::InvalidArgument("expected a default that fills ", shape, ", found ", value);
  }
  return value.Reshaped(shape);
}

Status AddDense(const FixedLenFeature& feature, Part part, Columns& columns) {
  if (part == Part::kFeatureLists) {
    return errors::InvalidArgument("a feature list needs FixedLenSequenceFeature or VarLenFeature");
  }
  FL_ASSIGN_OR_RETURN(const Tensor value,
                      DefaultOf(feature.default_value, feature.dtype, feature.shape));
  columns.dense_shapes.emplace_back(feature.shape);
  columns.dense_defaults.emplace_back(value);
  return OkStatus();
}

Status AddDense(const FixedLenSequenceFeature& feature, Part part, Columns& columns) {
  if (part == Part::kContext) {
    return errors::InvalidArgument("the context needs FixedLenFeature or VarLenFeature");
  }
  if (part == Part::kFeatureLists) {
    if (feature.default_value)
      return errors::InvalidArgument("a feature list cannot choose its padding");
    columns.dense_shapes.emplace_back(feature.shape);
    columns.allow_missing.push_back(feature.allow_missing);
    return OkStatus();
  }
  if (!feature.allow_missing) {
    return errors::InvalidArgument("in an Example, a sequence needs allow_missing");
  }
  FL_ASSIGN_OR_RETURN(const Tensor padding,
                      feature.default_value ? DefaultOf(feature.default_value, feature.dtype, {})
                                            : Tensor::Zeros(feature.dtype, {}));
  columns.dense_shapes.emplace_back(feature.shape.WithLeading(-1));
  columns.dense_defaults.emplace_back(padding);
  return OkStatus();
}

template <typename Feature>
Status AddFeature(const std::string& name, const Feature& feature, Part part, Columns& columns) {
  if (feature.dtype != DT_FLOAT && feature.dtype != DT_INT64 && feature.dtype != DT_STRING) {
    return errors::InvalidArgument("expected float, int64 or string, found ", feature.dtype);
  }
  if constexpr (std::is_same_v<Feature, VarLenFeature>) {
    columns.sparse_keys.push_back(name);
    columns.sparse_types.push_back(feature.dtype);
    return OkStatus();
  } else {
    if (!feature.shape.CheckedNumElements()) {
      return errors::InvalidArgument("expected a whole shape, found ", feature.shape);
    }
    columns.dense_keys.push_back(name);
    columns.dense_types.push_back(feature.dtype);
    return AddDense(feature, part, columns);
  }
}

Columns ToColumns(const Scope& scope, const FeatureMap& spec, Part part) {
  Columns columns;
  for (const auto& entry : spec) {
    const auto add = [&](const auto& kind) { return AddFeature(entry.first, kind, part, columns); };
    scope.UpdateStatus(WithContext(std::visit(add, entry.second), "feature " + Quote(entry.first)));
  }
  return columns;
}

ParsedFeatures::Map ByKey(const Strings& keys, const OutputList& outputs) {
  ParsedFeatures::Map features;
  for (size_t i = 0; i < keys.size(); ++i) features[keys[i]] = outputs[i];
  return features;
}

// The outputs whose names start with `prefix`.
ParsedFeatures Collect(const Scope& scope, const Operation& parse, std::string_view prefix,
                       const Columns& columns) {
  const auto outputs = [&](std::string_view name) { return parse.outputs(Cat(prefix, name)); };
  ParsedFeatures::Map features = ByKey(columns.dense_keys, outputs("dense_values"));
  const OutputList indices = outputs("sparse_indices");
  const OutputList values = outputs("sparse_values");
  const OutputList shapes = outputs("sparse_shapes");
  for (size_t i = 0; i < columns.sparse_keys.size(); ++i) {
    features[columns.sparse_keys[i]] = SparseOutput{indices[i], values[i], shapes[i]};
  }
  return {scope, std::move(features)};
}

template <typename T>
T Find(const Scope& scope, const ParsedFeatures::Map& features, const std::string& name,
       std::string_view other_kind) {
  const auto found = features.find(name);
  if (found == features.end()) {
    scope.UpdateStatus(errors::NotFound("the spec has no feature ", Quote(name)));
  } else if (const T* value = std::get_if<T>(&found->second)) {
    return *value;
  } else {
    scope.UpdateStatus(errors::InvalidArgument("feature ", Quote(name), " is ", other_kind,
                                               "; ask for it with ", other_kind, "()"));
  }
  return {};
}

}  // namespace

Output ParsedFeatures::dense(const std::string& name) const {
  return Find<Output>(scope_, features_, name, "sparse");
}

SparseOutput ParsedFeatures::sparse(const std::string& name) const {
  return Find<SparseOutput>(scope_, features_, name, "dense");
}

ParsedFeatures ParseFeatures(const Scope& scope, const Input& serialized, const FeatureMap& spec) {
  const Columns columns = ToColumns(scope, spec, Part::kExample);
  const Operation parse = NodeBuilder(scope, "ParseExampleV2")
                              .Input(serialized)
                              .Input(Strings())
                              .Input(columns.sparse_keys)
                              .Input(columns.dense_keys)
                              .Input(Strings())
                              .Inputs(columns.dense_defaults)
                              .Attr("num_sparse", std::ssize(columns.sparse_keys))
                              .Attr("sparse_types", columns.sparse_types)
                              .Attr("ragged_value_types", DataTypeList())
                              .Attr("ragged_split_types", DataTypeList())
                              .Attr("dense_shapes", columns.dense_shapes)
                              .Build();
  return Collect(scope, parse, "", columns);
}

ParsedSequences ParseSequenceFeatures(const Scope& scope, const Input& serialized,
                                      const FeatureMap& context, const FeatureMap& feature_lists) {
  const Columns fixed = ToColumns(scope, context, Part::kContext);
  const Columns lists = ToColumns(scope, feature_lists, Part::kFeatureLists);
  Tensor allow_missing(DT_BOOL, {std::ssize(lists.allow_missing)});
  std::copy(lists.allow_missing.begin(), lists.allow_missing.end(),
            allow_missing.mutable_flat<bool>().begin());
  const Operation parse = NodeBuilder(scope, "ParseSequenceExampleV2")
                              .Input(serialized)
                              .Input(Strings())
                              .Input(fixed.sparse_keys)
                              .Input(fixed.dense_keys)
                              .Input(Strings())
                              .Input(lists.sparse_keys)
                              .Input(lists.dense_keys)
                              .Input(Strings())
                              .Input(allow_missing)
                              .Inputs(fixed.dense_defaults)
                              .Attr("Ncontext_sparse", std::ssize(fixed.sparse_keys))
                              .Attr("context_sparse_types", fixed.sparse_types)
                              .Attr("context_dense_shapes", fixed.dense_shapes)
                              .Attr("Nfeature_list_sparse", std::ssize(lists.sparse_keys))
                              .Attr("Nfeature_list_dense", std::ssize(lists.dense_keys))
                              .Attr("feature_list_sparse_types", lists.sparse_types)
                              .Attr("feature_list_dense_types", lists.dense_types)
                              .Attr("feature_list_dense_shapes", lists.dense_shapes)
                              .Build();
  return {Collect(scope, parse, "context_", fixed),
          Collect(scope, parse, "feature_list_", lists),
          {scope, ByKey(lists.dense_keys, parse.outputs("feature_list_dense_lengths"))}};
}

}  // namespace feedline::ops
