// The LMDBReader op, apart from the other readers so that a program need not link liblmdb.
#ifndef FEEDLINE_KERNELS_READER_LMDB_KERNELS_H_
#define FEEDLINE_KERNELS_READER_LMDB_KERNELS_H_

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

void RegisterLmdbKernels(KernelRegistry& kernels);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_READER_LMDB_KERNELS_H_
