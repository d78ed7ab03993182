// The part of RegisterStringKernels for ops between text and numbers.
#ifndef FEEDLINE_KERNELS_STRING_NUMBER_KERNELS_H_
#define FEEDLINE_KERNELS_STRING_NUMBER_KERNELS_H_

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

void RegisterNumberKernels(KernelRegistry& kernels);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_STRING_NUMBER_KERNELS_H_
