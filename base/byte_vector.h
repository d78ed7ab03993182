// Sixteen bytes in one register, which x86-64 (SSE2) and aarch64 (NEON) always have.
#ifndef FEEDLINE_BASE_BYTE_VECTOR_H_
#define FEEDLINE_BASE_BYTE_VECTOR_H_

#include <bit>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace feedline {

// Operators work on each byte. A comparison gives a ByteMask, with all bits set where it holds.
using ByteVector = uint8_t __attribute__((vector_size(16)));
using ByteMask = decltype(ByteVector() == ByteVector());

[[gnu::always_inline]] inline ByteVector LoadBytes(const void* at) {
  ByteVector bytes;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

// One bit for each byte of `mask`, the first lowest.
[[gnu::always_inline]] inline uint32_t BitsOf(ByteMask mask) {
#if defined(__x86_64__)
  return _mm_movemask_epi8(std::bit_cast<__m128i>(mask));
#elif defined(__aarch64__)
  const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const uint8x16_t bits = vandq_u8(std::bit_cast<uint8x16_t>(mask), weights);
  return vaddvq_u16(vreinterpretq_u16_u8(vzip1q_u8(bits, vextq_u8(bits, bits, 8))));
#else
  uint32_t bits = 0;
  for (int i = 0; i < 16; ++i) bits |= (mask[i] & 1U) << i;
  return bits;
#endif
}

}  // namespace feedline

#endif  // FEEDLINE_BASE_BYTE_VECTOR_H_
