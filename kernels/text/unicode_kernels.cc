// Between UTF-8 and code points.
#include <utf8/unchecked.h>

#include <iterator>
#include <vector>

#include "absl/strings/match.h"
#include "feedline/kernels/array/row_call.h"
#include "feedline/kernels/decode/owned_strings.h"
#include "feedline/kernels/ragged/ragged_tensor.h"
#include "feedline/kernels/text/parts.h"

namespace feedline::text {
namespace {

// How many bytes of `text`, which starts with no whole character, make one error: those that could
// still have become a character, and at least one.
size_t DamagedLength(std::string_view text) {
  size_t length = 1;
  while (length < std::min<size_t>(text.size(), 3)) {
    const std::string completed = Cat(text.substr(0, length + 1), "\x80\x80");
    if (Utf8CharacterLength(completed) <= length + 1) break;
    ++length;
  }
  return length;
}

Status Decode(const Node& node, KernelContext& context) {
  const absl::string_view encoding = ToAbsl(node.attr<std::string>("input_encoding"));
  if (!absl::EqualsIgnoreCase(encoding, "UTF-8") && !absl::EqualsIgnoreCase(encoding, "UTF8")) {
    return errors::Unimplemented("feedline decodes only UTF-8, not ", Quote(FromAbsl(encoding)));
  }
  const auto& on_error = node.attr<std::string>("errors");
  const bool replace_controls = node.attr<bool>("replace_control_characters");
  const auto replacement = static_cast<int32_t>(node.attr<int64_t>("replacement_char"));
  std::vector<int64_t> places = {0};
  std::vector<int32_t> points;
  std::vector<int64_t> starts;
  for (const std::string_view text : context.input(0).flat<std::string_view>()) {
    for (size_t at = 0, length = 0; at < text.size(); at += length) {
      length = Utf8CharacterLength(text.substr(at));
      const bool damaged = length == 0;
      if (damaged && on_error == "strict") {
        return errors::InvalidArgument("byte ", at, " of ", Quote(text), " is not UTF-8");
      }
      if (damaged) length = DamagedLength(text.substr(at));
      const bool unwanted = damaged || (replace_controls && static_cast<uint8_t>(text[at]) < ' ');
      if (unwanted && on_error == "ignore") continue;
      points.push_back(unwanted ? replacement
                                : static_cast<int32_t>(utf8::unchecked::peek_next(&text[at])));
      starts.push_back(static_cast<int64_t>(at));
    }
    places.push_back(std::ssize(points));
  }
  const ragged::RaggedTensor result{{Tensor::Vector<int64_t>(places)},
                                    Tensor::Vector<int32_t>(points)};
  FL_ASSIGN_OR_RETURN(TensorList parts, result.ToParts(node.outputs[0].dtype));
  parts.push_back(Tensor::Vector<int64_t>(starts));
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, std::move(parts[i]));
  return OkStatus();
}

bool IsCharacter(int64_t point) {
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  const bool noncharacter = (point >= 0xfdd0 && point <= 0xfdef) || (point & 0xfffe) == 0xfffe;
  return point >= 0 && point <= 0x10ffff && !surrogate && !noncharacter;
}

Status Encode(const Node& node, KernelContext& context) {
  FL_RETURN_IF_ERROR(ExpectRank({context.input(0), false}, 1, "input_values"));
  FL_ASSIGN_OR_RETURN(const auto input,
                      ragged::RaggedTensor::FromParts({context.input(1), context.input(0)}));
  const auto& on_error = node.attr<std::string>("errors");
  const int64_t replacement = node.attr<int64_t>("replacement_char");
  const std::span<const int64_t> places = input.splits[0].flat<int64_t>();
  const auto make = [&](size_t row) -> StatusOr<std::string> {
    std::string text;
    for (int64_t at = places[row]; at < places[row + 1]; ++at) {
      int64_t point = input.values.flat<int32_t>()[at];
      if (!IsCharacter(point) && on_error == "ignore") continue;
      if (!IsCharacter(point) && on_error == "replace") point = replacement;
      if (!IsCharacter(point)) return errors::InvalidArgument(point, " is not a character");
      utf8::unchecked::append(static_cast<uint32_t>(point), std::back_inserter(text));
    }
    return text;
  };
  FL_ASSIGN_OR_RETURN(context.outputs()[0], MakeStrings({input.rows()}, make));
  return OkStatus();
}

}  // namespace

void RegisterUnicodeKernels(KernelRegistry& kernels) {
  kernels.AddFunction("UnicodeDecode", Decode);
  kernels.AddFunction("UnicodeDecodeWithOffsets", Decode);
  kernels.AddFunction("UnicodeEncode", Encode);
}

}  // namespace feedline::text
