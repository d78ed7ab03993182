// The values of one feature of a tf.train.Example.
#ifndef FEEDLINE_FORMATS_EXAMPLE_FEATURE_H_
#define FEEDLINE_FORMATS_EXAMPLE_FEATURE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

// The numbers are those of the fields of tf.train.Feature.
enum class FeatureKind { kUnset = 0, kBytes = 1, kFloat = 2, kInt64 = 3 };

// "string (bytes_list)", "float (float_list)", "int64 (int64_list)" or "no kind".
std::string ToString(FeatureKind kind);

// Only the list that `kind` names counts. Strings are views of memory that someone else holds.
struct Feature {
  size_t size() const;
  bool operator==(const Feature& other) const = default;

  FeatureKind kind = FeatureKind::kUnset;
  std::vector<std::string_view> bytes;
  std::vector<float> floats;
  std::vector<int64_t> ints;
};

}  // namespace feedline

#endif  // FEEDLINE_FORMATS_EXAMPLE_FEATURE_H_
