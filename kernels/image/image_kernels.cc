#include "feedline/kernels/image/image_kernels.h"

#include "feedline/kernels/image/parts.h"

namespace feedline {

void RegisterImageKernels(KernelRegistry& kernels) {
  image_kernels::RegisterDecoders(kernels);
  image_kernels::RegisterTransforms(kernels);
}

}  // namespace feedline
