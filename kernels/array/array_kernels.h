// The parts of RegisterArrayKernels, each in the file of its name.
#ifndef FEEDLINE_KERNELS_ARRAY_ARRAY_KERNELS_H_
#define FEEDLINE_KERNELS_ARRAY_ARRAY_KERNELS_H_

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

void RegisterIndexKernels(KernelRegistry& kernels);
void RegisterLayoutKernels(KernelRegistry& kernels);
void RegisterSliceKernels(KernelRegistry& kernels);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_ARRAY_ARRAY_KERNELS_H_
