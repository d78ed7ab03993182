// Several tensors as one compressed variant. proto/element.proto describes the bytes.
#include <algorithm>
#include <climits>

#include "feedline/base/limits.h"
#include "feedline/kernels/families.h"
#include "feedline/proto/element.pb.h"
#include "feedline/proto/in_arena.h"
#include "feedline/runtime/import/tensor_proto.h"
#include "snappy.h"

namespace feedline {
namespace {

constexpr std::string_view kTypeName = "tensorflow.data.CompressedElement";
constexpr int kVersion = 0;
// Snappy's longest copy is 64 bytes, and takes 3 to write.
constexpr size_t kMaxSnappyRatio = 22;

// INTERNAL is the code that TensorFlow gives.
template <typename... Pieces>
Status Damaged(const Pieces&... pieces) {
  return errors::Internal("the compressed element is damaged: ", pieces...);
}

Status AppendComponent(const Tensor& tensor, proto::CompressedComponentMetadata& metadata,
                       std::string& plain) {
  metadata.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  ShapeToProto(tensor.shape(), *metadata.mutable_tensor_shape());
  const auto append = [&](std::string_view bytes) {
    metadata.add_uncompressed_bytes(bytes.size());
    plain.append(bytes);
  };
  if (tensor.dtype() == DT_STRING) {
    std::ranges::for_each(tensor.flat<std::string_view>(), append);
  } else if (IsIndirect(tensor.dtype())) {
    FL_ASSIGN_OR_RETURN(const std::string message, SerializeTensorProto(tensor));
    append(message);
  } else if (tensor.num_elements() > 0) {
    append({tensor.data(), tensor.byte_size()});
  }
  return OkStatus();
}

Status Compress(const Node& /*node*/, KernelContext& context) {
  size_t payload = 0;
  for (const Tensor* component : context.inputs()) payload += component->PayloadBytes();
  // What could not be read back is not written.
  FL_RETURN_IF_ERROR(CheckLimit(Limit::kInflatedBytes, payload, "an element"));
  google::protobuf::Arena arena;
  auto& element = proto::NewIn<proto::CompressedElement>(arena);
  std::string plain;
  plain.reserve(payload);
  for (const Tensor* component : context.inputs()) {
    FL_RETURN_IF_ERROR(AppendComponent(*component, *element.add_component_metadata(), plain));
  }
  if (plain.size() <= UINT32_MAX) {
    snappy::Compress(plain.data(), plain.size(), element.mutable_data());
  }
  if (plain.size() > UINT32_MAX || element.ByteSizeLong() > INT_MAX) {
    return errors::OutOfRange("an element holds up to 4 GiB, and 2 GiB once compressed; this has ",
                              plain.size(), " bytes");
  }
  context.set_output(0, VariantTensor({std::string(kTypeName), element.SerializeAsString()}));
  return OkStatus();
}

Status ParseElement(const Tensor& input, proto::CompressedElement& element) {
  if (input.rank() != 0) {
    return errors::InvalidArgument("expected one compressed element, found shape ", input.shape());
  }
  const auto* variant = input.scalar<const Variant*>();
  if (variant == nullptr || variant->type_name != kTypeName) {
    return errors::InvalidArgument("expected a compressed element, found the variant ",
                                   Quote(variant == nullptr ? "" : variant->type_name));
  }
  if (!element.ParseFromString(variant->metadata)) {
    return errors::InvalidArgument("the variant does not hold a CompressedElement message");
  }
  if (element.version() == kVersion) return OkStatus();
  return errors::Internal("expected a compressed element of version ", kVersion, ", found ",
                          element.version());
}

StatusOr<BufferPtr> Inflate(const std::string& data) {
  size_t size = 0;
  if (!snappy::GetUncompressedLength(data.data(), data.size(), &size) ||
      size > data.size() * kMaxSnappyRatio) {
    return Damaged("its data does not start with a possible length");
  }
  FL_RETURN_IF_ERROR(CheckLimit(Limit::kInflatedBytes, size, "an element"));
  FL_ASSIGN_OR_RETURN(BufferPtr plain, Buffer::Allocate(size));
  if (snappy::RawUncompress(data.data(), data.size(), plain->data())) return plain;
  return Damaged("its data is not valid Snappy");
}

// Takes the component's bytes off the front of `unread`, which lies in `plain`.
StatusOr<Tensor> ReadComponent(const proto::CompressedComponentMetadata& metadata,
                               const BufferPtr& plain, std::string_view& unread) {
  const auto dtype = static_cast<DataType>(metadata.dtype());
  const PartialShape shape = ShapeFromProto(metadata.tensor_shape());
  const auto count = shape.has_rank() ? shape.dims().CheckedNumElements() : std::nullopt;
  if (!count) return Damaged("a component has the shape ", shape);
  size_t size = 0;
  for (const uint64_t piece : metadata.uncompressed_bytes()) {
    if (piece > unread.size() - size) return Damaged("its components need more data than it has");
    size += piece;
  }
  std::string_view bytes = unread.substr(0, size);
  unread.remove_prefix(size);
  if (dtype != DT_STRING && IsIndirect(dtype)) {
    StatusOr<Tensor> parsed = ParseTensorProto(bytes);
    if (parsed.ok() && parsed->dtype() == dtype) return parsed;
    return Damaged("a component does not hold a tensor of ", dtype);
  }
  const size_t element_size = std::max<size_t>(ElementSize(dtype), 1);
  if (dtype == DT_STRING ? *count != metadata.uncompressed_bytes_size()
                         : size % element_size != 0 || size / element_size != size_t(*count)) {
    return Damaged(size, " bytes in ", metadata.uncompressed_bytes_size(), " pieces cannot be ",
                   dtype, shape);
  }
  FL_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape.dims()));
  if (dtype == DT_STRING) {
    std::string_view* next = tensor.mutable_flat<std::string_view>().data();
    for (const uint64_t length : metadata.uncompressed_bytes()) {
      *next++ = bytes.substr(0, length);
      bytes.remove_prefix(length);
    }
    tensor.KeepAlive(plain);
  } else if (dtype == DT_BOOL) {
    std::ranges::transform(bytes, tensor.mutable_data(), [](char byte) { return byte != 0; });
  } else {
    bytes.copy(tensor.mutable_data(), size);
  }
  return tensor;
}

Status Uncompress(const Node& node, KernelContext& context) {
  google::protobuf::Arena arena;
  auto& element = proto::NewIn<proto::CompressedElement>(arena);
  FL_RETURN_IF_ERROR(ParseElement(context.input(0), element));
  DataTypeList stored;
  for (const auto& metadata : element.component_metadata()) {
    stored.push_back(static_cast<DataType>(metadata.dtype()));
  }
  if (const auto& wanted = node.attr<DataTypeList>("output_types"); stored != wanted) {
    return errors::FailedPrecondition("expected an element of ", wanted, ", found ", stored);
  }
  FL_ASSIGN_OR_RETURN(const BufferPtr plain, Inflate(element.data()));
  std::string_view unread(plain->data(), plain->size());
  for (int i = 0; i < context.num_outputs(); ++i) {
    FL_ASSIGN_OR_RETURN(context.outputs()[i],
                        ReadComponent(element.component_metadata(i), plain, unread));
  }
  return unread.empty() ? OkStatus() : Damaged(unread.size(), " bytes belong to no component");
}

}  // namespace

void RegisterElementKernels(KernelRegistry& kernels) {
  kernels.AddFunction("CompressElement", Compress);
  kernels.AddFunction("UncompressElement", Uncompress);
}

}  // namespace feedline
