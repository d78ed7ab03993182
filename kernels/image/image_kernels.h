// The kernels that decode and transform images. Only they need libjpeg-turbo, libpng and giflib.
#ifndef FEEDLINE_KERNELS_IMAGE_IMAGE_KERNELS_H_
#define FEEDLINE_KERNELS_IMAGE_IMAGE_KERNELS_H_

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

// AllKernels() has them, and CoreKernels() does not.
void RegisterImageKernels(KernelRegistry& kernels);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_IMAGE_IMAGE_KERNELS_H_
