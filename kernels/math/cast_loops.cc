#include <limits>

#include "feedline/kernels/math/loops.h"
#include "feedline/kernels/math/numbers.h"

namespace feedline {
namespace {

using numbers::Float;
using numbers::Integer;

// The lowest value stands for NaN and for all that do not fit.
template <typename Signed, Float From>
Signed Truncate(From x) {
  constexpr auto kLowest = static_cast<From>(std::numeric_limits<Signed>::min());
  return static_cast<Signed>((x >= kLowest) & (x < -kLowest) ? x : kLowest);
}

template <typename To, typename From>
To Convert(From x) {
  if constexpr (!Float<From> || !Integer<To>) {
    return static_cast<To>(x);
  } else if constexpr (std::is_same_v<To, uint64_t>) {
    constexpr From kTopBit = 0x1p63;
    if (x >= kTopBit) return static_cast<To>(Truncate<int64_t>(x - kTopBit)) ^ (To{1} << 63);
    return static_cast<To>(Truncate<int64_t>(x));
  } else if constexpr (sizeof(To) == 8 || std::is_same_v<To, uint32_t>) {
    return static_cast<To>(Truncate<int64_t>(x));
  } else {
    return static_cast<To>(Truncate<int32_t>(x));
  }
}

template <typename To, typename From>
void CastEach(const void* __restrict x, void* __restrict out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<To*>(out)[i] = Convert<To>(static_cast<const From*>(x)[i]);
  }
}

template <typename From>
UnaryLoop LoopFrom(DataType to) {
  // The bits of a result depend on its sign only if it is a wide integer made from a float.
  using Int32 = std::conditional_t<Float<From>, int32_t, uint32_t>;
  using Int64 = std::conditional_t<Float<From>, int64_t, uint64_t>;
  switch (to) {
    // clang-format off
    case DT_BOOL: return CastEach<bool, From>;
    case DT_INT8: case DT_UINT8: return CastEach<uint8_t, From>;
    case DT_INT16: case DT_UINT16: return CastEach<uint16_t, From>;
    case DT_INT32: return CastEach<Int32, From>;
    case DT_UINT32: return CastEach<uint32_t, From>;
    case DT_INT64: return CastEach<Int64, From>;
    case DT_UINT64: return CastEach<uint64_t, From>;
    case DT_FLOAT: return CastEach<float, From>;
    case DT_DOUBLE: return CastEach<double, From>;
    default: return nullptr;
      // clang-format on
  }
}

}  // namespace

UnaryLoop CastLoop(DataType from, DataType to) {
  if (from == DT_FLOAT && to == DT_HALF) return CastEach<Half, float>;
  if (from == DT_FLOAT && to == DT_BFLOAT16) return CastEach<BFloat16, float>;
  switch (from) {
    // clang-format off
    case DT_BOOL: case DT_UINT8: return LoopFrom<uint8_t>(to);
    case DT_UINT16: return LoopFrom<uint16_t>(to);
    case DT_UINT32: return LoopFrom<uint32_t>(to);
    case DT_UINT64: return LoopFrom<uint64_t>(to);
    case DT_INT8: return LoopFrom<int8_t>(to);
    case DT_INT16: return LoopFrom<int16_t>(to);
    case DT_INT32: return LoopFrom<int32_t>(to);
    case DT_INT64: return LoopFrom<int64_t>(to);
    case DT_FLOAT: return LoopFrom<float>(to);
    case DT_DOUBLE: return LoopFrom<double>(to);
    case DT_HALF: return to == DT_FLOAT ? CastEach<float, Half> : nullptr;
    case DT_BFLOAT16: return to == DT_FLOAT ? CastEach<float, BFloat16> : nullptr;
    default: return nullptr;
      // clang-format on
  }
}

}  // namespace feedline
