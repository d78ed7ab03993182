#include <array>
#include <climits>

#include "feedline/proto/in_arena.h"
#include "feedline/proto/tensor.pb.h"
#include "feedline/runtime/import/tensor_proto.h"
#include "google/protobuf/io/coded_stream.h"

namespace feedline {
namespace {

// Each element is made of one Part or, if complex, of two.
template <typename Part, typename List>
void AddNumbers(const Tensor& tensor, List* values) {
  const auto* first = reinterpret_cast<const Part*>(tensor.data());
  values->Add(first, first + tensor.byte_size() / sizeof(Part));
}

Status VariantToProto(const Variant* variant, proto::VariantTensorDataProto& message) {
  if (variant == nullptr) return OkStatus();
  if (variant->object != nullptr) {
    return errors::InvalidArgument("cannot serialize a variant ", Quote(variant->type_name),
                                   ", which exists only in this process");
  }
  message.set_type_name(variant->type_name);
  message.set_metadata(variant->metadata);
  for (const Tensor& inner : variant->tensors) {
    FL_RETURN_IF_ERROR(TensorToProto(inner, *message.add_tensors(), TensorEncoding::kFields));
  }
  return OkStatus();
}

Status ToFields(const Tensor& tensor, proto::TensorProto& message) {
  switch (tensor.dtype()) {
    // clang-format off
    case DT_BOOL: AddNumbers<bool>(tensor, message.mutable_bool_val()); break;
    case DT_INT8: AddNumbers<int8_t>(tensor, message.mutable_int_val()); break;
    case DT_INT16: AddNumbers<int16_t>(tensor, message.mutable_int_val()); break;
    case DT_INT32: AddNumbers<int32_t>(tensor, message.mutable_int_val()); break;
    case DT_INT64: AddNumbers<int64_t>(tensor, message.mutable_int64_val()); break;
    case DT_UINT8: AddNumbers<uint8_t>(tensor, message.mutable_int_val()); break;
    case DT_UINT16: AddNumbers<uint16_t>(tensor, message.mutable_int_val()); break;
    case DT_UINT32: AddNumbers<uint32_t>(tensor, message.mutable_uint32_val()); break;
    case DT_UINT64: AddNumbers<uint64_t>(tensor, message.mutable_uint64_val()); break;
    case DT_HALF:
    case DT_BFLOAT16: AddNumbers<uint16_t>(tensor, message.mutable_half_val()); break;
    case DT_FLOAT: AddNumbers<float>(tensor, message.mutable_float_val()); break;
    case DT_DOUBLE: AddNumbers<double>(tensor, message.mutable_double_val()); break;
    case DT_COMPLEX64: AddNumbers<float>(tensor, message.mutable_scomplex_val()); break;
    case DT_COMPLEX128: AddNumbers<double>(tensor, message.mutable_dcomplex_val()); break;
      // clang-format on
    case DT_STRING:
      for (const std::string_view text : tensor.flat<std::string_view>()) {
        message.add_string_val()->assign(text);
      }
      break;
    default:
      for (const Variant* variant : tensor.flat<const Variant*>()) {
        FL_RETURN_IF_ERROR(VariantToProto(variant, *message.add_variant_val()));
      }
  }
  return OkStatus();
}

// The lengths, as varints, and then the items.
void JoinContent(std::span<const std::string_view> items, std::string& content) {
  for (const std::string_view item : items) {
    std::array<uint8_t, 10> varint;
    uint8_t* end =
        google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(item.size(), varint.data());
    content.append(varint.data(), end);
  }
  for (const std::string_view item : items) content.append(item);
}

StatusOr<std::string> Serialize(const google::protobuf::MessageLite& message) {
  if (const size_t size = message.ByteSizeLong(); size > INT_MAX) {
    return errors::ResourceExhausted("a serialized tensor holds up to 2 GiB, and this needs ", size,
                                     " bytes");
  }
  return message.SerializeAsString();
}

Status ToContent(const Tensor& tensor, std::string& content) {
  if (tensor.dtype() == DT_STRING) {
    JoinContent(tensor.flat<std::string_view>(), content);
  } else if (tensor.dtype() == DT_VARIANT) {
    std::vector<std::string> items;
    for (const Variant* variant : tensor.flat<const Variant*>()) {
      google::protobuf::Arena arena;
      auto& message = proto::NewIn<proto::VariantTensorDataProto>(arena);
      FL_RETURN_IF_ERROR(VariantToProto(variant, message));
      FL_ASSIGN_OR_RETURN(items.emplace_back(), Serialize(message));
    }
    JoinContent(std::vector<std::string_view>(items.begin(), items.end()), content);
  } else {
    content.assign(tensor.data(), tensor.byte_size());
  }
  return OkStatus();
}

}  // namespace

Status TensorToProto(const Tensor& tensor, proto::TensorProto& message, TensorEncoding encoding) {
  if (!tensor.valid() || tensor.dtype() == DT_RESOURCE) {
    return errors::InvalidArgument("cannot serialize a tensor of ", tensor.dtype());
  }
  message.Clear();
  message.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  ShapeToProto(tensor.shape(), *message.mutable_tensor_shape());
  const bool in_fields = encoding == TensorEncoding::kFields ||
                         (encoding == TensorEncoding::kStandard && tensor.dtype() == DT_STRING);
  return in_fields ? ToFields(tensor, message)
                   : ToContent(tensor, *message.mutable_tensor_content());
}

StatusOr<std::string> SerializeTensorProto(const Tensor& tensor, TensorEncoding encoding) {
  google::protobuf::Arena arena;
  auto& message = proto::NewIn<proto::TensorProto>(arena);
  FL_RETURN_IF_ERROR(TensorToProto(tensor, message, encoding));
  return Serialize(message);
}

void ShapeToProto(const PartialShape& shape, proto::TensorShapeProto& message) {
  message.Clear();
  if (!shape.has_rank()) return message.set_unknown_rank(true);
  for (const int64_t size : shape.dims().dims()) message.add_dim()->set_size(size);
}

}  // namespace feedline
