#include <algorithm>
#include <array>

#include "feedline/kernels/math/loops.h"
#include "feedline/kernels/math/numbers.h"

namespace feedline {
namespace numbers {
namespace {

using Empty = ReduceOp::Empty;

// Floats are combined in lanes, which vectorises, and long runs by halves, which keeps the
// rounding error of a sum from growing with its length.
template <typename F, typename T>
T Fold(const T* x, int64_t length) {
  int64_t next = 1;
  T result = x[0];
  if constexpr (Float<T>) {
    constexpr int64_t kLanes = 16;
    constexpr int64_t kLongRun = 2048;
    if (length > kLongRun) {
      const int64_t half = length / 2;
      return F()(Fold<F>(x, half), Fold<F>(x + half, length - half));
    }
    if (length >= 2 * kLanes) {
      std::array<T, kLanes> lanes;
      std::copy_n(x, kLanes, lanes.begin());
      for (next = kLanes; next + kLanes <= length; next += kLanes) {
        for (int64_t i = 0; i < kLanes; ++i) lanes[i] = F()(lanes[i], x[next + i]);
      }
      result = lanes[0];
      for (int64_t i = 1; i < kLanes; ++i) result = F()(result, lanes[i]);
    }
  }
  for (; next < length; ++next) result = F()(result, x[next]);
  return result;
}

template <typename F>
struct Folding {
  template <typename T>
  requires std::is_invocable_v<F, T, T> T operator()(const T* x, int64_t length) const {
    return Fold<F>(x, length);
  }
};

template <typename F, typename T>
void ReduceEach(const void* x, int64_t runs, int64_t length, void* out) {
  for (int64_t run = 0; run < runs; ++run) {
    static_cast<std::invoke_result_t<F, const T*, int64_t>*>(out)[run] =
        F()(static_cast<const T*>(x) + run * length, length);
  }
}

template <typename F>
ReduceLoop ReduceLoopFor(DataType dtype) {
  return ForComputeType(dtype, []<typename T>(T) -> ReduceLoop {
    if constexpr (!std::is_same_v<T, int32_t> && std::is_invocable_v<F, const T*, int64_t>) {
      return ReduceEach<F, T>;
    }
    return nullptr;
  });
}

template <typename F>
constexpr ReduceOp Folded(std::string_view name, F /*combine*/, Empty empty) {
  return {name, ReduceLoopFor<Folding<F>>, empty};
}

constexpr auto kMean = []<Number T>(const T* x, int64_t length) {
  using Divisor = std::conditional_t<Real<T>, T, double>;
  return Fold<std::decay_t<decltype(kAdd)>>(x, length) / static_cast<Divisor>(length);
};

// The first index of the element that is `Better` than all others. NaN never is.
template <typename Better>
struct BestIndex {
  template <Real T>
  int64_t operator()(const T* x, int64_t length) const {
    int64_t best = 0;
    for (int64_t i = 1; i < length; ++i) {
      if (Better()(x[i], x[best]) || (IsNan(x[best]) && !IsNan(x[i]))) best = i;
    }
    return best;
  }
};

constexpr std::array kReduceOps = {
    Folded("Sum", kAdd, Empty::kZero),
    Folded("Prod", kMultiply, Empty::kOne),
    Folded("Max", kMaximum, Empty::kLowest),
    Folded("Min", kMinimum, Empty::kHighest),
    Folded("All", kAnd, Empty::kOne),
    Folded("Any", kOr, Empty::kZero),
    ReduceOp{"Mean", ReduceLoopFor<decltype(kMean)>, Empty::kNan},
    ReduceOp{"ArgMax", ReduceLoopFor<BestIndex<std::greater<>>>, Empty::kError, true},
    ReduceOp{"ArgMin", ReduceLoopFor<BestIndex<std::less<>>>, Empty::kError, true},
};

}  // namespace
}  // namespace numbers

std::span<const ReduceOp> ReduceOps() { return numbers::kReduceOps; }

}  // namespace feedline
