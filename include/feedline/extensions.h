// Public API, target //:extensions: ops, readers and resources of your own.
// The names listed here are public; see docs/compatibility.md.
#ifndef FEEDLINE_EXTENSIONS_H_
#define FEEDLINE_EXTENSIONS_H_

// IWYU pragma: begin_exports
// StreamCursor
#include "feedline/formats/stream_cursor.h"
// All of graphs.h
#include "feedline/graphs.h"
// AddReaderKernel, ReaderFormat
#include "feedline/kernels/reader/reader_kernel.h"
// OpRegistry, OpDef, Trait
#include "feedline/runtime/graph/op_def.h"
// Kernel, KernelContext, KernelRegistry, Node, DeclineBatch
#include "feedline/runtime/kernel/kernel.h"
// ResourceKernel, Resource, State
#include "feedline/runtime/kernel/resource_kernel.h"
// IWYU pragma: end_exports

#endif  // FEEDLINE_EXTENSIONS_H_
