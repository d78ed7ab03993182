#include "feedline/loaders/decode/features.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "feedline/loaders/decode/advice.h"
#include "feedline/readers/feature_tensors.h"

namespace feedline {

bool FeatureSelection::needs_inference() const {
  if (!schema.empty() || parsed_schema != nullptr) return false;
  const auto untyped = [](const FeatureRequest& request) { return request.dtype == DT_INVALID; };
  return wants_all() || std::ranges::any_of(features, untyped) ||
         std::ranges::any_of(feature_lists, untyped);
}

namespace loaders {
namespace {

Status Unknown(std::string_view name, const std::vector<FeatureRequest>& known,
               std::string_view source) {
  constexpr size_t kMostListed = 30;
  std::string names;
  for (size_t i = 0; i < std::min(known.size(), kMostListed); ++i) {
    names += Cat(i == 0 ? "" : ", ", Quote(known[i].name));
  }
  std::vector<std::string> all;
  for (const FeatureRequest& each : known) all.push_back(each.name);
  const std::optional<std::string> nearest = NearestName(name, all);
  return errors::InvalidArgument("there is no feature ", Quote(name), " in ", source, "; found ",
                                 known.empty() ? "none" : names,
                                 known.size() > kMostListed ? " and more" : "",
                                 nearest ? Cat("; the nearest is ", Quote(*nearest)) : "");
}

std::string Unreadable(std::string_view name, std::string_view source) {
  return Cat("the feature ", Quote(name), " of ", source, " is not of type BYTES, INT or FLOAT");
}

std::vector<FeatureRequest> ToRequests(const std::vector<FeatureDeclaration>& declarations) {
  std::vector<FeatureRequest> requests;
  for (const auto& [name, kind, shape, is_optional_scalar] : declarations) {
    requests.push_back(
        {name, kind == FeatureKind::kUnset ? DT_INVALID : DataTypeOf(kind), std::nullopt});
    requests.back().is_optional_scalar = is_optional_scalar;
    if (shape) requests.back().shape = Shape(*shape);
  }
  return requests;
}

}  // namespace

StatusOr<KnownFeatures> FromSchema(SchemaPtr schema, std::string_view environment,
                                   std::string source) {
  const StatusOr<ExampleSpec> spec = SpecFromSchema(*schema, environment);
  FL_RETURN_IF_ERROR(WithContext(spec.status(), source));
  if (!environment.empty()) source = Cat("the environment ", Quote(environment), " of ", source);
  return KnownFeatures{std::move(schema), ToRequests(spec->features),
                       ToRequests(spec->feature_lists), std::move(source)};
}

StatusOr<KnownFeatures> FromGivenSchema(const LoaderOptions& options,
                                        const FeatureSelection& selection) {
  if (selection.parsed_schema != nullptr) {
    if (!selection.schema.empty()) return errors::InvalidArgument("give one schema, not two");
    return FromSchema(selection.parsed_schema, selection.environment, "the schema");
  }
  if (selection.schema.empty()) {
    if (selection.environment.empty()) return KnownFeatures();
    return errors::InvalidArgument("environment needs a schema");
  }
  FL_ASSIGN_OR_RETURN(SchemaPtr schema,
                      LoadSchema(*options.file_system, selection.schema, options.warn));
  return FromSchema(std::move(schema), selection.environment, Quote(selection.schema));
}

StatusOr<std::vector<FeatureRequest>> Select(const std::vector<FeatureRequest>& requests,
                                             bool wants_all, std::vector<FeatureRequest> known,
                                             std::string_view source,
                                             const std::function<void(std::string_view)>& warn) {
  absl::flat_hash_map<std::string, size_t> places;
  for (size_t i = 0; i < known.size(); ++i) places.emplace(known[i].name, i);
  absl::flat_hash_set<std::string> seen;
  std::vector<FeatureRequest> chosen;
  for (const FeatureRequest& request : requests) {
    if (!seen.insert(request.name).second) {
      return errors::InvalidArgument("the feature ", Quote(request.name), " is asked for twice");
    }
    const auto place = places.find(request.name);
    if (place == places.end()) {
      if (request.dtype == DT_INVALID) return Unknown(request.name, known, source);
      chosen.push_back(known.emplace_back(request));
    } else {
      if (request.dtype != DT_INVALID) known[place->second] = request;
      chosen.push_back(known[place->second]);
    }
    if (chosen.back().dtype == DT_INVALID) {
      return errors::InvalidArgument(Unreadable(request.name, source), "; declare its type");
    }
  }
  if (!wants_all) return chosen;
  std::erase_if(known, [&](const FeatureRequest& feature) {
    if (feature.dtype == DT_INVALID)
      warn(Cat(Unreadable(feature.name, source), ", and is not read"));
    return feature.dtype == DT_INVALID;
  });
  return known;
}

std::vector<bool> WhichAreInferred(const std::vector<FeatureRequest>& selected,
                                   const std::vector<FeatureRequest>& requests, bool infers) {
  absl::flat_hash_set<std::string> declared;
  for (const FeatureRequest& request : requests) {
    if (request.dtype != DT_INVALID) declared.insert(request.name);
  }
  std::vector<bool> inferred;
  for (const FeatureRequest& feature : selected) {
    inferred.push_back(infers && !declared.contains(feature.name));
  }
  return inferred;
}

std::string DescribeDefaults(const std::vector<FeatureRequest>& features) {
  std::string text;
  for (const FeatureRequest& feature : features) {
    if (!feature.default_value.valid()) continue;
    text += Cat(text.empty() ? "defaults " : ", ", feature.name, '=',
                SummarizeValues(feature.default_value, feature.default_value.num_elements()));
  }
  return text;
}

}  // namespace loaders
}  // namespace feedline
