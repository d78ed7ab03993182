// Casts and broadcasting arithmetic on whole tensors.
#ifndef FEEDLINE_KERNELS_MATH_ARITHMETIC_H_
#define FEEDLINE_KERNELS_MATH_ARITHMETIC_H_

#include "feedline/kernels/array/row_call.h"
#include "feedline/kernels/math/loops.h"

namespace feedline {

// What the op Cast gives: `tensor` itself if it has that type, and UNIMPLEMENTED unless both types
// are numbers or bool.
StatusOr<Tensor> CastTensor(const Tensor& tensor, DataType dtype);

// `op` on two operands of one type, broadcast against each other, as a result of `call`.
StatusOr<Tensor> Combine(const RowCall& call, const BinaryOp& op, const Operand& x,
                         const Operand& y);

// The error for a table that has no loop for `dtype`.
Status NoLoopError(std::string_view op, DataType dtype);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_MATH_ARITHMETIC_H_
