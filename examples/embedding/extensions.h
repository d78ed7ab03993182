// An op and a reader of this project's own.
#ifndef EMBEDDING_EXTENSIONS_H_
#define EMBEDDING_EXTENSIONS_H_

#include "feedline/extensions.h"

namespace embedding {

// Adds Uppercase and DelimitedReader.
void AddExtensions(feedline::OpRegistry& ops, feedline::KernelRegistry& kernels);

}  // namespace embedding

#endif  // EMBEDDING_EXTENSIONS_H_
