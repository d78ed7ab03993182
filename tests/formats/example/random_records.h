// Seeded Examples and SequenceExamples, in all the encodings that protobuf reads alike.
#ifndef FEEDLINE_TESTS_FORMATS_EXAMPLE_RANDOM_RECORDS_H_
#define FEEDLINE_TESTS_FORMATS_EXAMPLE_RANDOM_RECORDS_H_

#include <random>
#include <span>
#include <string>
#include <string_view>

#include "feedline/formats/example/parser.h"

namespace feedline {

std::string Varint(uint64_t value);
std::string Delimited(uint32_t number, std::string_view bytes);

class RandomRecords {
 public:
  explicit RandomRecords(uint64_t seed) : random_(seed) {}

  // From 0 to `count` - 1.
  size_t Below(size_t count) { return random_() % count; }

  // Of any varint length.
  uint64_t Number() { return random_() >> Below(64); }

  // Up to `most` specs with different names of many lengths.
  std::vector<FeatureSpec> Specs(size_t most, bool lists);

  // A record that fits the specs, with other features too.
  std::string Record(std::span<const FeatureSpec> features, std::span<const FeatureSpec> lists);

  // `record` cut short, or with a byte changed, added or removed.
  std::string Damaged(std::string record);

 private:
  bool Rarely() { return unusual_ && Below(5) == 0; }
  std::string UnknownField();
  std::string Run(FeatureKind kind, size_t count);
  std::string SomeFeature(const FeatureSpec& spec);
  std::string Entry(const FeatureSpec& spec, bool list);
  std::string Maps(uint32_t number, std::span<const FeatureSpec> specs);

  std::mt19937_64 random_;
  bool unusual_ = false;  // Whether this record may differ from what protobuf would write.
};

}  // namespace feedline

#endif  // FEEDLINE_TESTS_FORMATS_EXAMPLE_RANDOM_RECORDS_H_
