// Filling, and batches of tensors whose sizes differ.
#ifndef FEEDLINE_RUNTIME_TENSOR_PADDING_H_
#define FEEDLINE_RUNTIME_TENSOR_PADDING_H_

#include <span>

#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

// Fills `target` with copies of the bytes of `value`, or with zeros if that is no tensor.
void FillWith(const Tensor& value, std::span<char> target);

// Stacks rows of type `dtype`, each padded at its ends to `shape`, in which -1 stands for the
// largest size among the rows. Pads with the scalar `padding` or, without one, with zeros or empty
// strings. INVALID_ARGUMENT if a row has another rank or is too large.
StatusOr<Tensor> StackPadded(std::span<const Tensor> rows, DataType dtype, const Shape& shape,
                             const Tensor& padding = {});

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_TENSOR_PADDING_H_
