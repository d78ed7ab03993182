#include "feedline/runtime/tensor/shape.h"

#include <algorithm>

#include "feedline/base/text.h"

namespace feedline {
namespace {

std::string Bracketed(std::span<const int64_t> dims, bool negative_is_unknown) {
  std::string out;
  for (int64_t size : dims) {
    if (!out.empty()) out += ',';
    out += negative_is_unknown && size < 0 ? "?" : Cat(size);
  }
  return Cat('[', out, ']');
}

}  // namespace

std::optional<int64_t> Shape::CheckedNumElements() const {
  if (rank() > kMaxRank) return std::nullopt;
  int64_t count = 1;
  bool empty = false;
  for (int64_t size : dims_) {
    empty |= size == 0;
    if (size < 0 || (size > 0 && __builtin_mul_overflow(count, size, &count))) return std::nullopt;
  }
  return empty ? 0 : count;
}

Shape Shape::WithLeading(int64_t rows) const {
  Shape result{rows};
  for (int64_t size : dims_) result.Append(size);
  return result;
}

bool PartialShape::IsFullyDefined() const {
  return has_rank() && std::ranges::all_of(dims_->dims(), [](int64_t size) { return size >= 0; });
}

bool PartialShape::Accepts(std::span<const int64_t> dims) const {
  return !has_rank() || std::ranges::equal(dims_->dims(), dims, [](int64_t want, int64_t found) {
    return want < 0 || want == found;
  });
}

bool PartialShape::IsCompatibleWith(const PartialShape& other) const {
  return !has_rank() || !other.has_rank() ||
         std::ranges::equal(dims_->dims(), other.dims_->dims(),
                            [](int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; });
}

PartialShape PartialShape::MergedWith(const PartialShape& other) const {
  if (!has_rank() || !other.has_rank()) return has_rank() ? *this : other;
  Shape merged = dims();
  for (int axis = 0; axis < merged.rank(); ++axis)
    merged[axis] = std::max(merged[axis], other.dims()[axis]);
  return merged;
}

std::string ToString(const Shape& shape) { return Bracketed(shape.dims(), false); }

std::string ToString(const PartialShape& shape) {
  return shape.has_rank() ? Bracketed(shape.dims().dims(), true) : "<unknown>";
}

std::string ToString(const PartialShapeList& shapes) {
  std::string out;
  for (const PartialShape& shape : shapes) out += Cat(out.empty() ? "" : ", ", shape);
  return Cat('[', out, ']');
}

}  // namespace feedline
