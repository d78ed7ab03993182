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

Status CheckKinds(std::string_view what, const SpecInference::Observations& earlier,
                  const SpecInference::Observations& later) {
  for (const auto& [name, seen] : later) {
    if (seen.mixed_kinds) {
      return errors::InvalidArgument("the ", what, ' ', Quote(name), ": expected one kind, found ",
                                     seen.kind, " and another");
    }
    const auto before = earlier.find(name);
    if (before == earlier.end() || before->second.present == 0 || seen.present == 0) continue;
    if (before->second.kind != seen.kind) {
      return errors::InvalidArgument("the ", what, ' ', Quote(name), ": expected ",
                                     before->second.kind, " as in earlier records, found ",
                                     seen.kind);
    }
  }
  return OkStatus();
}

}  // namespace

void SpecInference::Observation::Add(const Feature& feature) {
  const int64_t count = std::ssize(feature);
  Add(Observation{.kind = feature.kind,
                  .present = feature.kind == FeatureKind::kUnset ? 0 : 1,
                  .possible = 1,
                  .fewest_values = count,
                  .most_values = count});
}

void SpecInference::Observation::Add(const Observation& later) {
  possible += later.possible;
  if (later.present == 0) return;
  mixed_kinds |= later.mixed_kinds || (present > 0 && kind != later.kind);
  if (present == 0 || (most_values == 0 && later.most_values > 0)) kind = later.kind;
  fewest_values = present == 0 ? later.fewest_values : std::min(fewest_values, later.fewest_values);
  most_values = std::max(most_values, later.most_values);
  present += later.present;
}

Status SpecInference::Merge(const SpecInference& later) {
  FL_RETURN_IF_ERROR(CheckKinds("feature", features_, later.features_));
  FL_RETURN_IF_ERROR(CheckKinds("feature list", feature_lists_, later.feature_lists_));
  records_ += later.records_;
  for (const auto& [name, seen] : later.features_) features_[name].Add(seen);
  for (const auto& [name, seen] : later.feature_lists_) feature_lists_[name].Add(seen);
  return OkStatus();
}

void SpecInference::Add(const ExampleData& record) {
  ++records_;
  // Both are sorted by name, so the next feature is nearly always the next observation.
  auto next = features_.begin();
  for (const NamedFeature& entry : record.features) {
    const bool foreseen = next != features_.end() && next->first == entry.name;
    (foreseen ? (next++)->second : Find(features_, entry.name)).Add(entry.feature);
  }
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
