// Ops that join, split and cut strings. Pieces are views of the strings that they come from.
#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "feedline/kernels/array/window.h"
#include "feedline/kernels/families.h"
#include "feedline/kernels/string/join.h"
#include "feedline/kernels/string/number_kernels.h"

namespace feedline {
namespace {

using Pieces = std::vector<std::string_view>;

Status StringJoin(const RowCall& call) {
  std::vector<Operand> parts;
  Dims common;
  for (int i = 0; i < call.context().num_inputs(); ++i) {
    const Operand& part = parts.emplace_back(call.operand(i));
    if (common.empty()) common = part.dims();
    if (part.rank() == 0 || std::ranges::equal(part.dims(), common)) continue;
    return errors::InvalidArgument("expected input ", i, " to be a scalar or have shape ",
                                   Shape(common), ", found ", part.shape());
  }
  if (parts.empty()) return call.Allocate({}).status();
  return EmitJoinedStrings(call, parts, call.node().attr<std::string>("separator"));
}

// Sets the three outputs of a sparse matrix, with a row of pieces for each string of input 0.
// `split` gets a string and input 1, and appends the pieces.
Status EmitSplit(const RowCall& call,
                 absl::FunctionRef<void(std::string_view, std::string_view, Pieces&)> split) {
  FL_RETURN_IF_ERROR(ExpectRank(call.operand(0), 1, "input"));
  FL_RETURN_IF_ERROR(ExpectRank(call.operand(1), 0, call.node().op->inputs[1].name));
  const Tensor& input = call.context().input(0);
  Pieces pieces;
  std::vector<int64_t> counts;
  for (const std::string_view text : input.flat<std::string_view>()) {
    const int64_t before = std::ssize(pieces);
    split(text, call.context().input(1).scalar<std::string_view>(), pieces);
    counts.push_back(std::ssize(pieces) - before);
  }
  FL_ASSIGN_OR_RETURN(Tensor * indices, call.Allocate({std::ssize(pieces), 2}, 0));
  int64_t* next = indices->mutable_flat<int64_t>().data();
  for (int64_t row = 0; row < std::ssize(counts); ++row) {
    for (int64_t column = 0; column < counts[row]; ++column) {
      *next++ = row;
      *next++ = column;
    }
  }
  FL_ASSIGN_OR_RETURN(Tensor * values, call.Allocate({std::ssize(pieces)}, 1));
  std::ranges::copy(pieces, values->mutable_flat<std::string_view>().begin());
  values->KeepAlive(input);
  const int64_t widest = counts.empty() ? 0 : std::ranges::max(counts);
  call.context().set_output(2, Tensor::Vector<int64_t>({input.dim(0), widest}));
  return OkStatus();
}

Status StringSplit(const Node& node, KernelContext& context) {
  const bool skip_empty = node.attr<bool>("skip_empty");
  const auto split = [&](std::string_view text, std::string_view delimiters, Pieces& pieces) {
    if (delimiters.empty() || text.empty()) {
      for (const char& byte : text) pieces.emplace_back(&byte, 1);
      return;
    }
    for (size_t begin = 0; begin <= text.size();) {
      const size_t end = std::min(text.find_first_of(delimiters, begin), text.size());
      if (end > begin || !skip_empty) pieces.push_back(text.substr(begin, end - begin));
      begin = end + 1;
    }
  };
  return EmitSplit(RowCall(node, context, false), split);
}

std::string_view SkipSpace(std::string_view text) {
  return FromAbsl(absl::StripLeadingAsciiWhitespace(ToAbsl(text)));
}

Status StringSplitV2(const Node& node, KernelContext& context) {
  const int64_t limit = node.attr<int64_t>("maxsplit");
  const auto split = [&](std::string_view text, std::string_view separator, Pieces& pieces) {
    for (int64_t splits = 0; splits != limit; ++splits) {
      if (separator.empty()) {
        text = SkipSpace(text);
        if (text.empty()) return;
        const size_t end = std::ranges::find_if(text, absl::ascii_isspace) - text.begin();
        pieces.push_back(text.substr(0, end));
        text = SkipSpace(text.substr(end));
      } else {
        const size_t end = text.find(separator);
        if (end == std::string_view::npos) break;
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + separator.size());
      }
    }
    pieces.push_back(text);
  };
  return EmitSplit(RowCall(node, context, false), split);
}

bool CountsCharacters(const Node& node) { return node.attr<std::string>("unit") == "UTF8_CHAR"; }

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

int64_t Length(std::string_view text, bool characters) {
  return characters ? std::ranges::count_if(text, StartsCharacter) : std::ssize(text);
}

// The bytes of the first `count` characters of `text`, or of all if it has fewer.
size_t CharacterBytes(std::string_view text, int64_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    do ++end;
    while (end < text.size() && !StartsCharacter(text[end]));
  }
  return end;
}

// Nothing if `position` is outside the text.
std::optional<std::string_view> Cut(std::string_view text, int64_t position, int64_t length,
                                    bool characters) {
  const int64_t size = Length(text, characters);
  if (position < -size || position > size) return std::nullopt;
  if (position < 0) position += size;
  if (!characters) return text.substr(position, length < 0 ? text.size() : length);
  text.remove_prefix(CharacterBytes(text, position));
  return text.substr(0, CharacterBytes(text, length));
}

Status Substr(const RowCall& call) {
  const std::array operands = {call.operand(0), call.operand(1), call.operand(2)};
  if (!std::ranges::equal(operands[1].dims(), operands[2].dims())) {
    return errors::InvalidArgument("expected pos and len of one shape, found ", operands[1].shape(),
                                   " and ", operands[2].shape());
  }
  FL_ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(operands));
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(shape));
  if (result->num_elements() == 0) return OkStatus();
  const bool characters = CountsCharacters(call.node());
  LoopNest nest;
  AddBroadcastLoops(operands, shape, call.rows(), nest);
  std::string_view* next = result->mutable_flat<std::string_view>().data();
  Status status;
  nest.ForEach([&](const LoopNest::Offsets& at) {
    const std::string_view text = operands[0].row<std::string_view>(0)[at[0]];
    const int64_t position = operands[1].Integer(0, at[1]);
    if (const auto piece = Cut(text, position, operands[2].Integer(0, at[2]), characters)) {
      *next++ = *piece;
    } else if (status.ok()) {
      status = errors::InvalidArgument("position ", position, " is outside ", Quote(text));
    }
  });
  result->KeepAlive(operands[0].tensor());
  return status;
}

Status StringLength(const RowCall& call) {
  FL_ASSIGN_OR_RETURN(const Tensor input, call.EveryRow(0));
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(call.operand(0).shape()));
  const bool characters = CountsCharacters(call.node());
  int32_t* next = result->mutable_flat<int32_t>().data();
  for (const std::string_view text : input.flat<std::string_view>()) {
    const int64_t length = Length(text, characters);
    if (length > INT32_MAX) return errors::InvalidArgument(length, " does not fit in int32");
    *next++ = static_cast<int32_t>(length);
  }
  return OkStatus();
}

Status StringStrip(const RowCall& call) {
  FL_ASSIGN_OR_RETURN(const Tensor input, call.EveryRow(0));
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(call.operand(0).shape()));
  std::ranges::transform(
      input.flat<std::string_view>(), result->mutable_flat<std::string_view>().begin(),
      [](std::string_view text) { return FromAbsl(absl::StripAsciiWhitespace(ToAbsl(text))); });
  result->KeepAlive(input);
  return OkStatus();
}

}  // namespace

void RegisterStringKernels(KernelRegistry& kernels) {
  AddRowWise(kernels, "StringJoin", StringJoin);
  AddRowWise(kernels, "Substr", Substr);
  AddRowWise(kernels, "StringLength", StringLength);
  AddRowWise(kernels, "StringStrip", StringStrip);
  kernels.AddFunction("StringSplit", StringSplit);
  kernels.AddFunction("StringSplitV2", StringSplitV2);
  RegisterNumberKernels(kernels);
}

}  // namespace feedline
