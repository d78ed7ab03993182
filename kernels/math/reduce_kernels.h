// The part of RegisterMathKernels for ops that reduce along axes.
#ifndef FEEDLINE_KERNELS_MATH_REDUCE_KERNELS_H_
#define FEEDLINE_KERNELS_MATH_REDUCE_KERNELS_H_

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

void RegisterReduceKernels(KernelRegistry& kernels);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_MATH_REDUCE_KERNELS_H_
