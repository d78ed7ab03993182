#include "feedline/runtime/snapshot/state_codec.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "feedline/base/crc32c.h"
#include "feedline/base/limits.h"
#include "feedline/proto/in_arena.h"
#include "feedline/proto/snapshot.pb.h"
#include "google/protobuf/io/coded_stream.h"

namespace feedline {
namespace {

static_assert(std::endian::native == std::endian::little, "saved numbers are little-endian");

constexpr std::string_view kMagic = "FEEDLINE";
constexpr uint32_t kVersion = 1;

// Followed by the purpose, the message, the elements, and the CRC32C of all that went before.
struct Header {
  char magic[kMagic.size()];
  uint32_t version;
  uint32_t purpose_bytes;
  uint64_t message_bytes;
  uint64_t element_bytes;
};

class Encoder {
 public:
  Status Encode(const State& state, proto::SavedState& out) {
    for (const State::Field& field : state.fields()) {
      proto::SavedState::Field& saved = *out.add_fields();
      saved.set_name(field.name);
      if (field.kind == State::Kind::kInt) saved.set_number(field.number);
      if (field.kind == State::Kind::kBytes) saved.set_data(field.bytes);
      if (field.kind == State::Kind::kTensors) saved.mutable_tensors();
      if (field.kind == State::Kind::kChildren) saved.mutable_children();
      for (const Tensor& tensor : field.tensors) {
        FL_RETURN_IF_ERROR(Encode(tensor, *saved.mutable_tensors()->add_items()));
      }
      for (const State& child : field.children) {
        FL_RETURN_IF_ERROR(Encode(child, *saved.mutable_children()->add_items()));
      }
    }
    return OkStatus();
  }

  // Views of the state's tensors.
  const std::vector<std::string_view>& elements() const { return elements_; }

 private:
  Status Encode(const Tensor& tensor, proto::SavedTensor& out) {
    out.set_dtype(tensor.dtype());
    for (int64_t size : tensor.shape().dims()) out.add_dims(size);
    if (tensor.dtype() == DT_STRING) {
      for (std::string_view text : tensor.flat<std::string_view>()) {
        out.add_string_sizes(text.size());
        elements_.push_back(text);
      }
    } else if (tensor.dtype() == DT_RESOURCE) {
      for (const Resource* resource : tensor.flat<Resource*>()) {
        FL_RETURN_IF_ERROR(Encode(resource, *out.add_handles()));
      }
    } else if (tensor.dtype() == DT_VARIANT) {
      for (const Variant* variant : tensor.flat<const Variant*>()) {
        FL_RETURN_IF_ERROR(Encode(variant, *out.add_variants()));
      }
    } else {
      elements_.emplace_back(tensor.data(), tensor.byte_size());
    }
    return OkStatus();
  }

  static Status Encode(const Resource* resource, proto::SavedTensor::Handle& out) {
    if (resource == nullptr || resource->destroyed()) {
      return errors::FailedPrecondition("the handle of a resource that is gone cannot be saved");
    }
    out.set_kind(resource->key().kind);
    out.set_container(resource->key().container);
    out.set_name(resource->key().name);
    out.set_is_private(resource->key().is_private);
    return OkStatus();
  }

  Status Encode(const Variant* variant, proto::SavedTensor::Variant& out) {
    if (variant == nullptr) return OkStatus();
    if (variant->object != nullptr) {
      return errors::FailedPrecondition("a ", Quote(variant->type_name),
                                        " holds a C++ object, which cannot be saved");
    }
    out.set_type_name(variant->type_name);
    out.set_metadata(variant->metadata);
    for (const Tensor& tensor : variant->tensors)
      FL_RETURN_IF_ERROR(Encode(tensor, *out.add_tensors()));
    return OkStatus();
  }

  std::vector<std::string_view> elements_;
};

class Decoder {
 public:
  Decoder(std::string_view elements, const HandleResolver& resolve)
      : elements_(elements), resolve_(resolve) {}

  StatusOr<State> Decode(const proto::SavedState& saved) {
    State state;
    for (const proto::SavedState::Field& field : saved.fields()) {
      State::Field& decoded = state.fields().emplace_back();
      decoded.name = field.name();
      decoded.kind = field.has_data()       ? State::Kind::kBytes
                     : field.has_tensors()  ? State::Kind::kTensors
                     : field.has_children() ? State::Kind::kChildren
                                            : State::Kind::kInt;
      decoded.number = field.number();
      decoded.bytes = field.data();
      for (const proto::SavedTensor& tensor : field.tensors().items()) {
        FL_ASSIGN_OR_RETURN(decoded.tensors.emplace_back(), Decode(tensor));
      }
      for (const proto::SavedState& child : field.children().items()) {
        FL_ASSIGN_OR_RETURN(decoded.children.emplace_back(), Decode(child));
      }
    }
    return state;
  }

  bool finished() const { return elements_.empty(); }

 private:
  StatusOr<Tensor> Decode(const proto::SavedTensor& saved) {
    const auto dtype = static_cast<DataType>(saved.dtype());
    if (dtype == DT_INVALID) return Tensor();
    const Shape shape(std::span<const int64_t>(saved.dims().data(), saved.dims_size()));
    const std::optional<int64_t> count = shape.CheckedNumElements();
    const int64_t listed = dtype == DT_STRING     ? saved.string_sizes_size()
                           : dtype == DT_RESOURCE ? saved.handles_size()
                                                  : saved.variants_size();
    // Checked first, so that a small file cannot ask for a large tensor.
    if (!count || ElementSize(dtype) == 0 ||
        (IsIndirect(dtype) ? *count != listed
                           : static_cast<size_t>(*count) > elements_.size() / ElementSize(dtype))) {
      return errors::DataLoss("a tensor ", dtype, shape, " lacks its elements");
    }
    FL_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
    FL_RETURN_IF_ERROR(dtype == DT_STRING     ? FillStrings(saved, tensor)
                       : dtype == DT_RESOURCE ? FillHandles(saved, tensor)
                       : dtype == DT_VARIANT  ? FillVariants(saved, tensor)
                                              : FillNumbers(tensor));
    return tensor;
  }

  Status FillNumbers(Tensor& tensor) {
    const std::string_view bytes = Take(tensor.byte_size());
    if (tensor.dtype() == DT_BOOL &&
        std::ranges::any_of(bytes, [](char byte) { return (byte & ~1) != 0; })) {
      return errors::DataLoss("a bool is neither 0 nor 1");
    }
    bytes.copy(tensor.mutable_data(), bytes.size());
    return OkStatus();
  }

  Status FillStrings(const proto::SavedTensor& saved, Tensor& tensor) {
    std::string_view* next = tensor.mutable_flat<std::string_view>().data();
    for (const uint64_t size : saved.string_sizes()) {
      if (size > elements_.size()) return errors::DataLoss("a string lacks its characters");
      *next++ = Take(size);
    }
    return tensor.OwnStrings();
  }

  Status FillHandles(const proto::SavedTensor& saved, Tensor& tensor) {
    Resource** next = tensor.mutable_flat<Resource*>().data();
    for (const proto::SavedTensor::Handle& handle : saved.handles()) {
      const ResourceKey key{handle.kind(), handle.container(), handle.name(), handle.is_private()};
      if (!resolve_) return errors::InvalidArgument("the handle of ", key, " has no meaning here");
      FL_ASSIGN_OR_RETURN(ResourcePtr resource, resolve_(key));
      *next++ = resource.get();
      tensor.KeepAlive(std::move(resource));
    }
    return OkStatus();
  }

  Status FillVariants(const proto::SavedTensor& saved, Tensor& tensor) {
    const Variant** next = tensor.mutable_flat<const Variant*>().data();
    for (const proto::SavedTensor::Variant& stored : saved.variants()) {
      auto variant = std::make_shared<Variant>();
      variant->type_name = stored.type_name();
      variant->metadata = stored.metadata();
      for (const proto::SavedTensor& part : stored.tensors()) {
        FL_ASSIGN_OR_RETURN(variant->tensors.emplace_back(), Decode(part));
        if (!variant->tensors.back().valid()) return errors::DataLoss("a variant lacks a tensor");
      }
      *next++ = variant.get();
      tensor.KeepAlive(std::move(variant));
    }
    return OkStatus();
  }

  std::string_view Take(size_t size) {
    const std::string_view taken = elements_.substr(0, size);
    elements_.remove_prefix(size);
    return taken;
  }

  std::string_view elements_;
  const HandleResolver& resolve_;
};

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

// Checks all that can be checked without decoding.
StatusOr<Header> ReadHeader(std::string_view bytes, std::string_view purpose) {
  if (bytes.empty() || !kMagic.starts_with(bytes.substr(0, kMagic.size()))) {
    return errors::InvalidArgument(
        "this is not a feedline ", purpose, ": it ",
        bytes.empty() ? "is empty" : "starts with " + Quote(bytes.substr(0, 16)));
  }
  Header header{};
  if (bytes.size() < sizeof(Header) + sizeof(uint32_t)) {
    return errors::DataLoss("the ", purpose, " is cut short: it has only ", bytes.size(), " bytes");
  }
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version > kVersion) {
    return errors::FailedPrecondition("the ", purpose, " has format version ", header.version,
                                      ", and this feedline reads up to version ", kVersion,
                                      "; a newer release wrote it, or it is damaged");
  }
  constexpr uint64_t kAbsurd = uint64_t{1} << 60;
  const uint64_t checked_bytes = sizeof(Header) + header.purpose_bytes +
                                 std::min(header.message_bytes, kAbsurd) +
                                 std::min(header.element_bytes, kAbsurd);
  if (const uint64_t expected = checked_bytes + sizeof(uint32_t); bytes.size() != expected) {
    return errors::DataLoss("the ", purpose, bytes.size() < expected ? " is cut short or" : " is",
                            " damaged: expected ", expected, " bytes, found ", bytes.size());
  }
  if (BytesOf(Crc32c(bytes.substr(0, checked_bytes))) != bytes.substr(checked_bytes)) {
    return errors::DataLoss("the ", purpose, " is damaged: its checksum does not match");
  }
  const std::string_view stored = bytes.substr(sizeof(Header), header.purpose_bytes);
  if (stored != purpose) {
    return errors::InvalidArgument("expected a ", purpose, ", found a ",
                                   Printable(stored.substr(0, 80)));
  }
  return header;
}

}  // namespace

StatusOr<std::string> EncodeState(const State& state, std::string_view purpose) {
  google::protobuf::Arena arena;
  auto& message = proto::NewIn<proto::SavedState>(arena);
  Encoder encoder;
  FL_RETURN_IF_ERROR(encoder.Encode(state, message));
  Header header{{}, kVersion, static_cast<uint32_t>(purpose.size()), message.ByteSizeLong(), 0};
  if (header.message_bytes > INT32_MAX) {
    return errors::ResourceExhausted("the ", purpose, " holds too many tensors to be saved");
  }
  kMagic.copy(header.magic, kMagic.size());
  for (std::string_view piece : encoder.elements()) header.element_bytes += piece.size();

  std::string bytes;
  bytes.reserve(sizeof(Header) + purpose.size() + header.message_bytes + header.element_bytes +
                sizeof(uint32_t));
  bytes.append(BytesOf(header)).append(purpose);
  message.AppendToString(&bytes);
  for (std::string_view piece : encoder.elements()) bytes.append(piece);
  bytes.append(BytesOf(Crc32c(bytes)));
  return bytes;
}

StatusOr<State> DecodeState(std::string_view bytes, std::string_view purpose,
                            const HandleResolver& resolve) {
  FL_ASSIGN_OR_RETURN(const Header header, ReadHeader(bytes, purpose));
  bytes.remove_prefix(sizeof(Header) + header.purpose_bytes);
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      static_cast<int>(std::min<uint64_t>(header.message_bytes, INT32_MAX)));
  // Each level of a state is three messages deep.
  stream.SetRecursionLimit(static_cast<int>(std::min<int64_t>(GetLimit(Limit::kNesting), 2000)) *
                           3);
  google::protobuf::Arena arena;
  auto& message = proto::NewIn<proto::SavedState>(arena);
  if (!message.ParseFromCodedStream(&stream)) {
    return errors::DataLoss("the ", purpose, " is malformed, or nested past the limit of ",
                            GetLimit(Limit::kNesting), " levels");
  }
  Decoder decoder(bytes.substr(header.message_bytes, header.element_bytes), resolve);
  StatusOr<State> state = decoder.Decode(message);
  if (!state.ok()) return WithContext(state.status(), Cat("the ", purpose, " cannot be read"));
  if (!decoder.finished())
    return errors::DataLoss("the ", purpose, " has bytes that belong to no tensor");
  return state;
}

}  // namespace feedline
