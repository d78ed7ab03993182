#include "feedline/formats/schema/example_spec.h"

#include <algorithm>

namespace feedline {
namespace {

SpecInference::Observation& Find(SpecInference::Observations& all, std::string_view name) {
  const auto found = all.find(name);
  return found != all.end() ? found->second : all[std::string(name)];
}

std::vector<FeatureDeclaration> Declare(const SpecInference::Observations& all) {
  std::vector<FeatureDeclaration> declarations;
  for (const auto& [name, seen] : all) {
    FeatureDeclaration& declaration = declarations.emplace_back();
    declaration.name = name;
    declaration.kind = seen.kind == FeatureKind::kUnset ? FeatureKind::kBytes : seen.kind;
    if (seen.present == seen.possible && seen.fewest_values == seen.most_values &&
        seen.most_values > 0) {
      declaration.shape.emplace(seen.most_values == 1 ? 0 : 1, seen.most_values);
    }
  }
  return declarations;
}

}  // namespace

void SpecInference::Observation::Add(const Feature& feature) {
  ++possible;
  if (feature.kind == FeatureKind::kUnset) return;
  const int64_t count = std::ssize(feature);
  mixed_kinds |= present > 0 && kind != feature.kind;
  if (present == 0 || (most_values == 0 && count > 0)) kind = feature.kind;
  fewest_values = present == 0 ? count : std::min(fewest_values, count);
  most_values = std::max(most_values, count);
  ++present;
}

void SpecInference::Add(const ExampleData& record) {
  ++records_;
  for (const NamedFeature& entry : record.features) Find(features_, entry.name).Add(entry.feature);
  for (const NamedFeatureList& list : record.feature_lists) {
    Observation& seen = Find(feature_lists_, list.name);
    for (const Feature& frame : list.frames) seen.Add(frame);
  }
}

SpecInference::Observations SpecInference::features() const {
  Observations features = features_;
  for (auto& [name, seen] : features) seen.possible = records_;
  return features;
}

ExampleSpec SpecInference::spec() const { return {Declare(features()), Declare(feature_lists_)}; }

}  // namespace feedline
