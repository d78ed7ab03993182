#include "feedline/kernels/decode/decode_kernels.h"
#include "feedline/kernels/decode/owned_strings.h"
#include "feedline/runtime/import/tensor_proto.h"

namespace feedline {
namespace {

StatusOr<Tensor> ParseAs(const Node& node, std::string_view serialized) {
  FL_ASSIGN_OR_RETURN(Tensor tensor, ParseTensorProto(serialized));
  const auto wanted = node.attr<DataType>("out_type");
  if (tensor.dtype() == wanted) return tensor;
  return errors::InvalidArgument("expected a tensor of ", wanted, ", found one of ",
                                 tensor.dtype());
}

Status ParseTensor(const Node& node, KernelContext& context) {
  const Tensor& serialized = context.input(0);
  if (serialized.rank() != 0) {
    return errors::InvalidArgument("serialized: expected a scalar, found shape ",
                                   serialized.shape());
  }
  FL_ASSIGN_OR_RETURN(context.outputs()[0], ParseAs(node, serialized.scalar<std::string_view>()));
  return OkStatus();
}

Status ParseTensorBatch(const Node& node, KernelContext& context) {
  if (!context.is_stacked(0) || context.input(0).rank() != 1) return DeclineBatch();
  TensorList rows;
  for (std::string_view serialized : context.input(0).flat<std::string_view>()) {
    FL_ASSIGN_OR_RETURN(rows.emplace_back(), ParseAs(node, serialized));
  }
  context.set_split_output(0, std::move(rows));
  return OkStatus();
}

Status SerializeTensor(const Node& /*node*/, KernelContext& context) {
  const auto serialize = [&](size_t) { return SerializeTensorProto(context.input(0)); };
  FL_ASSIGN_OR_RETURN(context.outputs()[0], MakeStrings({}, serialize));
  return OkStatus();
}

Status SerializeTensorBatch(const Node& /*node*/, KernelContext& context) {
  if (!context.is_stacked(0)) return DeclineBatch();
  const auto serialize = [&](size_t row) {
    return SerializeTensorProto(context.input(0).Row(row));
  };
  FL_ASSIGN_OR_RETURN(context.outputs()[0], MakeStrings({context.rows()}, serialize));
  return OkStatus();
}

}  // namespace

void RegisterTensorProtoKernels(KernelRegistry& kernels) {
  kernels.AddFunction("ParseTensor", ParseTensor, ParseTensorBatch);
  kernels.AddFunction("SerializeTensor", SerializeTensor, SerializeTensorBatch);
}

}  // namespace feedline
