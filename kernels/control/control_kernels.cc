#include "feedline/kernels/families.h"

namespace feedline {
namespace {

Status Constant(const Node& node, KernelContext& context) {
  const auto& value = node.attr<Tensor>("value");
  if (value.dtype() != node.outputs[0].dtype) {
    return errors::InvalidArgument("its dtype is ", node.outputs[0].dtype, " but its value is ",
                                   value.dtype());
  }
  context.set_output(0, value);
  return OkStatus();
}

Status MissingFeed(const Node& node, KernelContext& /*context*/) {
  return errors::InvalidArgument("it needs a feed of type ", node.outputs[0].dtype, " and shape ",
                                 node.attr<PartialShape>("shape"));
}

Status Forward(const Node& /*node*/, KernelContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, context.input(i));
  return OkStatus();
}

Status ForwardBatch(const Node& /*node*/, KernelContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) {
    FL_ASSIGN_OR_RETURN(context.outputs()[i], context.StackedInput(i));
  }
  return OkStatus();
}

StatusOr<bool> Condition(const Tensor& input) {
  if (input.num_elements() != 1 || input.rank() > 1) {
    return errors::InvalidArgument("expected a scalar condition, found shape ", input.shape());
  }
  return input.scalar<bool>();
}

Status Assert(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const bool holds, Condition(context.input(0)));
  if (holds) return OkStatus();
  const int64_t summarize = node.attr<int64_t>("summarize");
  std::string data;
  for (const Tensor* item : context.inputs().subspan(1)) {
    data +=
        Cat(" [", SummarizeValues(*item, summarize < 0 ? item->num_elements() : summarize), ']');
  }
  return errors::InvalidArgument("assertion failed:", data);
}

Status AssertBatch(const Node& /*node*/, KernelContext& context) {
  const Tensor& condition = context.input(0);
  if (condition.rank() != (context.is_stacked(0) ? 1 : 0)) return DeclineBatch();
  for (const bool holds : condition.flat<bool>()) {
    if (!holds) return DeclineBatch();
  }
  return OkStatus();
}

Status Switch(const Node& /*node*/, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const bool taken, Condition(context.input(1)));
  context.set_output(taken ? 1 : 0, context.input(0));
  return OkStatus();
}

Status Merge(const Node& /*node*/, KernelContext& context) {
  for (int32_t i = 0; i < context.num_inputs(); ++i) {
    if (!context.input(i).valid()) continue;
    context.set_output(0, context.input(i));
    if (context.output_used(1)) context.set_output(1, Tensor::Scalar(i));
    break;
  }
  return OkStatus();
}

}  // namespace

void RegisterControlKernels(KernelRegistry& kernels) {
  kernels.AddFunction("Const", Constant);
  kernels.AddFunction("Placeholder", MissingFeed);
  for (const char* op :
       {"PlaceholderWithDefault", "NoOp", "Identity", "RefIdentity", "IdentityN", "FakeQueue"}) {
    kernels.AddFunction(op, Forward, ForwardBatch);
  }
  kernels.AddFunction("Assert", Assert, AssertBatch);
  kernels.AddFunction("Switch", Switch);
  kernels.AddFunction("RefSwitch", Switch);
  kernels.AddFunction("Merge", Merge);
  kernels.AddFunction("RefMerge", Merge);
}

}  // namespace feedline
