// The terms in which shape rules are written.
#ifndef FEEDLINE_OPS_SHAPES_RULE_H_
#define FEEDLINE_OPS_SHAPES_RULE_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "feedline/runtime/graph/node.h"

namespace feedline::shapes {

// Stands for a dimension or a value. It is not -1, which is a value that Reshape and Slice take.
inline constexpr int64_t kUnknown = INT64_MIN;

// Enough for the paddings of any tensor. Longer constants do not describe shapes.
inline constexpr size_t kMaxValues = 2 * Shape::kMaxRank;

using Ints = std::vector<int64_t>;
// Nothing if even the length is unknown.
using MaybeInts = std::optional<Ints>;

// What is known of one tensor.
struct Fact {
  MaybeInts shape;
  MaybeInts values;                 // Of a small integer tensor, in row-major order.
  std::vector<MaybeInts> contents;  // Of a handle: the shapes in its queue or variable.
};

// One node. A graph can hold anything, so every access here is safe for any index or name.
class Site {
 public:
  Site(const Node& node, std::vector<const Fact*> inputs);

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  const Fact& input(int index) const;
  const MaybeInts& shape(int index) const { return input(index).shape; }
  // The elements of an input: all kUnknown if only their number is known.
  MaybeInts values(int index) const;
  int64_t scalar(int index) const;

  // T() if the op has no such attr.
  template <typename T>
  T attr(std::string_view name) const {
    const T* value = std::get_if<T>(node_.attrs.Find(name));
    return value != nullptr ? *value : T();
  }

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  Fact& output(int index = 0);
  void SetAllShapes(const MaybeInts& shape);
  std::vector<Fact> TakeOutputs() { return std::move(outputs_); }

 private:
  const Node& node_;
  std::vector<const Fact*> inputs_;
  std::vector<Fact> outputs_;
  Fact spare_;
};

using Rule = void (*)(Site& site);

// By the ops' current names.
class Rules {
 public:
  void Add(std::initializer_list<std::string_view> ops, Rule rule);
  // Null if there is none.
  Rule Find(std::string_view op) const;

 private:
  std::map<std::string_view, Rule> rules_;
};

void AddArrayRules(Rules& rules);
void AddInputRules(Rules& rules);
void AddMathRules(Rules& rules);

MaybeInts FromPartial(const PartialShape& shape);
PartialShape ToPartial(const MaybeInts& shape);

// `a` followed by `b`.
MaybeInts Join(const MaybeInts& a, const MaybeInts& b);
// Two accounts of one shape, with the gaps in `a` filled from `b`.
MaybeInts Combine(const MaybeInts& a, const MaybeInts& b);

// kUnknown if an operand is, or on overflow.
int64_t Plus(int64_t a, int64_t b);
int64_t Times(int64_t a, int64_t b);
int64_t Product(const MaybeInts& values);

// `axis` counted from the front, if it is one of `rank` axes.
std::optional<size_t> Axis(int64_t axis, size_t rank);

}  // namespace feedline::shapes

#endif  // FEEDLINE_OPS_SHAPES_RULE_H_
