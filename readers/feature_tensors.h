// Between the features of Examples and tensors, for kernels and loaders alike.
#ifndef FEEDLINE_READERS_FEATURE_TENSORS_H_
#define FEEDLINE_READERS_FEATURE_TENSORS_H_

#include "feedline/formats/example/feature.h"
#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

// Strings for kUnset.
DataType DataTypeOf(FeatureKind kind);
// kUnset for a type that Examples do not hold.
FeatureKind KindOf(DataType dtype);
// The elements in row-major order. Strings are views of the tensor's.
Feature FeatureOf(const Tensor& values);

}  // namespace feedline

#endif  // FEEDLINE_READERS_FEATURE_TENSORS_H_
