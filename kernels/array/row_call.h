// Lets one function be both a kernel and its batched form.
//
// The function reasons about the shape of one row and loops over rows(), which is 1 for a plain
// call. RowCall adds and removes the leading axis.
#ifndef FEEDLINE_KERNELS_ARRAY_ROW_CALL_H_
#define FEEDLINE_KERNELS_ARRAY_ROW_CALL_H_

#include <bitset>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

using Dims = std::span<const int64_t>;

// Requires dimensions that are part of a tensor's shape.
inline int64_t Product(Dims dims) {
  int64_t count = 1;
  for (const int64_t size : dims) count *= size;
  return count;
}

// A tensor seen as a value for each row. The tensor must outlive it.
class Operand {
 public:
  // If not `stacked`, the whole tensor is the value of every row.
  Operand(const Tensor& tensor, bool stacked)
      : tensor_(&tensor),
        dims_(tensor.shape().dims().subspan(stacked ? 1 : 0)),
        count_(Product(dims_)),
        row_stride_(!stacked          ? 0
                    : tensor.spaced() ? tensor.row_pitch() / ElementSize(dtype())
                                      : count_),
        stacked_(stacked) {}

  const Tensor& tensor() const { return *tensor_; }
  DataType dtype() const { return tensor_->dtype(); }
  bool stacked() const { return stacked_; }

  // Of one row.
  Dims dims() const { return dims_; }
  Shape shape() const { return Shape(dims_); }
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t count() const { return count_; }

  // The elements from the start of one row to that of the next.
  int64_t row_stride() const { return row_stride_; }
  template <typename T>
  const T* row(int64_t index) const {
    return reinterpret_cast<const T*>(tensor_->data()) + index * row_stride();
  }
  // An element of a signed integer or uint8 tensor.
  int64_t Integer(int64_t row_index, int64_t index) const;

 private:
  const Tensor* tensor_;
  Dims dims_;
  int64_t count_;
  int64_t row_stride_;
  bool stacked_;
};

// Errors call an input by its `name`. In a batched call, those that return a single value for an
// input decline the batch if its rows differ.
class RowCall {
 public:
  RowCall(const Node& node, KernelContext& context, bool batched)
      : node_(node), context_(context), batched_(batched) {}

  const Node& node() const { return node_; }
  KernelContext& context() const { return context_; }
  bool batched() const { return batched_; }
  int64_t rows() const { return batched_ ? context_.rows() : 1; }

  Operand operand(int index) const {
    return {context_.input(index), batched_ && context_.is_stacked(index)};
  }
  // An input with a value for every row, repeated if need be.
  StatusOr<Tensor> EveryRow(int index) const {
    return batched_ ? context_.StackedInput(index) : context_.input(index);
  }
  // An input that is the same in all rows. It may be stacked nonetheless, as the output of Shape
  // is.
  StatusOr<Operand> Uniform(int index) const;
  // A scalar, or a vector of one as old graphs have it.
  StatusOr<int64_t> IndexScalar(int index, std::string_view name) const;
  // A vector, or a scalar that stands for a vector of one.
  StatusOr<Shape> IndexVector(int index, std::string_view name) const;

  // The shape of a result whose rows have `row_shape`.
  Shape ResultShape(const Shape& row_shape) const {
    return batched_ ? row_shape.WithLeading(rows()) : row_shape;
  }
  // Sets an output to a new tensor for the caller to fill.
  StatusOr<Tensor*> Allocate(const Shape& row_shape, int output = 0) const;
  // Sets an output to the elements of `source`, under a shape with as many.
  Status Forward(const Operand& source, const Shape& row_shape, int output = 0) const;

 private:
  const Node& node_;
  KernelContext& context_;
  const bool batched_;
};

// An axis counted from either end, as one in [0, rank).
StatusOr<int> ResolveAxis(int64_t axis, int rank);

using AxisSet = std::bitset<Shape::kMaxRank>;
// Resolves `dim` and adds it to `seen`, where it must be new.
StatusOr<int> AddAxis(int64_t dim, int rank, AxisSet& seen);

// An error unless `operand` has that rank.
Status ExpectRank(const Operand& operand, int rank, std::string_view name);

// `dims` with `count` of them from `axis` on replaced by `inserted`.
Shape Splice(Dims dims, int axis, int count, Dims inserted = {});

// Whether a function reads its first input only through row_stride(), windows and Forward.
enum class Rows { kDense, kMayBeSpaced };

// Registers `function` as the kernel of `op` and as its batched form.
void AddRowWise(KernelRegistry& kernels, std::string_view op,
                std::function<Status(const RowCall&)> function, Rows first_input = Rows::kDense);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_ARRAY_ROW_CALL_H_
