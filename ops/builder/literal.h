// Tensors written in C++: 3, 0.5, "text", {1, 2}, {{1, 2}, {3, 4}}.
#ifndef FEEDLINE_OPS_BUILDER_LITERAL_H_
#define FEEDLINE_OPS_BUILDER_LITERAL_H_

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

// Numbers take on the dtype that their place asks for, if they fit it: 10 serves as an int64 or a
// float, and 0.1 as a float, but 0.5 is no int32. A Tensor keeps its dtype. Strings are copied.
class Literal {
 public:
  // NOLINTBEGIN(google-explicit-constructor): being implicit is the purpose of this class.
  template <typename T>
  requires std::is_arithmetic_v<T> Literal(T value)
      : tensor_(Tensor::Scalar(static_cast<Stored<T>>(value))) {}
  Literal(const char* text) : Literal(std::string_view(text)) {}
  Literal(const std::string& text) : Literal(std::string_view(text)) {}
  Literal(std::string_view text);
  Literal(Tensor tensor);
  Literal(std::initializer_list<Literal> rows);
  Literal(const std::vector<std::string>& strings);
  template <typename T>
  requires(std::is_arithmetic_v<T> && !std::same_as<T, bool>) Literal(const std::vector<T>& values)
      : tensor_(Tensor::Vector<T>(values)) {}
  // NOLINTEND(google-explicit-constructor)

  // As written. Fails for rows that differ in shape or do not share a type.
  const StatusOr<Tensor>& tensor() const { return tensor_; }
  StatusOr<Tensor> As(DataType dtype) const;
  // Whether As can give another dtype than tensor() has.
  bool is_flexible() const { return flexible_; }

 private:
  // `long long` is not int64_t, though it is as wide.
  template <typename T>
  using Stored = std::conditional_t<
      kDataTypeOf<T> != DT_INVALID, T,
      std::conditional_t<std::is_floating_point_v<T>, double,
                         std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>>;

  StatusOr<Tensor> tensor_;
  bool flexible_ = true;
};

}  // namespace feedline

#endif  // FEEDLINE_OPS_BUILDER_LITERAL_H_
