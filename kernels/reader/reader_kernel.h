// Making a ReaderFormat into an op.
#ifndef FEEDLINE_KERNELS_READER_READER_KERNEL_H_
#define FEEDLINE_KERNELS_READER_READER_KERNEL_H_

#include <functional>
#include <string_view>

#include "feedline/readers/reader_format.h"
#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

// Adds the kernel of an op with Trait::kResource whose output is the handle of a reader. All the
// reader ops, saving and snapshots then work on it. `format_of` reads the node's attrs.
void AddReaderKernel(KernelRegistry& kernels, std::string_view op,
                     std::function<StatusOr<ReaderFormat>(const Node& node)> format_of);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_READER_READER_KERNEL_H_
