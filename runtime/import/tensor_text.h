// Tensors as people type them on a command line.
#ifndef FEEDLINE_RUNTIME_IMPORT_TENSOR_TEXT_H_
#define FEEDLINE_RUNTIME_IMPORT_TENSOR_TEXT_H_

#include <string_view>

#include "feedline/runtime/tensor/tensor.h"

namespace feedline::loading {

// A tensor of that dtype and rank, in the notation that ConstantOverride describes.
StatusOr<Tensor> TensorFromText(std::string_view text, DataType dtype, int rank);

}  // namespace feedline::loading

#endif  // FEEDLINE_RUNTIME_IMPORT_TENSOR_TEXT_H_
