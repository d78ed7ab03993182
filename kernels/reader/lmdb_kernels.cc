#include "feedline/kernels/reader/lmdb_kernels.h"

#include "feedline/kernels/reader/reader_kernel.h"
#include "feedline/readers/lmdb_cursor.h"

namespace feedline {

void RegisterLmdbKernels(KernelRegistry& kernels) {
  AddReaderKernel(kernels, "LMDBReader", [](const Node&) { return LmdbFormat(); });
}

}  // namespace feedline
