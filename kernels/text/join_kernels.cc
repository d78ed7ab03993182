// Ops that join many strings of one tensor: along axes, by segment, or into n-grams.
#include <algorithm>
#include <vector>

#include "feedline/kernels/array/take.h"
#include "feedline/kernels/array/window.h"
#include "feedline/kernels/decode/owned_strings.h"
#include "feedline/kernels/math/arithmetic.h"
#include "feedline/kernels/ragged/ragged_tensor.h"
#include "feedline/kernels/text/parts.h"

namespace feedline::text {
namespace {

using Texts = std::span<const std::string_view>;

StatusOr<std::string> Joined(Texts parts, std::string_view separator) {
  uint64_t size = 0;
  for (const std::string_view part : parts) size += part.size() + separator.size();
  FL_RETURN_IF_ERROR(CheckLimit(Limit::kTensorBytes, size, "a joined string"));
  std::string text;
  text.reserve(size);
  for (const std::string_view& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

Status ReduceJoin(const RowCall& call) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const Shape dims, call.IndexVector(1, "reduction_indices"));
  const Window whole = Window::Whole(input.dims());
  AxisSet reduced;
  Window run;  // The axis that is listed first varies fastest.
  for (int i = dims.rank() - 1; i >= 0; --i) {
    FL_ASSIGN_OR_RETURN(const int axis, AddAxis(dims[i], input.rank(), reduced));
    run.Append(whole.dims[axis], whole.strides[axis]);
  }
  const bool keep_dims = call.node().attr<bool>("keep_dims");
  Window reordered;
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!reduced[axis]) reordered.Append(whole.dims[axis], whole.strides[axis]);
    if (!reduced[axis] || keep_dims) shape.Append(reduced[axis] ? 1 : whole.dims[axis]);
  }
  for (int i = 0; i < run.dims.rank(); ++i) reordered.Append(run.dims[i], run.strides[i]);
  FL_ASSIGN_OR_RETURN(const Tensor runs, ReadWindow(call, input, reordered, reordered.dims));
  const size_t length = run.dims.num_elements();
  const auto& separator = call.node().attr<std::string>("separator");
  const auto make = [&](size_t index) {
    return Joined(runs.flat<std::string_view>().subspan(index * length, length), separator);
  };
  FL_ASSIGN_OR_RETURN(call.context().outputs()[0], MakeStrings(call.ResultShape(shape), make));
  return OkStatus();
}

Status SegmentJoin(const Node& node, KernelContext& context) {
  const Tensor& input = context.input(0);
  FL_ASSIGN_OR_RETURN(const Tensor ids, CastTensor(context.input(1), DT_INT64));
  FL_ASSIGN_OR_RETURN(const int64_t count,
                      RowCall(node, context, false).IndexScalar(2, "num_segments"));
  if (!StartsWith(input, ids.shape())) {
    return errors::InvalidArgument("expected the shape of inputs, ", input.shape(),
                                   ", to start with that of segment_ids, ", ids.shape());
  }
  std::vector<std::pair<int64_t, int64_t>> members;  // A segment, and a row of it.
  for (const int64_t id : ids.flat<int64_t>()) {
    if (id < 0 || id >= count) {
      return errors::InvalidArgument("segment ", id, " is not in [0, ", count, ')');
    }
    members.emplace_back(id, members.size());
  }
  std::ranges::sort(members);
  const Dims dims = input.shape().dims();
  const int64_t width = Product(dims.subspan(ids.rank()));
  std::vector<std::string_view> parts;
  const auto make = [&](int64_t index) {
    parts.clear();
    for (const auto& [id, row] : std::ranges::equal_range(members, index / width, {},
                                                          &std::pair<int64_t, int64_t>::first)) {
      parts.push_back(input.flat<std::string_view>()[row * width + index % width]);
    }
    return Joined(parts, node.attr<std::string>("separator"));
  };
  FL_ASSIGN_OR_RETURN(context.outputs()[0],
                      MakeStrings(Splice(dims, 0, ids.rank(), {&count, 1}), make));
  return OkStatus();
}

// `width` tokens from `first` on, of a row that is padded on both sides as far as need be.
struct NGram {
  Texts row;
  int64_t first;
  int64_t width;
};

Status AddNGrams(const Node& node, Texts row, std::vector<NGram>& grams) {
  const int64_t pad_width = node.attr<int64_t>("pad_width");
  const auto add = [&](int64_t width) {
    // Each n-gram is laid out in memory before it is joined.
    FL_RETURN_IF_ERROR(CheckLimit(Limit::kTensorBytes, width, "the tokens of an n-gram"));
    const int64_t pad = pad_width < 0 ? width - 1 : std::min(pad_width, width - 1);
    const int64_t count = std::max<int64_t>(std::ssize(row) + 2 * pad - width + 1, 0);
    FL_RETURN_IF_ERROR(CheckLimit(Limit::kTensorBytes,
                                  (grams.size() + count) * sizeof(NGram) + width * sizeof(row),
                                  "a tensor of n-grams"));
    for (int64_t i = 0; i < count; ++i) grams.push_back({row, i - pad, width});
    return OkStatus();
  };
  const size_t before = grams.size();
  for (const int64_t width : node.attr<std::vector<int64_t>>("ngram_widths")) {
    if (width < 1) return errors::InvalidArgument("expected a positive width, found ", width);
    FL_RETURN_IF_ERROR(add(width));
  }
  if (grams.size() > before || row.empty() || !node.attr<bool>("preserve_short_sequences")) {
    return OkStatus();
  }
  if (pad_width < 0 || pad_width > INT32_MAX) {
    return errors::InvalidArgument("cannot keep a short row with a pad_width of ", pad_width);
  }
  return add(std::ssize(row) + 2 * pad_width);
}

Status NGrams(const Node& node, KernelContext& context) {
  FL_RETURN_IF_ERROR(ExpectRank({context.input(0), false}, 1, "data"));
  FL_ASSIGN_OR_RETURN(const auto input,
                      ragged::RaggedTensor::FromParts({context.input(1), context.input(0)}));
  const Texts tokens = input.values.flat<std::string_view>();
  const std::span<const int64_t> from = input.splits[0].flat<int64_t>();
  std::vector<NGram> grams;
  std::vector<int64_t> places = {0};
  for (int64_t row = 0; row < input.rows(); ++row) {
    // TensorFlow pads an empty row only if some other row has a token.
    if (!tokens.empty()) {
      FL_RETURN_IF_ERROR(
          AddNGrams(node, tokens.subspan(from[row], from[row + 1] - from[row]), grams));
    }
    places.push_back(std::ssize(grams));
  }
  const std::string_view left = node.attr<std::string>("left_pad");
  const std::string_view right = node.attr<std::string>("right_pad");
  const std::string_view separator = node.attr<std::string>("separator");
  std::vector<std::string_view> parts;
  const auto make = [&](size_t index) -> StatusOr<std::string> {
    FL_RETURN_IF_ERROR(context.CheckInterrupted());
    const auto& [row, first, width] = grams[index];
    parts.clear();
    for (int64_t at = first; at < first + width; ++at) {
      parts.push_back(at < 0 ? left : at < std::ssize(row) ? row[at] : right);
    }
    return Joined(parts, separator);
  };
  FL_ASSIGN_OR_RETURN(Tensor values, MakeStrings({std::ssize(grams)}, make));
  const ragged::RaggedTensor result{{Tensor::Vector<int64_t>(places)}, std::move(values)};
  FL_RETURN_IF_ERROR(result.Emit(node, context));
  std::swap(context.outputs()[0], context.outputs()[1]);  // This op has its splits last.
  return OkStatus();
}

}  // namespace

void RegisterJoinKernels(KernelRegistry& kernels) {
  AddRowWise(kernels, "ReduceJoin", ReduceJoin);
  kernels.AddFunction("UnsortedSegmentJoin", SegmentJoin);
  kernels.AddFunction("StringNGrams", NGrams);
}

}  // namespace feedline::text
