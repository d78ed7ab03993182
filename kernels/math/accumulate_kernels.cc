// Ops that add numbers up: running totals, counts, segments and matrix products.
#include <algorithm>
#include <cmath>

#include "feedline/kernels/array/take.h"
#include "feedline/kernels/array/window.h"
#include "feedline/kernels/extra_families.h"
#include "feedline/kernels/math/arithmetic.h"
#include "feedline/kernels/math/numbers.h"
#include "feedline/kernels/ragged/ragged_tensor.h"

namespace feedline {
namespace {

using numbers::kAdd;
using numbers::kMultiply;

// Calls `work` with a zero of the C++ type of `dtype`, a ComputeType of numbers.
template <typename Work>
void ForNumbers(DataType dtype, Work work) {
  numbers::ForComputeType(dtype, [&]<typename T>(T zero) {
    if constexpr (numbers::Number<T>) work(zero);
    return true;
  });
}

StatusOr<Tensor> Widened(const Tensor& tensor) {
  return CastTensor(tensor, ComputeType(tensor.dtype()));
}

Status EmitNarrowed(const Node& node, KernelContext& context, const Tensor& wide) {
  FL_ASSIGN_OR_RETURN(context.outputs()[0], CastTensor(wide, node.outputs[0].dtype));
  return OkStatus();
}

Status Scan(const RowCall& call, bool multiply) {
  const Operand input = call.operand(0);
  FL_ASSIGN_OR_RETURN(const int64_t dim, call.IndexScalar(1, "axis"));
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, input.rank()));
  FL_ASSIGN_OR_RETURN(Tensor x, call.EveryRow(0));
  FL_ASSIGN_OR_RETURN(x, Widened(x));
  FL_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(x.dtype(), x.shape()));
  const int64_t length = input.dims()[axis];
  const int64_t inner = Product(input.dims().subspan(axis + 1));
  const bool exclusive = call.node().attr<bool>("exclusive");
  const bool reverse = call.node().attr<bool>("reverse");
  ForNumbers(x.dtype(), [&]<typename T>(T) {
    const std::span<const T> in = x.flat<T>();
    const std::span<T> out = result.mutable_flat<T>();
    for (int64_t line = 0; line < std::ssize(in); line += length * inner) {
      for (int64_t first = line; first < line + inner; ++first) {
        T total = multiply ? T{1} : T{0};
        for (int64_t i = 0; i < length; ++i) {
          const int64_t at = first + (reverse ? length - 1 - i : i) * inner;
          const T next = multiply ? kMultiply(total, in[at]) : kAdd(total, in[at]);
          out[at] = exclusive ? total : next;
          total = next;
        }
      }
    }
  });
  return EmitNarrowed(call.node(), call.context(), result);
}

// Emits zeros of `shape`, with block i of `blocks` added at block places[i] unless that is
// negative.
Status EmitSums(const Node& node, KernelContext& context, const Shape& shape, const Tensor& places,
                const Tensor& blocks) {
  FL_ASSIGN_OR_RETURN(const Tensor terms, Widened(blocks));
  FL_ASSIGN_OR_RETURN(Tensor sums, Tensor::Zeros(terms.dtype(), shape));
  const int64_t block = terms.num_elements() / std::max<int64_t>(places.num_elements(), 1);
  ForNumbers(terms.dtype(), [&]<typename T>(T) {
    const T* term = terms.flat<T>().data();
    const std::span<T> out = sums.mutable_flat<T>();
    for (const int64_t place : places.flat<int64_t>()) {
      for (int64_t i = 0; i < block && place >= 0; ++i) {
        out[place * block + i] = kAdd(out[place * block + i], term[i]);
      }
      term += block;
    }
  });
  return EmitNarrowed(node, context, sums);
}

// Counts the values of input `first`, with the size and the weights in the next two. Row r is those
// from splits[r] to splits[r + 1]. Unless `by_row`, there is one, and the result has no axis for
// it.
Status EmitCounts(const Node& node, KernelContext& context, int first, Dims splits, bool by_row) {
  const bool binary = node.op->FindAttr("binary_output") && node.attr<bool>("binary_output");
  FL_ASSIGN_OR_RETURN(const Tensor values, CastTensor(context.input(first), DT_INT64));
  FL_ASSIGN_OR_RETURN(const int64_t size,
                      RowCall(node, context, false).IndexScalar(first + 1, "size"));
  const Shape shape = by_row ? Shape{std::ssize(splits) - 1, size} : Shape{size};
  if (!shape.CheckedNumElements()) return errors::InvalidArgument("cannot have ", size, " bins");
  Tensor weights = context.input(first + 2);
  if (weights.num_elements() != 0 && weights.shape() != values.shape()) {
    return errors::InvalidArgument("expected no weights or the shape ", values.shape(), ", found ",
                                   weights.shape());
  }
  if (weights.num_elements() == 0 || binary) {
    FL_ASSIGN_OR_RETURN(const Tensor one, CastTensor(Tensor::Scalar(true), weights.dtype()));
    FL_ASSIGN_OR_RETURN(weights, Repeat(one, values.num_elements()));
  }
  FL_ASSIGN_OR_RETURN(Tensor places, values.Clone());
  int64_t index = 0;
  int64_t row = 0;
  for (int64_t& place : places.mutable_flat<int64_t>()) {
    if (place < 0) return errors::InvalidArgument("cannot count the negative value ", place);
    while (splits[row + 1] <= index) ++row;
    place = place < size ? row * size + place : kNoPick;
    ++index;
  }
  FL_RETURN_IF_ERROR(EmitSums(node, context, shape, places, weights));
  if (!binary) return OkStatus();
  FL_ASSIGN_OR_RETURN(const Tensor present, CastTensor(context.outputs()[0], DT_BOOL));
  return EmitNarrowed(node, context, present);
}

Status Bincount(const Node& node, KernelContext& context) {
  return EmitCounts(node, context, 0, Shape{0, context.input(0).num_elements()}.dims(), false);
}

Status DenseBincount(const Node& node, KernelContext& context) {
  const Tensor& values = context.input(0);
  if (values.rank() < 2) return Bincount(node, context);
  FL_RETURN_IF_ERROR(ExpectRank({values, false}, 2, "input"));
  FL_ASSIGN_OR_RETURN(const TensorList splits, ragged::UniformSplits(values.shape()));
  return EmitCounts(node, context, 0, splits[0].flat<int64_t>(), true);
}

Status RaggedBincount(const Node& node, KernelContext& context) {
  FL_RETURN_IF_ERROR(ragged::CheckSplits(context.input(0), context.input(1).num_elements()));
  return EmitCounts(node, context, 1, context.input(0).flat<int64_t>(), true);
}

Status EmitSegmentSums(const Node& node, KernelContext& context, const Tensor& ids, int64_t count) {
  const Tensor& data = context.input(0);
  if (!StartsWith(data, ids.shape())) {
    return errors::InvalidArgument("expected the shape of data, ", data.shape(),
                                   ", to start with that of segment_ids, ", ids.shape());
  }
  for (const int64_t id : ids.flat<int64_t>()) {
    if (id >= count) return errors::InvalidArgument("segment ", id, " is not below ", count);
  }
  return EmitSums(node, context, Splice(data.shape().dims(), 0, ids.rank(), {&count, 1}), ids,
                  data);
}

Status UnsortedSegmentSum(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const Tensor ids, CastTensor(context.input(1), DT_INT64));
  FL_ASSIGN_OR_RETURN(const int64_t count,
                      RowCall(node, context, false).IndexScalar(2, "num_segments"));
  return EmitSegmentSums(node, context, ids, count);
}

Status SegmentSum(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const Tensor ids, CastTensor(context.input(1), DT_INT64));
  FL_RETURN_IF_ERROR(ExpectRank({ids, false}, 1, "segment_ids"));
  const std::span<const int64_t> all = ids.flat<int64_t>();
  if (!std::ranges::is_sorted(all) || (!all.empty() && (all[0] < 0 || all.back() == INT64_MAX))) {
    return errors::InvalidArgument("expected segment_ids that rise from 0 or more, found ", ids);
  }
  return EmitSegmentSums(node, context, ids, all.empty() ? 0 : all.back() + 1);
}

Status ScatterNd(const Node& node, KernelContext& context) {
  const Tensor& indices = context.input(0);
  const Tensor& updates = context.input(1);
  FL_ASSIGN_OR_RETURN(const Shape shape, RowCall(node, context, false).IndexVector(2, "shape"));
  if (!shape.CheckedNumElements()) {
    return errors::InvalidArgument(shape, " is not a possible shape for a tensor");
  }
  FL_ASSIGN_OR_RETURN(const Tensor places, PlacesOf(indices, shape.dims()));
  const auto depth = static_cast<int>(indices.dim(indices.rank() - 1));
  const Shape expected = Splice(shape.dims(), 0, depth, places.shape().dims());
  if (updates.shape() != expected) {
    return errors::InvalidArgument("expected updates of shape ", expected, ", found ",
                                   updates.shape());
  }
  return EmitSums(node, context, shape, places, updates);
}

// Input `index` as a matrix of its ComputeType, transposed if the attr says so.
StatusOr<Tensor> Factor(const RowCall& call, int index, std::string_view transpose) {
  const Operand input = call.operand(index);
  FL_RETURN_IF_ERROR(ExpectRank(input, 2, call.node().op->inputs[index].name));
  Window window = Window::Whole(input.dims());
  if (call.node().attr<bool>(transpose)) {
    std::swap(window.dims[0], window.dims[1]);
    std::swap(window.strides[0], window.strides[1]);
  }
  FL_ASSIGN_OR_RETURN(const Tensor matrix, ReadWindow(call, input, window, window.dims));
  return Widened(matrix);
}

Status MatMul(const Node& node, KernelContext& context) {
  const RowCall call(node, context, false);
  FL_ASSIGN_OR_RETURN(const Tensor a, Factor(call, 0, "transpose_a"));
  FL_ASSIGN_OR_RETURN(const Tensor b, Factor(call, 1, "transpose_b"));
  if (a.dim(1) != b.dim(0)) {
    return errors::InvalidArgument("cannot multiply ", a.shape(), " by ", b.shape());
  }
  const int64_t depth = a.dim(1);
  const int64_t width = b.dim(1);
  FL_ASSIGN_OR_RETURN(Tensor product, Tensor::Zeros(a.dtype(), {a.dim(0), width}));
  constexpr int64_t kTermsBetweenChecks = 1 << 20;
  const int64_t rows = product.num_elements() == 0 ? 0 : a.dim(0);
  const int64_t stretch = kTermsBetweenChecks / (b.num_elements() + 1) + 1;
  for (int64_t first = 0; first < rows; first += stretch) {
    FL_RETURN_IF_ERROR(context.CheckInterrupted());
    ForNumbers(a.dtype(), [&]<typename T>(T) {
      const T* x = a.flat<T>().data() + first * depth;
      const T* y = b.flat<T>().data();
      T* out = product.mutable_flat<T>().data() + first * width;
      for (int64_t row = first; row < std::min(first + stretch, rows); ++row, out += width) {
        for (int64_t k = 0; k < depth; ++k, ++x) {
          for (int64_t i = 0; i < width; ++i)
            out[i] = kAdd(out[i], kMultiply(*x, y[k * width + i]));
        }
      }
    });
  }
  return EmitNarrowed(node, context, product);
}

Status Softmax(const RowCall& call) {
  const Operand logits = call.operand(0);
  if (logits.rank() == 0) return errors::InvalidArgument("expected logits with at least one axis");
  FL_ASSIGN_OR_RETURN(Tensor shares, call.EveryRow(0));
  FL_ASSIGN_OR_RETURN(shares, CastTensor(shares, DT_DOUBLE));
  FL_ASSIGN_OR_RETURN(shares, shares.Clone());
  const std::span<double> all = shares.mutable_flat<double>();
  const size_t classes = logits.dims().back();
  for (size_t first = 0; first < all.size(); first += classes) {
    const std::span<double> row = all.subspan(first, classes);
    const double largest = std::ranges::max(row);
    double total = 0;
    for (double& value : row) total += value = std::exp(value - largest);
    for (double& value : row) value /= total;
  }
  return EmitNarrowed(call.node(), call.context(), shares);
}

}  // namespace

void RegisterAccumulateKernels(KernelRegistry& kernels) {
  AddRowWise(kernels, "Cumsum", [](const RowCall& call) { return Scan(call, false); });
  AddRowWise(kernels, "Cumprod", [](const RowCall& call) { return Scan(call, true); });
  AddRowWise(kernels, "Softmax", Softmax);
  kernels.AddFunction("Bincount", Bincount);
  kernels.AddFunction("DenseBincount", DenseBincount);
  kernels.AddFunction("RaggedBincount", RaggedBincount);
  kernels.AddFunction("SegmentSum", SegmentSum);
  kernels.AddFunction("UnsortedSegmentSum", UnsortedSegmentSum);
  kernels.AddFunction("ScatterNd", ScatterNd);
  kernels.AddFunction("MatMul", MatMul);
}

}  // namespace feedline
