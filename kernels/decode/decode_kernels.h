// The parts of the family that RegisterDecodeKernels registers.
#ifndef FEEDLINE_KERNELS_DECODE_DECODE_KERNELS_H_
#define FEEDLINE_KERNELS_DECODE_DECODE_KERNELS_H_

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

void RegisterCsvKernel(KernelRegistry& kernels);
void RegisterRawKernels(KernelRegistry& kernels);
void RegisterTensorProtoKernels(KernelRegistry& kernels);
void RegisterTranscodeKernels(KernelRegistry& kernels);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_DECODE_DECODE_KERNELS_H_
