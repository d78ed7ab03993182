#include <array>
#include <cmath>

#include "feedline/kernels/math/loops.h"
#include "feedline/kernels/math/numbers.h"

namespace feedline {
namespace numbers {
namespace {

template <typename F, typename T>
void ApplyUnary(const void* __restrict x, void* __restrict out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<std::invoke_result_t<F, T>*>(out)[i] = F()(static_cast<const T*>(x)[i]);
  }
}

template <typename F>
UnaryLoop UnaryLoopFor(DataType dtype) {
  return ForComputeType(dtype, []<typename T>(T) -> UnaryLoop {
    if constexpr (std::is_invocable_v<F, T>) return ApplyUnary<F, T>;
    return nullptr;
  });
}

template <typename F>
constexpr UnaryOp Unary(std::string_view name, F /*function*/, bool gives_bool = false) {
  return {name, UnaryLoopFor<F>, gives_bool};
}

constexpr auto kNegate = []<Number T>(T x) {
  if constexpr (Integer<T>) return kSubtract(T{0}, x);
  if constexpr (Inexact<T>) return -x;
};

constexpr auto kAbs = []<Real T>(T x) {
  if constexpr (Integer<T>) return IsNegative(x) ? kNegate(x) : x;
  if constexpr (Float<T>) return std::fabs(x);
};

constexpr auto kSign = []<Real T>(T x) { return IsNan(x) ? x : T(int{x > 0} - IsNegative(x)); };

constexpr auto kRound = []<Real T>(T x) {
  if constexpr (Integer<T>) return x;
  if constexpr (Float<T>) return std::rint(x);
};

// clang-format off
constexpr std::array kUnaryOps = {
    Unary("Neg", kNegate),
    Unary("Abs", kAbs),
    Unary("Sign", kSign),
    Unary("Round", kRound),
    Unary("Rint", kRound),
    Unary("Square", []<Number T>(T x) { return kMultiply(x, x); }),
    Unary("Relu", []<Real T>(T x) { return kMaximum(x, T{0}); }),
    Unary("Floor", []<Float T>(T x) { return std::floor(x); }),
    Unary("Ceil", []<Float T>(T x) { return std::ceil(x); }),
    Unary("Reciprocal", []<Inexact T>(T x) { return T{1} / x; }),
    Unary("Sqrt", []<Inexact T>(T x) { return std::sqrt(x); }),
    Unary("Rsqrt", []<Inexact T>(T x) { return T{1} / std::sqrt(x); }),
    Unary("Exp", []<Inexact T>(T x) { return std::exp(x); }),
    Unary("Log", []<Inexact T>(T x) { return std::log(x); }),
    Unary("Log1p", []<Float T>(T x) { return std::log1p(x); }),
    Unary("Sin", []<Inexact T>(T x) { return std::sin(x); }),
    Unary("Cos", []<Inexact T>(T x) { return std::cos(x); }),
    Unary("Tan", []<Float T>(T x) { return std::tan(x); }),
    Unary("Atan", []<Float T>(T x) { return std::atan(x); }),
    Unary("Expm1", []<Float T>(T x) { return std::expm1(x); }),
    Unary("Tanh", []<Inexact T>(T x) { return std::tanh(x); }),
    Unary("Sigmoid", []<Inexact T>(T x) { return T{1} / (T{1} + std::exp(-x)); }),
    Unary("IsNan", []<Float T>(T x) { return std::isnan(x); }, true),
    Unary("IsInf", []<Float T>(T x) { return std::isinf(x); }, true),
    Unary("IsFinite", []<Float T>(T x) { return std::isfinite(x); }, true),
    Unary("LogicalNot", []<std::same_as<bool> T>(T x) { return !x; }, true),
};
// clang-format on

}  // namespace
}  // namespace numbers

std::span<const UnaryOp> UnaryOps() { return numbers::kUnaryOps; }

}  // namespace feedline
