// Saying which columns a loader is to give.
#ifndef FEEDLINE_LOADERS_DECODE_FEATURES_H_
#define FEEDLINE_LOADERS_DECODE_FEATURES_H_

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "feedline/formats/schema/schema.h"
#include "feedline/loaders/loader.h"
#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

namespace loaders {
class ValueDecoder;
}  // namespace loaders

// How a record holds a feature's values.
enum class FeatureEncoding {
  kList,    // As a list of bytes, floats or int64s.
  kRaw,     // As one bytes value of little-endian numbers, which DecodeRaw would read.
  kTensor,  // As one bytes value that SerializeTensor wrote.
};

// One feature of an Example, feature list of a SequenceExample, or column of a CSV file.
struct FeatureRequest {
  std::string name;
  // Left unset, the type and the shape are the schema's or are inferred.
  DataType dtype = DT_INVALID;
  // Of one record's values, or one frame's. Without one the column is ragged. So it is if the first
  // size is -1, and the others are then the shape of each entry. With kTensor any size may be -1,
  // which for any but the first gives a column of arrays.
  std::optional<Shape> shape = Shape();
  // For a record that lacks a dense feature: a scalar, or as many values as the shape holds.
  Tensor default_value;

  // The rest is not for CSV.
  FeatureEncoding encoding = FeatureEncoding::kList;
  // A scalar of `dtype`, with which a row that is short in its first dimension is filled.
  Tensor pad;
  // Cuts a row that is long in its first dimension, which is otherwise an error.
  bool truncate = false;
  // Internal: what becomes of each value of a bytes feature; see ImageFeature.
  std::shared_ptr<const loaders::ValueDecoder> decoder;
  // With no shape: a record has one value or none, so a table has a nullable column and no lists.
  bool is_optional_scalar = false;
};

struct FeatureSelection {
  // With none of either, the loader gives every feature.
  std::vector<FeatureRequest> features;
  std::vector<FeatureRequest> feature_lists;
  // Gives every feature also where some are requested, so that those only correct the rest.
  bool keep_others = false;
  // The path of a tf.metadata Schema. Without one, what is not declared is inferred.
  std::string schema;
  // In place of a path, such as another loader's schema().
  SchemaPtr parsed_schema;
  // One of the schema's environments. Features outside it are not read. Empty means all.
  std::string environment;
  // Inference looks at all of the data up to this size, and otherwise at a third as much, spread
  // over it. The default is 384 MiB, and 48 MiB for URLs.
  std::optional<int64_t> infer_bytes;

  // Internal.
  bool wants_all() const { return keep_others || (features.empty() && feature_lists.empty()); }
  // Internal: whether it leaves anything open and has no schema.
  bool needs_inference() const;
};

namespace loaders {

// What a schema or inference says. A feature that cannot be read has no type.
struct KnownFeatures {
  SchemaPtr schema;
  std::vector<FeatureRequest> features;
  std::vector<FeatureRequest> feature_lists;
  std::string source;  // For messages.
};

StatusOr<KnownFeatures> FromSchema(SchemaPtr schema, std::string_view environment,
                                   std::string source);
// Nothing if the selection has no schema.
StatusOr<KnownFeatures> FromGivenSchema(const LoaderOptions& options,
                                        const FeatureSelection& selection);

// What to read, given what was asked for and what is known. A feature that cannot be read is an
// error if it is asked for by name. Among all the others it is left out, with a warning.
StatusOr<std::vector<FeatureRequest>> Select(const std::vector<FeatureRequest>& requests,
                                             bool wants_all, std::vector<FeatureRequest> known,
                                             std::string_view source,
                                             const std::function<void(std::string_view)>& warn);

// For each of `selected`: whether `infers` holds and no request gave its type.
std::vector<bool> WhichAreInferred(const std::vector<FeatureRequest>& selected,
                                   const std::vector<FeatureRequest>& requests, bool infers);

// The defaults, as text that differs if they do.
std::string DescribeDefaults(const std::vector<FeatureRequest>& features);

}  // namespace loaders
}  // namespace feedline

#endif  // FEEDLINE_LOADERS_DECODE_FEATURES_H_
