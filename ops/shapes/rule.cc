#include "feedline/ops/shapes/rule.h"

namespace feedline::shapes {

Site::Site(const Node& node, std::vector<const Fact*> inputs)
    : node_(node), inputs_(std::move(inputs)), outputs_(node.outputs.size()) {}

const Fact& Site::input(int index) const {
  static const Fact* const nothing = new Fact;
  const bool known = 0 <= index && index < num_inputs() && inputs_[index] != nullptr;
  return known ? *inputs_[index] : *nothing;
}

MaybeInts Site::values(int index) const {
  if (input(index).values) return input(index).values;
  const int64_t count = Product(shape(index));
  if (count < 0 || count > Shape::kMaxRank) return std::nullopt;
  return Ints(count, kUnknown);
}

int64_t Site::scalar(int index) const {
  const MaybeInts& values = input(index).values;
  return values && values->size() == 1 ? values->front() : kUnknown;
}

Fact& Site::output(int index) {
  return 0 <= index && index < num_outputs() ? outputs_[index] : spare_;
}

void Site::SetAllShapes(const MaybeInts& shape) {
  for (Fact& output : outputs_) output.shape = shape;
}

void Rules::Add(std::initializer_list<std::string_view> ops, Rule rule) {
  for (const std::string_view op : ops) rules_[op] = rule;
}

Rule Rules::Find(std::string_view op) const {
  const auto found = rules_.find(op);
  return found == rules_.end() ? nullptr : found->second;
}

MaybeInts FromPartial(const PartialShape& shape) {
  if (!shape.has_rank()) return std::nullopt;
  Ints dims;
  for (const int64_t size : shape.dims().dims()) dims.push_back(size < 0 ? kUnknown : size);
  return dims;
}

PartialShape ToPartial(const MaybeInts& shape) {
  if (!shape) return {};
  Shape dims;
  for (const int64_t size : *shape) dims.Append(size < 0 ? -1 : size);
  return dims;
}

MaybeInts Join(const MaybeInts& a, const MaybeInts& b) {
  if (!a || !b || a->size() + b->size() > Shape::kMaxRank) return std::nullopt;
  Ints joined = *a;
  joined.insert(joined.end(), b->begin(), b->end());
  return joined;
}

MaybeInts Combine(const MaybeInts& a, const MaybeInts& b) {
  if (!a) return b;
  Ints combined = *a;
  for (size_t axis = 0; b && b->size() == a->size() && axis < a->size(); ++axis) {
    if (combined[axis] == kUnknown) combined[axis] = (*b)[axis];
  }
  return combined;
}

int64_t Plus(int64_t a, int64_t b) {
  int64_t sum = 0;
  return a == kUnknown || b == kUnknown || __builtin_add_overflow(a, b, &sum) ? kUnknown : sum;
}

int64_t Times(int64_t a, int64_t b) {
  int64_t product = 0;
  return a == kUnknown || b == kUnknown || __builtin_mul_overflow(a, b, &product) ? kUnknown
                                                                                  : product;
}

int64_t Product(const MaybeInts& values) {
  if (!values) return kUnknown;
  int64_t product = 1;
  for (const int64_t value : *values) product = Times(product, value);
  return product;
}

std::optional<size_t> Axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) return std::nullopt;
  return axis < 0 ? axis + count : axis;
}

}  // namespace feedline::shapes
