// Ref-typed and resource variables. Both are handles here, so most kernels serve both.
#include "feedline/kernels/families.h"
#include "feedline/kernels/math/arithmetic.h"
#include "feedline/runtime/kernel/resource_kernel.h"
#include "feedline/runtime/resource/variable.h"

namespace feedline {
namespace {

// A variable and the shape that its node declares, which Assign checks the first value against.
class DeclaredVariable : public Variable {
 public:
  DeclaredVariable(DataType dtype, PartialShape shape)
      : Variable(dtype), shape_(std::move(shape)) {}

  static PartialShape ShapeOf(const Variable& variable) {
    const auto* declared = dynamic_cast<const DeclaredVariable*>(&variable);
    return declared != nullptr ? declared->shape_ : PartialShape();
  }

 private:
  const PartialShape shape_;
};

Status ExpectType(const Variable& variable, DataType dtype) {
  if (variable.dtype() == dtype) return OkStatus();
  return errors::InvalidArgument(variable.key(), " holds ", variable.dtype(), ", not ", dtype);
}

class VariableKernel : public ResourceKernel {
 public:
  explicit VariableKernel(const Node& node) : ResourceKernel(node, Variable::kKind) {}

 private:
  StatusOr<ResourcePtr> CreateResource(const Environment& /*environment*/) const override {
    return std::make_shared<DeclaredVariable>(node().attr<DataType>("dtype"),
                                              node().attr<PartialShape>("shape"));
  }

  Status CheckShared(const Resource& existing) const override {
    return ExpectType(static_cast<const Variable&>(existing), node().attr<DataType>("dtype"));
  }
};

// The variable that is input 0, which has to hold `dtype`.
StatusOr<Variable*> VariableOf(const KernelContext& context, DataType dtype) {
  FL_ASSIGN_OR_RETURN(Variable * variable, context.resource<Variable>(0));
  FL_RETURN_IF_ERROR(ExpectType(*variable, dtype));
  return variable;
}

Status ExpectShape(const Variable& variable, const PartialShape& expected, const Tensor& value) {
  if (expected.Accepts(value.shape())) return OkStatus();
  return errors::InvalidArgument(variable.key(), " has shape ", expected,
                                 " and cannot take a value of shape ", value.shape());
}

// To TensorFlow, a resource variable does not exist until it has been assigned.
Status NothingToUpdate(const Node& node, const Variable& variable) {
  const Status error = variable.UninitializedError();
  return node.inputs[0].is_ref ? error : errors::NotFound(error.message());
}

// The ref-typed ops pass their handle on; the others have no output.
Status PassHandleOn(KernelContext& context) {
  if (context.num_outputs() > 0) context.set_output(0, context.input(0));
  return OkStatus();
}

Status Assign(const Node& node, KernelContext& context) {
  const Tensor& value = context.input(1);
  FL_ASSIGN_OR_RETURN(Variable * variable, VariableOf(context, value.dtype()));
  FL_RETURN_IF_ERROR(variable->Update([&](const Tensor& current) -> StatusOr<Tensor> {
    if (node.attr<bool>("validate_shape") && (current.valid() || node.inputs[0].is_ref)) {
      FL_RETURN_IF_ERROR(ExpectShape(
          *variable, current.valid() ? current.shape() : DeclaredVariable::ShapeOf(*variable),
          value));
    }
    // The value may be a view of a caller's array or of a large block of a file.
    return value.Clone();
  }));
  return PassHandleOn(context);
}

Status AssignWith(std::string_view op, const Node& node, KernelContext& context) {
  const Tensor& value = context.input(1);
  FL_ASSIGN_OR_RETURN(Variable * variable, VariableOf(context, value.dtype()));
  FL_RETURN_IF_ERROR(variable->Update([&](const Tensor& current) -> StatusOr<Tensor> {
    if (!current.valid()) return NothingToUpdate(node, *variable);
    FL_RETURN_IF_ERROR(ExpectShape(*variable, current.shape(), value));
    return Combine(RowCall(node, context, false), GetBinaryOp(op), {current, false},
                   {value, false});
  }));
  return PassHandleOn(context);
}

Status AssignAdd(const Node& node, KernelContext& context) {
  return AssignWith("Add", node, context);
}

Status AssignSub(const Node& node, KernelContext& context) {
  return AssignWith("Sub", node, context);
}

Status CountUpTo(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(Variable * variable, VariableOf(context, node.outputs[0].dtype));
  return variable->Update([&](const Tensor& current) -> StatusOr<Tensor> {
    if (!current.valid()) return NothingToUpdate(node, *variable);
    const Operand counter(current, false);
    FL_RETURN_IF_ERROR(ExpectRank(counter, 0, ToString(variable->key())));
    const int64_t count = counter.Integer(0, 0);
    const int64_t limit = node.attr<int64_t>("limit");
    if (count >= limit || (current.dtype() == DT_INT32 && count == INT32_MAX)) {
      return errors::OutOfRange("reached the limit of ", limit);
    }
    context.set_output(0, current);
    return CastTensor(Tensor::Scalar(count + 1), current.dtype());
  });
}

Status Read(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context, node.outputs[0].dtype));
  FL_ASSIGN_OR_RETURN(context.outputs()[0], variable->Dereference());
  return OkStatus();
}

Status IsInitialized(const Node& /*node*/, KernelContext& context) {
  const StatusOr<Variable*> variable = context.resource<Variable>(0);
  if (!variable.ok() && !absl::IsNotFound(variable.status())) return variable.status();
  context.set_output(0, Tensor::Scalar(variable.ok() && (*variable)->initialized()));
  return OkStatus();
}

}  // namespace

void RegisterVariableKernels(KernelRegistry& kernels) {
  kernels.Add<VariableKernel>("VariableV2");
  kernels.Add<VariableKernel>("VarHandleOp");
  kernels.AddFunction("Assign", Assign);
  kernels.AddFunction("AssignVariableOp", Assign);
  kernels.AddFunction("AssignAdd", AssignAdd);
  kernels.AddFunction("AssignAddVariableOp", AssignAdd);
  kernels.AddFunction("AssignSub", AssignSub);
  kernels.AddFunction("AssignSubVariableOp", AssignSub);
  kernels.AddFunction("CountUpTo", CountUpTo);
  kernels.AddFunction("ResourceCountUpTo", CountUpTo);
  kernels.AddFunction("ReadVariableOp", Read);
  kernels.AddFunction("IsVariableInitialized", IsInitialized);
  kernels.AddFunction("VarIsInitializedOp", IsInitialized);
}

}  // namespace feedline
