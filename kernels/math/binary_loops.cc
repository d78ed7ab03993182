#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>

#include "feedline/kernels/math/loops.h"
#include "feedline/kernels/math/numbers.h"

namespace feedline {
namespace numbers {
namespace {

using Needs = BinaryOp::Needs;

template <typename F, typename T>
void ApplyBinary(const void* __restrict x_data, const void* __restrict y_data, Repeated repeated,
                 void* __restrict out_data, int64_t count) {
  const auto* x = static_cast<const T*>(x_data);
  const auto* y = static_cast<const T*>(y_data);
  auto* out = static_cast<std::invoke_result_t<F, T, T>*>(out_data);
  if (repeated == Repeated::kNeither) {
    for (int64_t i = 0; i < count; ++i) out[i] = F()(x[i], y[i]);
  } else if (repeated == Repeated::kX) {
    for (int64_t i = 0; i < count; ++i) out[i] = F()(*x, y[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = F()(x[i], *y);
  }
}

template <typename F>
BinaryLoop BinaryLoopFor(DataType dtype) {
  return ForComputeType(dtype, []<typename T>(T) -> BinaryLoop {
    if constexpr (std::is_invocable_v<F, T, T>) return ApplyBinary<F, T>;
    return nullptr;
  });
}

template <typename F>
constexpr BinaryOp Binary(std::string_view name, F /*function*/, Needs needs = Needs::kNothing) {
  return {name, BinaryLoopFor<F>, false, needs};
}

template <typename F>
constexpr BinaryOp Predicate(std::string_view name, F /*function*/) {
  return {name, BinaryLoopFor<F>, true, Needs::kNothing};
}

// The one divisor whose quotient can overflow, which makes x86 trap.
template <Integer T>
bool IsMinusOne(T y) {
  return std::is_signed_v<T> && y == static_cast<T>(-1);
}

constexpr auto kDivide = []<Number T>(T x, T y) -> T {
  if constexpr (Integer<T>) {
    if (IsMinusOne(y)) return kSubtract(T{0}, x);
  }
  return x / y;
};

constexpr auto kTruncateDivide = []<Real T>(T x, T y) -> T {
  if constexpr (Integer<T>) return kDivide(x, y);
  if constexpr (Float<T>) return std::trunc(x / y);
};

constexpr auto kRemainder = []<Real T>(T x, T y) -> T {
  if constexpr (Integer<T>) return IsMinusOne(y) ? 0 : x % y;
  if constexpr (Float<T>) return std::fmod(x, y);
};

// Whether a division with this remainder was rounded up.
template <Real T>
bool RoundedUp(T remainder, T y) {
  return remainder != 0 && IsNegative(remainder) != IsNegative(y);
}

constexpr auto kFloorDivide = []<Real T>(T x, T y) -> T {
  if constexpr (Integer<T>) return kDivide(x, y) - (RoundedUp(kRemainder(x, y), y) ? 1 : 0);
  if constexpr (Float<T>) return std::floor(x / y);
};

constexpr auto kFloorRemainder = []<Real T>(T x, T y) -> T {
  const T remainder = kRemainder(x, y);
  return RoundedUp(remainder, y) ? remainder + y : remainder;
};

constexpr auto kPower = []<Number T>(T x, T y) -> T {
  if constexpr (Integer<T>) {
    T result = 1;
    for (; y != 0; y >>= 1, x = kMultiply(x, x)) {
      if ((y & 1) != 0) result = kMultiply(result, x);
    }
    return result;
  } else {
    return std::pow(x, y);
  }
};

constexpr auto kSquaredDifference = []<Real T>(T x, T y) {
  return kMultiply(kSubtract(x, y), kSubtract(x, y));
};

// clang-format off
constexpr std::array kBinaryOps = {
    Binary("Add", kAdd),
    Binary("AddV2", kAdd),
    Binary("Sub", kSubtract),
    Binary("Mul", kMultiply),
    Binary("Div", kDivide, Needs::kNonZero),
    Binary("RealDiv", kDivide, Needs::kNonZero),
    Binary("TruncateDiv", kTruncateDivide, Needs::kNonZero),
    Binary("FloorDiv", kFloorDivide, Needs::kNonZero),
    Binary("DivNoNan", []<Inexact T>(T x, T y) { return y == T{0} ? T{0} : x / y; }),
    Binary("Mod", kRemainder, Needs::kNonZero),
    Binary("FloorMod", kFloorRemainder, Needs::kNonZero),
    Binary("Pow", kPower, Needs::kNonNegative),
    Binary("SquaredDifference", kSquaredDifference),
    Binary("Maximum", kMaximum),
    Binary("Minimum", kMinimum),
    Binary("Atan2", []<Float T>(T y, T x) { return std::atan2(y, x); }),
    Binary("BitwiseAnd", []<Integer T>(T x, T y) { return x & y; }),
    Binary("BitwiseOr", []<Integer T>(T x, T y) { return x | y; }),
    Binary("BitwiseXor", []<Integer T>(T x, T y) { return x ^ y; }),
    Predicate("Less", []<Real T>(T x, T y) { return x < y; }),
    Predicate("LessEqual", []<Real T>(T x, T y) { return x <= y; }),
    Predicate("Greater", []<Real T>(T x, T y) { return x > y; }),
    Predicate("GreaterEqual", []<Real T>(T x, T y) { return x >= y; }),
    Predicate("Equal", []<typename T>(T x, T y) { return x == y; }),
    Predicate("NotEqual", []<typename T>(T x, T y) { return x != y; }),
    Predicate("LogicalAnd", kAnd),
    Predicate("LogicalOr", kOr),
};
// clang-format on

}  // namespace
}  // namespace numbers

std::span<const BinaryOp> BinaryOps() { return numbers::kBinaryOps; }

const BinaryOp& GetBinaryOp(std::string_view name) {
  const auto* found = std::ranges::find(numbers::kBinaryOps, name, &BinaryOp::name);
  assert(found != numbers::kBinaryOps.end());
  return *found;
}

}  // namespace feedline
