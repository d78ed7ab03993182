// The parts of RegisterSparseKernels, each in the file of its name.
#ifndef FEEDLINE_KERNELS_SPARSE_PARTS_H_
#define FEEDLINE_KERNELS_SPARSE_PARTS_H_

#include "feedline/runtime/kernel/kernel.h"

namespace feedline::sparse {

void RegisterMapKernels(KernelRegistry& kernels);
void RegisterSerializeKernels(KernelRegistry& kernels);

}  // namespace feedline::sparse

#endif  // FEEDLINE_KERNELS_SPARSE_PARTS_H_
