#include <algorithm>
#include <climits>
#include <cstring>

#include "feedline/base/limits.h"
#include "feedline/proto/in_arena.h"
#include "feedline/proto/parsing.h"
#include "feedline/proto/tensor.pb.h"
#include "feedline/runtime/import/tensor_proto.h"
#include "feedline/runtime/tensor/padding.h"
#include "google/protobuf/io/coded_stream.h"

namespace feedline {
namespace {

StatusOr<Tensor> Decode(const proto::TensorProto& message, int depth);

// A tensor that starts with `given` elements, which the caller writes before RepeatLast.
StatusOr<Tensor> AllocateFor(DataType dtype, const Shape& shape, int64_t given) {
  if (given > shape.num_elements()) {
    return errors::InvalidArgument("a tensor ", dtype, shape, " has room for ",
                                   shape.num_elements(), " values, found ", given);
  }
  return given == 0 ? Tensor::Zeros(dtype, shape) : Tensor::Allocate(dtype, shape);
}

// Fills the tensor up with copies of element `given` - 1.
void RepeatLast(Tensor& tensor, int64_t given) {
  if (given == 0) return;
  char* const rest = tensor.mutable_data() + given * ElementSize(tensor.dtype());
  FillWith(tensor.Reshaped({tensor.num_elements()}).Row(given - 1),
           {rest, tensor.mutable_data() + tensor.byte_size()});
}

// Each element is made of one Part or, if complex, of two.
template <typename Part, typename List>
StatusOr<Tensor> FromNumbers(DataType dtype, const Shape& shape, const List& values) {
  const auto parts = static_cast<int>(ElementSize(dtype) / sizeof(Part));
  if (values.size() % parts != 0) {
    return errors::InvalidArgument("expected pairs of numbers for ", dtype, ", found ",
                                   values.size(), " numbers");
  }
  FL_ASSIGN_OR_RETURN(Tensor tensor, AllocateFor(dtype, shape, values.size() / parts));
  std::copy(values.begin(), values.end(), reinterpret_cast<Part*>(tensor.mutable_data()));
  RepeatLast(tensor, values.size() / parts);
  return tensor;
}

template <typename List>
StatusOr<Tensor> FromStrings(const Shape& shape, const List& values) {
  const int64_t given = values.size();
  FL_ASSIGN_OR_RETURN(Tensor tensor, AllocateFor(DT_STRING, shape, given));
  std::copy(values.begin(), values.end(), tensor.mutable_flat<std::string_view>().begin());
  FL_RETURN_IF_ERROR(tensor.OwnStrings());
  if (given > 0) {
    // The repeats share their characters here, but whoever copies the tensor pays for each.
    uint64_t repeated = 0;
    if (__builtin_mul_overflow(values[given - 1].size(), shape.num_elements() - given, &repeated)) {
      repeated = UINT64_MAX;
    }
    FL_RETURN_IF_ERROR(CheckLimit(Limit::kTensorBytes, repeated, "a tensor of strings"));
  }
  RepeatLast(tensor, given);
  return tensor;
}

StatusOr<Tensor> FromVariants(
    const Shape& shape,
    const google::protobuf::RepeatedPtrField<proto::VariantTensorDataProto>& values, int depth) {
  FL_ASSIGN_OR_RETURN(Tensor tensor, AllocateFor(DT_VARIANT, shape, values.size()));
  // Elements past the given ones are empty variants.
  const auto variants = std::make_shared<std::vector<Variant>>(values.size() + 1);
  for (int i = 0; i < values.size(); ++i) {
    Variant& variant = (*variants)[i];
    variant.type_name = values[i].type_name();
    variant.metadata = values[i].metadata();
    for (const proto::TensorProto& inner : values[i].tensors()) {
      FL_ASSIGN_OR_RETURN(variant.tensors.emplace_back(), Decode(inner, depth + 2));
    }
  }
  const std::span<const Variant*> elements = tensor.mutable_flat<const Variant*>();
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = &(*variants)[std::min(i, variants->size() - 1)];
  }
  tensor.KeepAlive(variants);
  return tensor;
}

StatusOr<Tensor> FromFields(DataType dtype, const Shape& shape, const proto::TensorProto& message,
                            int depth) {
  switch (dtype) {
    case DT_BOOL:
      return FromNumbers<bool>(dtype, shape, message.bool_val());
    case DT_INT8:
    case DT_UINT8:
      return FromNumbers<uint8_t>(dtype, shape, message.int_val());
    case DT_INT16:
    case DT_UINT16:
      return FromNumbers<uint16_t>(dtype, shape, message.int_val());
    case DT_INT32:
      return FromNumbers<int32_t>(dtype, shape, message.int_val());
    case DT_INT64:
      return FromNumbers<int64_t>(dtype, shape, message.int64_val());
    case DT_UINT32:
      return FromNumbers<uint32_t>(dtype, shape, message.uint32_val());
    case DT_UINT64:
      return FromNumbers<uint64_t>(dtype, shape, message.uint64_val());
    case DT_HALF:
    case DT_BFLOAT16:  // Early releases kept its bits in int_val.
      return FromNumbers<uint16_t>(
          dtype, shape, message.half_val().empty() ? message.int_val() : message.half_val());
    case DT_FLOAT:
      return FromNumbers<float>(dtype, shape, message.float_val());
    case DT_DOUBLE:
      return FromNumbers<double>(dtype, shape, message.double_val());
    case DT_COMPLEX64:
      return FromNumbers<float>(dtype, shape, message.scomplex_val());
    case DT_COMPLEX128:
      return FromNumbers<double>(dtype, shape, message.dcomplex_val());
    case DT_STRING:
      return FromStrings(shape, message.string_val());
    default:
      return FromVariants(shape, message.variant_val(), depth);
  }
}

// Content that is `count` lengths, as varints, and then the items themselves.
StatusOr<std::vector<std::string_view>> SplitContent(std::string_view content, int64_t count) {
  const auto mismatch = [&] {
    return errors::InvalidArgument("the ", content.size(), " bytes of tensor_content are not ",
                                   count, " lengths followed by their items");
  };
  if (count > std::ssize(content) || content.size() > INT_MAX) return mismatch();
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(content.data()),
                                               static_cast<int>(content.size()));
  std::vector<uint32_t> lengths(count);
  for (uint32_t& length : lengths) {
    if (!input.ReadVarint32(&length)) return mismatch();
  }
  std::string_view rest = content.substr(input.CurrentPosition());
  std::vector<std::string_view> items;
  for (const uint32_t length : lengths) {
    if (length > rest.size()) return mismatch();
    items.push_back(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  if (!rest.empty()) return mismatch();
  return items;
}

StatusOr<Tensor> FromContent(DataType dtype, const Shape& shape, std::string_view content,
                             int depth) {
  if (IsIndirect(dtype)) {
    FL_ASSIGN_OR_RETURN(const auto items, SplitContent(content, shape.num_elements()));
    if (dtype == DT_STRING) return FromStrings(shape, items);
    google::protobuf::RepeatedPtrField<proto::VariantTensorDataProto> variants;
    for (const std::string_view item : items) {
      if (!proto::ParseBinary(item, *variants.Add())) {
        return errors::InvalidArgument("variant ", variants.size() - 1, " is damaged");
      }
    }
    return FromVariants(shape, variants, depth);
  }
  const size_t size = ElementSize(dtype);
  if (content.size() % size != 0 ||
      std::cmp_not_equal(content.size() / size, shape.num_elements())) {
    return errors::InvalidArgument("a tensor ", dtype, shape, " needs ", shape.num_elements(),
                                   " values of ", size, " bytes, found ", content.size(), " bytes");
  }
  if (dtype == DT_BOOL && content.find_first_not_of({"\0\1", 2}) != std::string_view::npos) {
    return errors::InvalidArgument("a tensor of bool holds a byte that is neither 0 nor 1");
  }
  FL_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
  content.copy(tensor.mutable_data(), content.size());
  return tensor;
}

StatusOr<Tensor> Decode(const proto::TensorProto& message, int depth) {
  FL_RETURN_IF_ERROR(CheckLimit(Limit::kNesting, depth, "a tensor within variants"));
  const auto dtype = static_cast<DataType>(message.dtype());
  if (dtype == DT_INVALID) return errors::InvalidArgument("the tensor has no dtype");
  if (ElementSize(dtype) == 0 || dtype == DT_RESOURCE) {
    return errors::InvalidArgument("cannot read a stored tensor of ", dtype);
  }
  Shape shape;
  for (const auto& dim : message.tensor_shape().dim()) shape.Append(dim.size());
  if (!shape.CheckedNumElements()) {
    return errors::InvalidArgument(shape, " is not a possible shape for a tensor");
  }
  if (message.tensor_content().empty()) return FromFields(dtype, shape, message, depth);
  return FromContent(dtype, shape, message.tensor_content(), depth);
}

}  // namespace

StatusOr<Tensor> TensorFromProto(const proto::TensorProto& message) { return Decode(message, 1); }

StatusOr<Tensor> ParseTensorProto(std::string_view bytes) {
  google::protobuf::Arena arena;
  auto& message = proto::NewIn<proto::TensorProto>(arena);
  if (!proto::ParseBinary(bytes, message)) {
    return errors::InvalidArgument("expected a serialized TensorProto, found ", Quote(bytes, 60));
  }
  return TensorFromProto(message);
}

PartialShape ShapeFromProto(const proto::TensorShapeProto& message) {
  if (message.unknown_rank()) return {};
  Shape shape;
  for (const auto& dim : message.dim()) shape.Append(dim.size());
  return shape;
}

}  // namespace feedline
