#include "feedline/formats/schema/schema.h"

#include <algorithm>
#include <climits>
#include <set>

#include "feedline/io/stream/encoding.h"
#include "feedline/proto/parsing.h"
#include "feedline/proto/schema.pb.h"
#include "google/protobuf/text_format.h"

namespace feedline {
namespace {

using Features = google::protobuf::RepeatedPtrField<metadata::Feature>;
using Names = google::protobuf::RepeatedPtrField<std::string>;

std::optional<std::vector<int64_t>> FixedShapeOf(const metadata::Feature& feature, bool is_list) {
  if (!feature.has_shape()) return std::nullopt;
  // With a count of frames, presence speaks of whole lists, and a missing list has no frames.
  const bool counts_frames = CountsFrames(feature, is_list);
  if (!counts_frames && feature.presence().has_min_fraction() &&
      feature.presence().min_fraction() < 1) {
    return std::nullopt;
  }
  std::vector<int64_t> shape;
  for (int i = counts_frames ? 1 : 0; i < feature.shape().dim_size(); ++i) {
    const auto& dim = feature.shape().dim(i);
    if (!dim.has_size() || dim.size() < 0) return std::nullopt;
    shape.push_back(dim.size());
  }
  return shape;
}

bool HasOneValue(const metadata::Feature& feature) {
  const auto is_one = [](const auto& count) { return count.min() == 1 && count.max() == 1; };
  if (feature.has_shape()) {
    return std::ranges::all_of(feature.shape().dim(),
                               [](const auto& dim) { return dim.size() == 1; });
  }
  const auto& levels = feature.value_counts().value_count();
  return is_one(feature.value_count()) || (levels.size() == 1 && is_one(levels[0]));
}

bool IsCurrent(const metadata::Feature& feature) {
  const metadata::LifecycleStage stage = feature.lifecycle_stage();
  return !feature.deprecated() && (stage == metadata::UNKNOWN_STAGE || stage == metadata::BETA ||
                                   stage == metadata::PRODUCTION);
}

bool Has(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// A feature that says nothing is in the schema's default environments, or in all if it has none.
bool IsIn(std::string_view environment, const metadata::Feature& feature, const Names& defaults) {
  if (environment.empty() || Has(feature.in_environment(), environment)) return true;
  if (Has(feature.not_in_environment(), environment)) return false;
  return defaults.empty() ? feature.in_environment().empty() : Has(defaults, environment);
}

void CollectEnvironments(const Features& features, std::set<std::string_view>& names) {
  for (const metadata::Feature& feature : features) {
    names.insert(feature.in_environment().begin(), feature.in_environment().end());
    names.insert(feature.not_in_environment().begin(), feature.not_in_environment().end());
    CollectEnvironments(feature.struct_domain().feature(), names);
  }
}

Status CheckEnvironment(const metadata::Schema& schema, std::string_view environment) {
  if (environment.empty()) return OkStatus();
  const Names& defaults = schema.default_environment();
  std::set<std::string_view> names(defaults.begin(), defaults.end());
  CollectEnvironments(schema.feature(), names);
  if (names.contains(environment)) return OkStatus();
  std::string found;
  for (const std::string_view name : names) found += Cat(found.empty() ? "" : ", ", Quote(name));
  return errors::InvalidArgument("there is no environment ", Quote(environment), "; found ",
                                 found.empty() ? "none" : found);
}

StatusOr<std::vector<const metadata::Feature*>> InUse(const Features& features,
                                                      std::string_view environment,
                                                      const Names& defaults) {
  std::vector<const metadata::Feature*> kept;
  std::set<std::string_view> names;
  for (const metadata::Feature& feature : features) {
    if (!IsCurrent(feature) || !IsIn(environment, feature, defaults)) continue;
    if (!names.insert(feature.name()).second) {
      return errors::InvalidArgument("the feature ", Quote(feature.name()), " is declared twice");
    }
    kept.push_back(&feature);
  }
  return kept;
}

void Describe(const std::vector<FeatureDeclaration>& declarations,
              const SpecInference::Observations& observations, Features& out) {
  for (const FeatureDeclaration& declaration : declarations) {
    const SpecInference::Observation& seen = observations.at(declaration.name);
    metadata::Feature& feature = *out.Add();
    feature.set_name(declaration.name);
    feature.set_type(declaration.kind == FeatureKind::kBytes   ? metadata::BYTES
                     : declaration.kind == FeatureKind::kInt64 ? metadata::INT
                                                               : metadata::FLOAT);
    if (seen.present == 0) continue;
    feature.mutable_presence()->set_min_count(1);
    if (seen.present == seen.possible) feature.mutable_presence()->set_min_fraction(1);
    if (declaration.shape) {
      metadata::FixedShape& shape = *feature.mutable_shape();
      for (const int64_t size : *declaration.shape) shape.add_dim()->set_size(size);
    } else {
      feature.mutable_value_count()->set_min(seen.fewest_values);
      feature.mutable_value_count()->set_max(seen.most_values);
    }
  }
}

// Every binary schema has one of these bytes, as the tag of a feature's type or a small length.
bool HasControlBytes(std::string_view bytes) {
  return std::ranges::any_of(bytes, [](unsigned char byte) { return byte < '\t'; });
}

Status ParseText(std::string_view contents, metadata::Schema& schema,
                 const std::function<void(std::string_view)>& warn) {
  FL_ASSIGN_OR_RETURN(const std::string text, DecodeText(contents));
  return proto::ParseText(text, schema, [&](std::string_view warning) {
    if (warning.find("metadata.Ignored") == std::string_view::npos) {
      warn(Cat("part of a schema is ignored: ", warning));
    }
  });
}

}  // namespace

StatusOr<SchemaPtr> ParseSchema(std::string_view contents,
                                const std::function<void(std::string_view)>& warn) {
  FL_RETURN_IF_ERROR(CheckLimit(Limit::kGraphBytes, contents.size(), "the schema"));
  if (contents.size() >= INT_MAX) return errors::ResourceExhausted("a schema holds under 2 GiB");
  auto schema = std::make_shared<metadata::Schema>();
  if (EncodingFromMark(contents) || !HasControlBytes(contents)) {
    FL_RETURN_IF_ERROR(ParseText(contents, *schema, warn));
  } else if (!proto::ParseBinary(contents, *schema)) {
    return errors::InvalidArgument("expected a tf.metadata Schema, binary or text, found bytes ",
                                   "that start with ", Quote(contents.substr(0, 24)));
  }
  if (schema->feature().empty()) {
    return errors::InvalidArgument("expected a tf.metadata Schema, found no `feature` in it");
  }
  return schema;
}

StatusOr<SchemaPtr> LoadSchema(FileSystem& files, const std::string& path,
                               const std::function<void(std::string_view)>& warn) {
  FL_ASSIGN_OR_RETURN(const std::string contents, ReadWholeFile(files, path, Limit::kGraphBytes));
  StatusOr<SchemaPtr> schema = ParseSchema(contents, warn);
  if (!schema.ok()) return WithContext(schema.status(), Quote(path));
  return schema;
}

StatusOr<FeaturesInUse> FindFeaturesInUse(const metadata::Schema& schema,
                                          std::string_view environment) {
  FL_RETURN_IF_ERROR(CheckEnvironment(schema, environment));
  const Names& defaults = schema.default_environment();
  FeaturesInUse found;
  FL_ASSIGN_OR_RETURN(found.features, InUse(schema.feature(), environment, defaults));
  const auto sequence = std::ranges::find_if(found.features, [](const metadata::Feature* feature) {
    return feature->name() == kSequence;
  });
  if (sequence == found.features.end()) return found;
  FL_ASSIGN_OR_RETURN(found.feature_lists,
                      InUse((*sequence)->struct_domain().feature(), environment, defaults));
  found.features.erase(sequence);
  return found;
}

bool CountsFrames(const metadata::Feature& feature, bool is_list) {
  return is_list && feature.shape().dim_size() >= 2;
}

FeatureDeclaration ToDeclaration(const metadata::Feature& feature, bool is_list) {
  const FeatureKind kind = feature.type() == metadata::BYTES   ? FeatureKind::kBytes
                           : feature.type() == metadata::INT   ? FeatureKind::kInt64
                           : feature.type() == metadata::FLOAT ? FeatureKind::kFloat
                                                               : FeatureKind::kUnset;
  FeatureDeclaration declaration{feature.name(), kind, FixedShapeOf(feature, is_list)};
  declaration.is_optional_scalar = !is_list && !declaration.shape && HasOneValue(feature);
  return declaration;
}

StatusOr<ExampleSpec> SpecFromSchema(const metadata::Schema& schema, std::string_view environment) {
  FL_ASSIGN_OR_RETURN(const FeaturesInUse used, FindFeaturesInUse(schema, environment));
  ExampleSpec spec;
  for (const auto* each : used.features) spec.features.push_back(ToDeclaration(*each, false));
  for (const auto* each : used.feature_lists) {
    spec.feature_lists.push_back(ToDeclaration(*each, true));
  }
  return spec;
}

SchemaPtr InferSchema(const SpecInference& inference) {
  const ExampleSpec spec = inference.spec();
  auto schema = std::make_shared<metadata::Schema>();
  Describe(spec.features, inference.features(), *schema->mutable_feature());
  if (!spec.feature_lists.empty()) {
    metadata::Feature& sequence = *schema->add_feature();
    sequence.set_name(std::string(kSequence));
    sequence.set_type(metadata::STRUCT);
    Describe(spec.feature_lists, inference.feature_lists(),
             *sequence.mutable_struct_domain()->mutable_feature());
  }
  return schema;
}

std::string SchemaToText(const metadata::Schema& schema) {
  // Unknown fields of a binary schema would be printed by number, which cannot be read back.
  metadata::Schema known = schema;
  known.DiscardUnknownFields();
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  printer.PrintToString(known, &text);
  return text;
}

}  // namespace feedline
