#include "feedline/formats/example/feature.h"

namespace feedline {

std::string ToString(FeatureKind kind) {
  switch (kind) {
    case FeatureKind::kBytes:
      return "string (bytes_list)";
    case FeatureKind::kFloat:
      return "float (float_list)";
    case FeatureKind::kInt64:
      return "int64 (int64_list)";
    default:
      return "no kind";
  }
}

size_t Feature::size() const {
  switch (kind) {
    case FeatureKind::kBytes:
      return bytes.size();
    case FeatureKind::kFloat:
      return floats.size();
    case FeatureKind::kInt64:
      return ints.size();
    default:
      return 0;
  }
}

}  // namespace feedline
