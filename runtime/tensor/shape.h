// The dimensions of a tensor, and what is known of them before a graph runs.
#ifndef FEEDLINE_RUNTIME_TENSOR_SHAPE_H_
#define FEEDLINE_RUNTIME_TENSOR_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"

namespace feedline {

// InlinedVector copies its unused slots too, which GCC reports.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

// Row-major dimensions; none means a scalar. Holds any numbers: Tensor::Allocate checks them.
class Shape {
 public:
  static constexpr int kMaxRank = 254;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(std::span<const int64_t> dims) : dims_(dims.begin(), dims.end()) {}

  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  std::span<const int64_t> dims() const { return {dims_.data(), dims_.size()}; }
  void Append(int64_t size) { dims_.push_back(size); }

  // The product of the dimensions, which must be valid, as a tensor's are.
  int64_t num_elements() const {
    int64_t count = 1;
    for (int64_t size : dims_) count *= size;
    return count;
  }

  // The same for dimensions from outside. Nothing if one is negative, there are too many, or the
  // product of those that are not zero overflows.
  std::optional<int64_t> CheckedNumElements() const;

  // [rows] + this shape, and this shape less its first dimension.
  Shape WithLeading(int64_t rows) const;
  Shape WithoutLeading() const { return Shape(dims().subspan(1)); }

  bool operator==(const Shape& other) const { return dims_ == other.dims_; }

 private:
  absl::InlinedVector<int64_t, 4> dims_;
};

#pragma GCC diagnostic pop

// A shape whose rank may be unknown, and in which -1 stands for an unknown dimension.
class PartialShape {
 public:
  // Unknown rank. A scalar is PartialShape(Shape()).
  PartialShape() = default;
  PartialShape(std::initializer_list<int64_t> dims) : dims_(Shape(dims)) {}
  PartialShape(Shape dims) : dims_(std::move(dims)) {}  // NOLINT(google-explicit-constructor)

  bool has_rank() const { return dims_.has_value(); }
  // Requires has_rank().
  const Shape& dims() const { return *dims_; }

  bool IsFullyDefined() const;
  bool Accepts(std::span<const int64_t> dims) const;
  bool Accepts(const Shape& shape) const { return Accepts(shape.dims()); }
  // Whether some shape fits both.
  bool IsCompatibleWith(const PartialShape& other) const;
  // All that either says. Requires that they are compatible.
  PartialShape MergedWith(const PartialShape& other) const;

  bool operator==(const PartialShape& other) const = default;

 private:
  std::optional<Shape> dims_;
};

using PartialShapeList = std::vector<PartialShape>;

// "[2,3]", "[?,3]", "<unknown>".
std::string ToString(const Shape& shape);
std::string ToString(const PartialShape& shape);
std::string ToString(const PartialShapeList& shapes);

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_TENSOR_SHAPE_H_
