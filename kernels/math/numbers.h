// The types that arithmetic is done in, and operations on them that are defined for every value.
#ifndef FEEDLINE_KERNELS_MATH_NUMBERS_H_
#define FEEDLINE_KERNELS_MATH_NUMBERS_H_

#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>

#include "feedline/runtime/tensor/data_type.h"

namespace feedline::numbers {

using Complex = std::complex<double>;

template <typename T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;
template <typename T>
concept Float = std::floating_point<T>;
template <typename T>
concept Real = Integer<T> || Float<T>;
template <typename T>
concept Inexact = Float<T> || std::same_as<T, Complex>;
template <typename T>
concept Number = Integer<T> || Inexact<T>;

// Calls `choose` with a value of the C++ type of `dtype`, which must come from ComputeType.
template <typename Choose>
auto ForComputeType(DataType dtype, Choose choose) -> decltype(choose(float{})) {
  switch (dtype) {
    // clang-format off
    case DT_FLOAT: return choose(float{});
    case DT_DOUBLE: return choose(double{});
    case DT_INT32: return choose(int32_t{});
    case DT_INT64: return choose(int64_t{});
    case DT_UINT64: return choose(uint64_t{});
    case DT_COMPLEX128: return choose(Complex{});
    case DT_BOOL: return choose(bool{});
    case DT_STRING: return choose(std::string_view{});
    default: return {};
      // clang-format on
  }
}

// Integers wrap around, where C++ leaves the overflow of signed ones undefined.
template <typename Operation, Number T>
T Wrapping(T x, T y) {
  if constexpr (Integer<T>) {
    using Unsigned = std::make_unsigned_t<T>;
    return static_cast<T>(Operation()(static_cast<Unsigned>(x), static_cast<Unsigned>(y)));
  } else {
    return Operation()(x, y);
  }
}

inline constexpr auto kAdd = []<Number T>(T x, T y) { return Wrapping<std::plus<>>(x, y); };
inline constexpr auto kSubtract = []<Number T>(T x, T y) { return Wrapping<std::minus<>>(x, y); };
inline constexpr auto kMultiply = []<Number T>(T x, T y) {
  return Wrapping<std::multiplies<>>(x, y);
};

template <Real T>
bool IsNan(T x) {
  if constexpr (Float<T>) return __builtin_isnan(x);
  return false;
}

// NaN if either is.
inline constexpr auto kMaximum = []<Real T>(T x, T y) { return ((x < y) | IsNan(y)) ? y : x; };
inline constexpr auto kMinimum = []<Real T>(T x, T y) { return ((y < x) | IsNan(y)) ? y : x; };

inline constexpr auto kAnd = []<std::same_as<bool> T>(T x, T y) -> bool { return x & y; };
inline constexpr auto kOr = []<std::same_as<bool> T>(T x, T y) -> bool { return x | y; };

template <Real T>
bool IsNegative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

}  // namespace feedline::numbers

#endif  // FEEDLINE_KERNELS_MATH_NUMBERS_H_
