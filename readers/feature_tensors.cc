#include "feedline/readers/feature_tensors.h"

namespace feedline {

DataType DataTypeOf(FeatureKind kind) {
  if (kind == FeatureKind::kFloat) return DT_FLOAT;
  return kind == FeatureKind::kInt64 ? DT_INT64 : DT_STRING;
}

FeatureKind KindOf(DataType dtype) {
  for (const FeatureKind kind : {FeatureKind::kBytes, FeatureKind::kFloat, FeatureKind::kInt64}) {
    if (DataTypeOf(kind) == dtype) return kind;
  }
  return FeatureKind::kUnset;
}

Feature FeatureOf(const Tensor& values) {
  Feature feature{.kind = KindOf(values.dtype())};
  const auto copy_to = [&]<typename T>(std::vector<T>& list) {
    if (kDataTypeOf<T> != values.dtype()) return;
    list.assign(values.flat<T>().begin(), values.flat<T>().end());
  };
  copy_to(feature.bytes);
  copy_to(feature.floats);
  copy_to(feature.ints);
  return feature;
}

}  // namespace feedline
