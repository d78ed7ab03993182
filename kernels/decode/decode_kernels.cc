#include "feedline/kernels/decode/decode_kernels.h"

#include "feedline/kernels/families.h"

namespace feedline {

void RegisterDecodeKernels(KernelRegistry& kernels) {
  RegisterCsvKernel(kernels);
  RegisterRawKernels(kernels);
  RegisterTensorProtoKernels(kernels);
  RegisterTranscodeKernels(kernels);
}

}  // namespace feedline
