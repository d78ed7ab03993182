// Ops that turn each string into another.
#include "google/protobuf/descriptor.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/type_resolver.h"
#include "google/protobuf/util/type_resolver_util.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "feedline/io/stream/compression.h"
#include "feedline/kernels/decode/decode_kernels.h"
#include "feedline/kernels/decode/owned_strings.h"
#include "feedline/proto/example.pb.h"

namespace feedline {
namespace {

template <typename Convert>
Status ConvertEach(KernelContext& context, const Convert& convert) {
  const std::span<const std::string_view> strings = context.input(0).flat<std::string_view>();
  FL_ASSIGN_OR_RETURN(context.outputs()[0], MakeStrings(context.input(0).shape(), [&](size_t i) {
                        return convert(strings[i]);
                      }));
  return OkStatus();
}

Status EncodeBase64(const Node& node, KernelContext& context) {
  const bool pad = node.attr<bool>("pad");
  return ConvertEach(context, [pad](std::string_view bytes) {
    std::string text = absl::WebSafeBase64Escape(ToAbsl(bytes));
    if (pad) text.resize((text.size() + 3) / 4 * 4, '=');
    return text;
  });
}

StatusOr<std::string> FromBase64(std::string_view text) {
  // Abseil also takes white space, and dots as padding. TensorFlow takes neither.
  for (int i = 0; i < 2 && text.ends_with('=') && text.size() % 4 == (i == 0 ? 0U : 3U); ++i) {
    text.remove_suffix(1);
  }
  for (size_t at = 0; at < text.size(); ++at) {
    if (absl::ascii_isalnum(text[at]) || text[at] == '-' || text[at] == '_') continue;
    return errors::InvalidArgument(
        "expected web-safe base64 (letters, digits, '-' and '_'), found ",
        Quote(text.substr(at, 1)), " at byte ", at);
  }
  std::string bytes;
  if (absl::WebSafeBase64Unescape(ToAbsl(text), &bytes)) return bytes;
  return errors::InvalidArgument("expected base64, found ", text.size(),
                                 " characters, which leaves the last alone");
}

Status DecodeBase64(const Node& /*node*/, KernelContext& context) {
  return ConvertEach(context, FromBase64);
}

Status DecodeCompressed(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const Compression compression,
                      ParseCompression(node.attr<std::string>("compression_type")));
  if (compression == Compression::kSnappy) {
    return errors::InvalidArgument("expected the compression GZIP or ZLIB, found SNAPPY");
  }
  if (compression == Compression::kNone) {
    context.set_output(0, context.input(0));
    return OkStatus();
  }
  return ConvertEach(context, [compression](std::string_view bytes) -> StatusOr<std::string> {
    if (bytes.empty()) return std::string();
    return Inflate(bytes, compression);
  });
}

// Converts as a stream, with no message in between, which keeps the features in their order.
StatusOr<std::string> ExampleFromJson(std::string_view json) {
  namespace util = google::protobuf::util;
  static const std::string* const type_url =
      new std::string(Cat("feedline/", proto::Example::descriptor()->full_name()));
  static util::TypeResolver* const resolver = util::NewTypeResolverForDescriptorPool(
      "feedline", google::protobuf::DescriptorPool::generated_pool());
  if (json.size() > INT32_MAX) {
    return errors::ResourceExhausted("expected under 2 GiB of JSON, found ", json.size(), " bytes");
  }
  std::string record;
  const auto status =
      util::JsonToBinaryString(resolver, *type_url, {json.data(), json.size()}, &record);
  if (status.ok()) return record;
  return errors::InvalidArgument("expected an Example in JSON, found ", Quote(json, 120), ": ",
                                 Quote(std::string(status.message())));
}

Status DecodeJsonExample(const Node& /*node*/, KernelContext& context) {
  return ConvertEach(context, ExampleFromJson);
}

}  // namespace

void RegisterTranscodeKernels(KernelRegistry& kernels) {
  // Each works element by element, and so is its own batched form.
  kernels.AddFunction("EncodeBase64", EncodeBase64, EncodeBase64);
  kernels.AddFunction("DecodeBase64", DecodeBase64, DecodeBase64);
  kernels.AddFunction("DecodeCompressed", DecodeCompressed, DecodeCompressed);
  kernels.AddFunction("DecodeJSONExample", DecodeJsonExample, DecodeJsonExample);
}

}  // namespace feedline
