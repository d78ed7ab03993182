#include "feedline/ops/builder/literal.h"

#include <cmath>
#include <limits>

namespace feedline {
namespace {

// Holds every 64-bit integer and every double exactly.
using Number = long double;

// Calls `action` with a value of the C++ type of `dtype`. False if that is no real number.
template <typename Action>
bool WithNumberType(DataType dtype, const Action& action) {
  const auto attempt = [&]<typename... T>(T... zero) {
    return ((kDataTypeOf<T> == dtype && (action(zero), true)) || ...);
  };
  return attempt(int8_t{}, int16_t{}, int32_t{}, int64_t{}, uint8_t{}, uint16_t{}, uint32_t{},
                 uint64_t{}, Half{}, BFloat16{}, float{}, double{});
}

template <typename T>
Number Widen(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return static_cast<float>(value);
  }
}

// Rounds to a floating-point type, but never overflows and never drops a fraction.
template <typename T>
bool Narrow(Number value, T& out) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (value != std::trunc(value) || value < Limits::min() || value > Limits::max()) return false;
    out = static_cast<T>(value);
    return true;
  } else {
    out = T(static_cast<std::conditional_t<std::is_same_v<T, double>, double, float>>(value));
    return std::isinf(Widen(out)) == std::isinf(value);
  }
}

StatusOr<Tensor> Convert(const Tensor& from, DataType dtype) {
  FL_ASSIGN_OR_RETURN(Tensor to, Tensor::Allocate(dtype, from.shape()));
  if (from.num_elements() == 0) return to;
  std::vector<Number> numbers;
  bool fits = WithNumberType(from.dtype(), [&]<typename T>(T) {
    for (const T value : from.flat<T>()) numbers.push_back(Widen(value));
  });
  const bool is_number = WithNumberType(dtype, [&]<typename T>(T) {
    for (size_t i = 0; fits && i < numbers.size(); ++i) {
      fits = Narrow(numbers[i], to.mutable_flat<T>()[i]);
    }
  });
  if (!fits || !is_number) return errors::InvalidArgument("expected ", dtype, ", found ", from);
  return to;
}

// The type that {1, 2.5} or {1, 1L << 40} is taken as.
DataType Wider(DataType a, DataType b) {
  const auto is_real = [](DataType dtype) { return dtype == DT_FLOAT || dtype == DT_DOUBLE; };
  if (is_real(a) != is_real(b)) return is_real(a) ? a : b;
  return ElementSize(b) > ElementSize(a) ? b : a;
}

StatusOr<Tensor> StackRows(std::initializer_list<Literal> rows) {
  if (std::empty(rows)) return Tensor(DT_FLOAT, {0});
  DataType dtype = DT_INVALID;
  for (const Literal& row : rows) {
    FL_RETURN_IF_ERROR(row.tensor().status());
    dtype = Wider(dtype, row.tensor()->dtype());
  }
  TensorList tensors;
  for (const Literal& row : rows) {
    FL_ASSIGN_OR_RETURN(tensors.emplace_back(), row.As(dtype));
  }
  return Stack(tensors);
}

}  // namespace

Literal::Literal(std::string_view text) : tensor_(Tensor::String(text)) {}

Literal::Literal(Tensor tensor) : tensor_(std::move(tensor)), flexible_(false) {
  if (!tensor_->valid()) tensor_ = errors::InvalidArgument("expected a tensor, found Tensor()");
}

Literal::Literal(std::initializer_list<Literal> rows) : tensor_(StackRows(rows)) {
  for (const Literal& row : rows) flexible_ = flexible_ && row.flexible_;
}

Literal::Literal(const std::vector<std::string>& strings) : tensor_(Tensor::Strings(strings)) {}

StatusOr<Tensor> Literal::As(DataType dtype) const {
  if (!tensor_.ok() || tensor_->dtype() == dtype) return tensor_;
  if (!flexible_) return errors::InvalidArgument("expected ", dtype, ", found ", *tensor_);
  return Convert(*tensor_, dtype);
}

}  // namespace feedline
