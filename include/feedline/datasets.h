// Public API, target //:datasets: pipelines as values, with no graph.
// The names listed here are public; see docs/compatibility.md.
#ifndef FEEDLINE_DATASETS_H_
#define FEEDLINE_DATASETS_H_

// IWYU pragma: begin_exports
// Dataset, DatasetIterator and the functions that make sources
#include "feedline/datasets/dataset.h"
// All of files.h
#include "feedline/files.h"
// Tensor, Shape, PartialShape, DataType
#include "feedline/runtime/tensor/tensor.h"
// IWYU pragma: end_exports

#endif  // FEEDLINE_DATASETS_H_
