// What an op takes: the output of another op, or a literal that becomes a constant.
#ifndef FEEDLINE_OPS_BUILDER_INPUT_H_
#define FEEDLINE_OPS_BUILDER_INPUT_H_

#include <concepts>
#include <initializer_list>
#include <optional>
#include <vector>

#include "feedline/ops/builder/literal.h"
#include "feedline/ops/builder/operation.h"

namespace feedline {

// NOLINTBEGIN(google-explicit-constructor): being implicit is the purpose of these classes.
class Input {
 public:
  // An Output, or an op that has exactly one.
  template <std::convertible_to<Output> T>
  Input(const T& output) : output_(output) {}
  template <std::convertible_to<Literal> T>
  Input(const T& value) : literal_(std::in_place, value) {}
  Input(std::initializer_list<Literal> rows) : literal_(std::in_place, rows) {}

  // Null for an output.
  const Literal* literal() const { return literal_ ? &*literal_ : nullptr; }
  // Not valid for a literal.
  const Output& output() const { return output_; }

 private:
  Output output_;
  std::optional<Literal> literal_;
};

class InputList : public std::vector<Input> {
 public:
  InputList() = default;
  InputList(std::initializer_list<Input> inputs) : std::vector<Input>(inputs) {}
  InputList(std::vector<Input> inputs) : std::vector<Input>(std::move(inputs)) {}
  InputList(const std::vector<Output>& outputs)
      : std::vector<Input>(outputs.begin(), outputs.end()) {}
};
// NOLINTEND(google-explicit-constructor)

}  // namespace feedline

#endif  // FEEDLINE_OPS_BUILDER_INPUT_H_
