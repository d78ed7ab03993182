// Which features to read from Examples or SequenceExamples, and in what form.
#ifndef FEEDLINE_FORMATS_SCHEMA_EXAMPLE_SPEC_H_
#define FEEDLINE_FORMATS_SCHEMA_EXAMPLE_SPEC_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "feedline/formats/example/codec.h"

namespace feedline {

struct FeatureDeclaration {
  bool operator==(const FeatureDeclaration& other) const = default;

  std::string name;
  FeatureKind kind = FeatureKind::kUnset;
  // Of the values in one record or, for a feature list, in one frame. Without it they are ragged.
  std::optional<std::vector<int64_t>> shape;
};

struct ExampleSpec {
  bool operator==(const ExampleSpec& other) const = default;

  std::vector<FeatureDeclaration> features;  // The context, in a SequenceExample.
  std::vector<FeatureDeclaration> feature_lists;
};

// Works out a spec from the records that it is shown.
class SpecInference {
 public:
  // What has been seen of one feature in all records, or of one feature list in all frames.
  struct Observation {
    // The first that came with values, or else the first at all.
    FeatureKind kind = FeatureKind::kUnset;
    bool mixed_kinds = false;
    int64_t present = 0;  // Records or frames in which it had a kind.
    int64_t possible = 0;
    int64_t fewest_values = 0;
    int64_t most_values = 0;

    void Add(const Feature& feature);
    void Add(const Observation& later);
  };
  using Observations = std::map<std::string, Observation, std::less<>>;

  void Add(const ExampleData& record);
  // Adds what was seen of later records. If a feature would then have two kinds, which no spec can
  // say, it fails and changes nothing.
  Status Merge(const SpecInference& later);

  int64_t records() const { return records_; }
  Observations features() const;
  const Observations& feature_lists() const { return feature_lists_; }

  // Sorted by name. A feature is dense if it always came with the same number of values, and a
  // scalar if that is 1. One that never had a kind is ragged bytes.
  ExampleSpec spec() const;

 private:
  int64_t records_ = 0;
  Observations features_;
  Observations feature_lists_;
};

}  // namespace feedline

#endif  // FEEDLINE_FORMATS_SCHEMA_EXAMPLE_SPEC_H_
