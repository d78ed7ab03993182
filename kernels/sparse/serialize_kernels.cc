// A sparse tensor as three strings or variants, so that it can be a row of a queue.
#include "feedline/kernels/sparse/parts.h"
#include "feedline/kernels/sparse/sparse_tensor.h"
#include "feedline/runtime/import/tensor_proto.h"

namespace feedline::sparse {
namespace {

constexpr int64_t kParts = 3;
// TensorFlow's name for a variant that holds one tensor.
constexpr std::string_view kTensorVariant = "tensorflow::Tensor";

// Fills `packed`, of strings or variants, with the parts of each row in turn.
Status Pack(std::span<const SparseTensor> rows, Tensor& packed) {
  const auto strings = std::make_shared<std::vector<std::string>>();
  const auto variants = std::make_shared<std::vector<Variant>>();
  for (const SparseTensor& row : rows) {
    for (const Tensor* part : {&row.indices, &row.values, &row.shape}) {
      if (packed.dtype() == DT_VARIANT) {
        variants->push_back({.type_name = std::string(kTensorVariant), .tensors = {*part}});
      } else {
        FL_ASSIGN_OR_RETURN(strings->emplace_back(),
                            SerializeTensorProto(*part, TensorEncoding::kContent));
      }
    }
  }
  for (size_t i = 0; i < strings->size(); ++i) {
    packed.mutable_flat<std::string_view>()[i] = (*strings)[i];
  }
  for (size_t i = 0; i < variants->size(); ++i) {
    packed.mutable_flat<const Variant*>()[i] = &(*variants)[i];
  }
  packed.KeepAlive(packed.dtype() == DT_VARIANT ? Owner(variants) : Owner(strings));
  return OkStatus();
}

StatusOr<Tensor> UnpackPart(const Tensor& packed, int64_t index) {
  if (packed.dtype() == DT_STRING) return ParseTensorProto(packed.flat<std::string_view>()[index]);
  const Variant* variant = packed.flat<const Variant*>()[index];
  if (variant == nullptr || variant->type_name != kTensorVariant || variant->tensors.size() != 1) {
    return errors::InvalidArgument("expected a variant that holds a tensor, found ",
                                   variant == nullptr ? "an empty one" : Quote(variant->type_name));
  }
  return variant->tensors[0];
}

Status Unpack(const Tensor& packed, int64_t row, SparseTensor& out) {
  FL_ASSIGN_OR_RETURN(out.indices, UnpackPart(packed, kParts * row));
  FL_ASSIGN_OR_RETURN(out.values, UnpackPart(packed, kParts * row + 1));
  FL_ASSIGN_OR_RETURN(out.shape, UnpackPart(packed, kParts * row + 2));
  return out.Check();
}

Status Output(const Node& node, std::span<const SparseTensor> rows, Shape shape,
              KernelContext& context) {
  Tensor& packed = context.outputs()[0];
  FL_ASSIGN_OR_RETURN(packed, Tensor::Allocate(node.outputs[0].dtype, std::move(shape)));
  return Pack(rows, packed);
}

Status Serialize(const Node& node, KernelContext& context) {
  const SparseTensor input = SparseTensor::FromInputs(context);
  FL_RETURN_IF_ERROR(input.CheckParts());
  return Output(node, {&input, 1}, {kParts}, context);
}

Status SerializeMany(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const auto rows, SplitRows(SparseTensor::FromInputs(context)));
  return Output(node, rows, {std::ssize(rows), kParts}, context);
}

Status Deserialize(const Node& node, KernelContext& context) {
  const Tensor& packed = context.input(0);
  if (packed.rank() == 0 || packed.dim(packed.rank() - 1) != kParts || packed.num_elements() == 0) {
    return errors::InvalidArgument(
        "expected one or more serialized sparse tensors, of shape [..., 3], found ",
        packed.shape());
  }
  std::vector<SparseTensor> rows(packed.num_elements() / kParts);
  std::vector<const SparseTensor*> pointers;
  pointers.reserve(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (const Status status = Unpack(packed, i, rows[i]); !status.ok()) {
      return WithContext(status, Cat("serialized sparse tensor ", i));
    }
    pointers.push_back(&rows[i]);
  }
  const Shape outer(packed.shape().dims().first(packed.rank() - 1));
  FL_ASSIGN_OR_RETURN(SparseTensor batch, StackRows(pointers, outer, node.outputs[1].dtype));
  std::move(batch).MoveToOutputs(context);
  return OkStatus();
}

Status DeserializeMany(const Node& node, KernelContext& context) {
  if (context.input(0).rank() == 2) return Deserialize(node, context);
  return errors::InvalidArgument("expected serialized sparse tensors of shape [N, 3], found ",
                                 context.input(0).shape());
}

}  // namespace

void RegisterSerializeKernels(KernelRegistry& kernels) {
  kernels.AddFunction("SerializeSparse", Serialize);
  kernels.AddFunction("SerializeManySparse", SerializeMany);
  kernels.AddFunction("DeserializeSparse", Deserialize);
  kernels.AddFunction("DeserializeManySparse", DeserializeMany);
}

}  // namespace feedline::sparse
