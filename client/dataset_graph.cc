#include "feedline/client/dataset_graph.h"

#include "feedline/ops/builder/node_builder.h"
#include "feedline/runtime/session.h"

namespace feedline {
namespace {

Dataset MapWithOps(const Dataset& dataset, const OpFunction& function, PartialShapeList shapes,
                   const KernelRegistry& kernels) {
  const auto refuse = [](const Status& cause) { return Dataset(WithContext(cause, "MapOps")); };
  const Scope scope = Scope::NewRootScope();
  OutputList element;
  Signature signature;
  for (const DataType dtype : dataset.output_dtypes()) {
    element.push_back(NodeBuilder(scope, "Placeholder").Attr("dtype", dtype).Build().output(0));
    signature.feeds.push_back(element.back().name());
  }
  const OutputList results = function(scope, element);
  if (!scope.ok()) return refuse(scope.status());

  const Graph& graph = *scope.graph();
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (graph.Has(id, Trait::kStateful) || graph.Has(id, Trait::kResource)) {
      return refuse(errors::InvalidArgument("the op ", graph.node(id).op, " has state, so its ",
                                            "results would depend on timing"));
    }
  }
  ElementSpec spec{{}, shapes.empty() ? PartialShapeList(results.size()) : std::move(shapes)};
  for (const Output& result : results) {
    if (result.op().graph() != &graph) {
      return refuse(errors::InvalidArgument("a result was not built in the scope that was given"));
    }
    spec.dtypes.push_back(result.type());
    signature.fetches.push_back(result.name());
  }

  auto session = Session::Create(scope.graph(), kernels);
  if (!session.ok()) return refuse(session.status());
  auto callable = (*session)->Prepare(signature);
  if (!callable.ok()) return refuse(callable.status());
  struct Compiled {
    std::unique_ptr<Session> session;
    std::shared_ptr<const Callable> callable;
  };
  return dataset.Map(
      [compiled = std::make_shared<Compiled>(Compiled{*std::move(session), *std::move(callable)})](
          const TensorList& components) -> StatusOr<TensorList> {
        TensorList fetched;
        FL_RETURN_IF_ERROR(compiled->session->Run(*compiled->callable, components, fetched, {}));
        return fetched;
      },
      std::move(spec));
}

}  // namespace

Output DatasetHandle(const Scope& scope, const Dataset& dataset) {
  scope.UpdateStatus(dataset.status());
  return scope.ok() ? ops::Const(scope, *dataset.description()) : Output();
}

InitializableIterator MakeInitializableIterator(const Scope& scope, const Dataset& dataset,
                                                std::string_view shared_name) {
  const Scope inner = scope.NewCompositeScope("Iterator");
  const Output description = DatasetHandle(inner, dataset);
  if (!scope.ok()) return {};
  AttrMap spec;
  spec.Set("output_types", dataset.output_dtypes());
  spec.Set("output_shapes", dataset.output_shapes());
  const Output handle = NodeBuilder(inner.WithScopeName(), "DatasetIterator")
                            .Attrs(spec)
                            .Attr("shared_name", std::string(shared_name))
                            .Attr("container", std::string())
                            .Attr("dataset", *dataset.description())
                            .Build()
                            .output(0);
  return {handle, NodeBuilder(inner, "MakeIterator").Input(description).Input(handle).Build(),
          NodeBuilder(inner, "IteratorGetNext").Input(handle).Attrs(spec).Build().outputs()};
}

std::function<Dataset(const Dataset&)> MapOps(OpFunction function, PartialShapeList shapes,
                                              const KernelRegistry& kernels) {
  return [function = std::move(function), shapes = std::move(shapes),
          &kernels](const Dataset& dataset) {
    return dataset.status().ok() ? MapWithOps(dataset, function, shapes, kernels) : dataset;
  };
}

}  // namespace feedline
