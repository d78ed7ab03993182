// Where a Dataset meets the builder.
#ifndef FEEDLINE_CLIENT_DATASET_GRAPH_H_
#define FEEDLINE_CLIENT_DATASET_GRAPH_H_

#include <functional>
#include <string_view>

#include "feedline/datasets/dataset.h"
#include "feedline/kernels/core_kernels.h"
#include "feedline/ops/builder/scope.h"

namespace feedline {

// The dataset as a constant, for dataset ops to take. Errors go to the scope. A graph that holds
// one cannot be exported; build such a graph from the dataset ops themselves.
Output DatasetHandle(const Scope& scope, const Dataset& dataset);

struct InitializableIterator {
  Output handle;
  // Run it to go to the start of the dataset.
  Operation initializer;
  // Each Run of these gives the next element, and OUT_OF_RANGE at the end.
  OutputList next;
};

// Iterators with the same `shared_name`, unless that is empty, are one. A session's snapshots hold
// its place, also if the dataset calls C++ functions.
InitializableIterator MakeInitializableIterator(const Scope& scope, const Dataset& dataset,
                                                std::string_view shared_name = "");

// Builds the ops for one element, from an output for each of its components. It is called once.
using OpFunction = std::function<OutputList(const Scope& scope, const OutputList& element)>;

// Dataset::Map with ops in place of a C++ function: dataset.Transform(MapOps(function)). The ops
// must not be stateful, since elements are mapped in any order. `shapes` are those of the results,
// unknown by default. `kernels` must outlive the dataset.
std::function<Dataset(const Dataset&)> MapOps(OpFunction function, PartialShapeList shapes = {},
                                              const KernelRegistry& kernels = CoreKernels());

}  // namespace feedline

#endif  // FEEDLINE_CLIENT_DATASET_GRAPH_H_
