// Regular expressions, through RE2 as in TensorFlow. The Static ops have their pattern in an attr,
// and the others in an input.
#include <algorithm>
#include <memory>

#include "feedline/kernels/array/row_call.h"
#include "feedline/kernels/decode/owned_strings.h"
#include "feedline/kernels/text/parts.h"
#include "re2/re2.h"

namespace feedline::text {
namespace {

using Pattern = std::shared_ptr<const RE2>;
using Apply = Status (*)(const RowCall& call, const RE2& pattern);

re2::StringPiece Piece(std::string_view text) { return {text.data(), text.size()}; }

StatusOr<Pattern> Compile(std::string_view text) {
  auto pattern = std::make_shared<const RE2>(Piece(text), RE2::Quiet);
  if (pattern->ok()) return pattern;
  return errors::InvalidArgument("the pattern ", Quote(text),
                                 " is invalid: ", Printable(pattern->error()));
}

StatusOr<std::string_view> ScalarText(const RowCall& call, int index) {
  FL_ASSIGN_OR_RETURN(const Operand text, call.Uniform(index));
  FL_RETURN_IF_ERROR(ExpectRank(text, 0, call.node().op->inputs[index].name));
  return *text.row<std::string_view>(0);
}

Status FullMatch(const RowCall& call, const RE2& pattern) {
  FL_ASSIGN_OR_RETURN(const Tensor input, call.EveryRow(0));
  FL_ASSIGN_OR_RETURN(Tensor * result, call.Allocate(call.operand(0).shape()));
  std::ranges::transform(
      input.flat<std::string_view>(), result->mutable_flat<bool>().begin(),
      [&](std::string_view text) { return RE2::FullMatch(Piece(text), pattern); });
  return OkStatus();
}

Status Replace(const RowCall& call, const RE2& pattern) {
  std::string_view rewrite;
  if (call.context().num_inputs() == 1) {
    rewrite = call.node().attr<std::string>("rewrite");
  } else {
    FL_ASSIGN_OR_RETURN(rewrite, ScalarText(call, 2));
  }
  const bool global = call.node().attr<bool>("replace_global");
  FL_ASSIGN_OR_RETURN(const Tensor input, call.EveryRow(0));
  const auto make = [&](size_t index) -> StatusOr<std::string> {
    std::string text(input.flat<std::string_view>()[index]);
    if (global) {
      RE2::GlobalReplace(&text, pattern, Piece(rewrite));
    } else {
      RE2::Replace(&text, pattern, Piece(rewrite));
    }
    return text;
  };
  FL_ASSIGN_OR_RETURN(call.context().outputs()[0], MakeStrings(input.shape(), make));
  return OkStatus();
}

class StaticRegexKernel : public Kernel {
 public:
  StaticRegexKernel(const Node& node, Pattern pattern, Apply apply)
      : node_(node), pattern_(std::move(pattern)), apply_(apply) {}

  Status Compute(KernelContext& context) const override {
    return apply_(RowCall(node_, context, false), *pattern_);
  }
  bool has_batched_form() const override { return true; }
  Status ComputeBatch(KernelContext& context) const override {
    return apply_(RowCall(node_, context, true), *pattern_);
  }

 private:
  const Node& node_;
  const Pattern pattern_;
  const Apply apply_;
};

void AddRegexOps(KernelRegistry& kernels, std::string_view op, Apply apply) {
  kernels.Add(Cat("Static", op), [apply](const Node& node) -> StatusOr<KernelPtr> {
    FL_ASSIGN_OR_RETURN(Pattern pattern, Compile(node.attr<std::string>("pattern")));
    return KernelPtr(new StaticRegexKernel(node, std::move(pattern), apply));
  });
  AddRowWise(kernels, op, [apply](const RowCall& call) -> Status {
    FL_ASSIGN_OR_RETURN(const std::string_view text, ScalarText(call, 1));
    FL_ASSIGN_OR_RETURN(const Pattern pattern, Compile(text));
    return apply(call, *pattern);
  });
}

}  // namespace

void RegisterRegexKernels(KernelRegistry& kernels) {
  AddRegexOps(kernels, "RegexFullMatch", FullMatch);
  AddRegexOps(kernels, "RegexReplace", Replace);
}

}  // namespace feedline::text
