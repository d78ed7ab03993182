#include "feedline/ops/pipeline/producers.h"

#include "feedline/ops/builder/node_builder.h"
#include "feedline/ops/pipeline/seeds.h"

namespace feedline::ops {
namespace {

// A variable that StartQueueRunners initializes.
Output AddVariable(const Scope& scope, const Output& initial_value, const PartialShape& shape) {
  Output variable = NodeBuilder(scope.WithScopeName(), "VariableV2")
                        .Attr("shape", shape)
                        .Attr("dtype", initial_value.type())
                        .Build()
                        .output(0);
  const Operation initializer = NodeBuilder(scope, "Assign")
                                    .Input(variable)
                                    .Input(initial_value)
                                    .Attr("validate_shape", shape.has_rank())
                                    .Build();
  if (scope.ok()) scope.graph()->initializers[variable.op().name()] = initializer.name();
  return variable;
}

Output After(const Scope& scope, const Operation& first, const Output& value) {
  return NodeBuilder(scope.WithControlDependencies({first}), "Identity")
      .Input(value)
      .Build()
      .output(0);
}

Output RequireSome(const Scope& scope, const Output& strings) {
  const Output count = NodeBuilder(scope, "Size").Input(strings).Build().output(0);
  const Output some = NodeBuilder(scope, "Greater").Input(count).Input(0).Build().output(0);
  const Operation check =
      NodeBuilder(scope, "Assert")
          .Input(some)
          .Inputs({"StringInputProducer was given no strings; does the file pattern match?"})
          .Build();
  return After(scope, check, strings);
}

// `value` for that many steps, and then OUT_OF_RANGE.
Output LimitEpochs(const Scope& scope, const Output& value, int64_t epochs) {
  const Scope counter_scope = scope.WithNoControlDependencies().NewCompositeScope("epochs");
  const Output counter = AddVariable(counter_scope, Const(counter_scope, 0, DT_INT64), Shape());
  return After(scope, NodeBuilder(scope, "CountUpTo").Input(counter).Attr("limit", epochs).Build(),
               value);
}

}  // namespace

Output StringInputProducer(const Scope& scope, const Input& strings,
                           const StringInputProducerOptions& options) {
  const Scope inner = scope.NewCompositeScope("input_producer");
  if (options.num_epochs.value_or(1) < 1 || options.capacity < 1) {
    inner.UpdateStatus(
        errors::InvalidArgument("StringInputProducer: expected a positive ",
                                options.capacity < 1 ? "capacity" : "num_epochs", ", found ",
                                options.capacity < 1 ? options.capacity : *options.num_epochs));
  }
  Output items =
      NodeBuilder(inner, "Reshape")
          .Input(strings.literal() ? Const(inner, *strings.literal(), DT_STRING) : strings.output())
          .Input({-1})
          .Attr("T", DT_STRING)
          .Build()
          .output(0);
  items = RequireSome(inner, items);
  if (options.shuffle) {
    items = NodeBuilder(inner, "RandomShuffle")
                .Input(items)
                .Attrs(SeedAttrs(options.seed))
                .Build()
                .output(0);
  }
  if (options.num_epochs) items = LimitEpochs(inner, items, *options.num_epochs);

  Output queue = NodeBuilder(inner.WithNoControlDependencies().WithScopeName(), "FIFOQueueV2")
                     .Attr("component_types", DataTypeList{DT_STRING})
                     .Attr("shapes", PartialShapeList{Shape()})
                     .Attr("capacity", options.capacity)
                     .Attr("shared_name", options.shared_name)
                     .Build()
                     .output(0);
  AddQueueRunner(inner, queue,
                 {NodeBuilder(inner, "QueueEnqueueManyV2").Input(queue).Inputs({items}).Build()});
  return queue;
}

Output MatchFilenamesOnce(const Scope& scope, const Input& patterns) {
  const Scope inner = scope.NewCompositeScope("matching_filenames");
  const Output files = NodeBuilder(inner, "MatchingFiles").Input(patterns).Build().output(0);
  const Output variable = AddVariable(inner, files, PartialShape());
  return NodeBuilder(inner.WithOpName("read"), "Identity").Input(variable).Build().output(0);
}

void AddQueueRunner(const Scope& scope, const Input& queue,
                    const std::vector<Operation>& enqueue_ops) {
  const auto add_close = [&](std::string_view name, bool cancel) {
    return NodeBuilder(scope.WithNoControlDependencies().WithOpName(name), "QueueCloseV2")
        .Input(queue)
        .Attr("cancel_pending_enqueues", cancel)
        .Build()
        .name();
  };
  QueueRunnerDef runner{.queue = queue.output().op().name(),
                        .close_op = add_close("close", false),
                        .cancel_op = add_close("cancel", true)};
  bool usable = !enqueue_ops.empty();
  for (const Operation& enqueue : enqueue_ops) {
    usable = usable && enqueue.graph() == scope.graph().get();
    runner.enqueue_ops.push_back(enqueue.name());
  }
  if (!usable) {
    scope.UpdateStatus(errors::InvalidArgument("the runner of ", Quote(runner.queue),
                                               " needs one or more enqueue ops of its own graph"));
  }
  if (scope.ok()) scope.graph()->queue_runners.push_back(std::move(runner));
}

}  // namespace feedline::ops
