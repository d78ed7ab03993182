// Numbers from text, by TensorFlow's rules and in no locale.
#ifndef FEEDLINE_FORMATS_CSV_NUMBERS_H_
#define FEEDLINE_FORMATS_CSV_NUMBERS_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "feedline/base/byte_vector.h"

namespace feedline {

// All take white space around the number and a sign. Integers are decimal and must fit the type.
// Floats may be hexadecimal, "inf", "infinity" or "nan"; they are rounded once, to the nearest, and
// past the type's range they become infinity or zero.
bool ParseNumber(std::string_view text, int32_t& value);
bool ParseNumber(std::string_view text, int64_t& value);
bool ParseNumber(std::string_view text, float& value);
bool ParseNumber(std::string_view text, double& value);

inline constexpr size_t kShortNumberBytes = 16;

// The number whose decimal digits these are, the first highest.
[[gnu::always_inline]] inline uint64_t JoinDigits(ByteVector digits) {
  // Both ways join neighbours into numbers of two, four and eight digits.
#ifdef __x86_64__
  auto joined = std::bit_cast<__m128i>(digits);
  joined = _mm_srli_epi16(_mm_mullo_epi16(joined, _mm_set1_epi16(10 << 8 | 1)), 8);
  joined = _mm_madd_epi16(joined, _mm_set1_epi32(1 << 16 | 100));
  joined = _mm_madd_epi16(_mm_packs_epi32(joined, joined), _mm_set1_epi32(1 << 16 | 10000));
  const auto halves = static_cast<uint64_t>(_mm_cvtsi128_si64(joined));
  return (halves & UINT32_MAX) * 100'000'000 + (halves >> 32);
#else
  using Pairs = uint16_t __attribute__((vector_size(16)));
  using Fours = uint32_t __attribute__((vector_size(16)));
  const Pairs pairs = std::bit_cast<Pairs>(digits) * (10 << 8 | 1) >> 8;
  const Fours fours = std::bit_cast<Fours>(pairs) * (100 << 16 | 1) >> 16;
  return (fours[0] * 10'000 + fours[1]) * uint64_t{100'000'000} + (fours[2] * 10'000 + fours[3]);
#endif
}

// The shortcut for a minus sign, if any, and up to kShortNumberBytes of digits and a point. It
// branches on none of these. False for other text, which ParseNumber then has to judge. The text
// must not be empty, and the kShortNumberBytes before it must be readable.
template <typename T>
[[gnu::always_inline]] inline bool ParseShortNumber(std::string_view text, T& value) {
  const auto last_bytes = [](size_t count) {
    static constexpr std::array<uint64_t, 4> kRamp = {0, 0, UINT64_MAX, UINT64_MAX};
    return LoadBytes(reinterpret_cast<const char*>(kRamp.data()) + count);
  };
  const uint64_t negative = text.front() == '-' ? 1 : 0;
  const size_t size = text.size() - negative;
  if (size - 1 >= kShortNumberBytes) return false;

  // The number at the end of a vector, after zeros.
  ByteVector digits =
      (LoadBytes(text.data() + text.size() - kShortNumberBytes) - '0') & last_bytes(size);
  const uint32_t others = BitsOf(digits <= 9) ^ 0xffff;
  [[maybe_unused]] int after_point = 0;  // The index of the byte after it, or 0 if there is none.
  if constexpr (std::is_integral_v<T>) {
    if (others != 0) return false;
  } else {
    const uint32_t points = BitsOf(digits == static_cast<uint8_t>('.' - '0'));
    if (others != (points & -points) || (size == 1 && points != 0)) return false;
    after_point = 31 ^ std::countl_zero(points << 1 | 1);
    const ByteVector fraction = last_bytes(kShortNumberBytes - after_point);
    const ByteVector moved_on = __builtin_shufflevector(ByteVector{}, digits, 15, 16, 17, 18, 19,
                                                        20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
    digits = (digits & fraction) | (moved_on & ~fraction);
  }
  const uint64_t magnitude = JoinDigits(digits);

  if constexpr (std::is_integral_v<T>) {
    if (magnitude > static_cast<uint64_t>(std::numeric_limits<T>::max())) return false;
    value = static_cast<T>((magnitude ^ -negative) + negative);
  } else {
    // With a point there are at most 15 digits, so both numbers are exact and only the division
    // rounds. Without one, only the conversion does.
    static constexpr std::array<double, 17> kDivisors = {
        1e0, 1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1e0};
    const double quotient =
        static_cast<double>(static_cast<int64_t>(magnitude)) / kDivisors[after_point];
    const auto bits = std::bit_cast<uint64_t>(quotient);
    // Rounding again is safe unless the first time landed halfway between two floats.
    if (std::is_same_v<T, float> && (bits & 0x1fffffff) == 0x10000000) return false;
    value = static_cast<T>(std::bit_cast<double>(bits | negative << 63));
  }
  return true;
}

}  // namespace feedline

#endif  // FEEDLINE_FORMATS_CSV_NUMBERS_H_
