#include "feedline/formats/example/varints.h"

#include <algorithm>
#include <array>

#include "feedline/base/byte_vector.h"
#include "feedline/formats/example/wire.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace feedline::wire {
namespace {

#if defined(__x86_64__)
#define FEEDLINE_VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,popcnt")))
const bool kHasVectors = [] {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}();
#elif defined(__aarch64__)
#define FEEDLINE_VECTOR_CODE
constexpr bool kHasVectors = true;
#endif

#ifdef FEEDLINE_VECTOR_CODE
// A block is decoded from the varints that start in it, and those may end in the bytes after it.
constexpr int kBlockBytes = 32;
constexpr int kWindowBytes = 48;

// For each set of starts among eight bytes, the shuffle that gives every start a 32-bit lane of the
// four bytes from there on.
alignas(32) constexpr auto kGatherStarts = [] {
  std::array<std::array<uint8_t, 32>, 256> table{};
  for (int starts = 0; starts < 256; ++starts) {
    int next = 0;
    for (int at = 0; at < 8; ++at) {
      if ((starts >> at & 1) == 0) continue;
      for (int byte = 0; byte < 4; ++byte) table[starts][next++] = static_cast<uint8_t>(at + byte);
    }
  }
  return table;
}();

// The first `count` bytes of `word`, or all of it if it has fewer.
FEEDLINE_VECTOR_CODE inline uint64_t FirstBytes(uint64_t word, int count) {
#ifdef __x86_64__
  return _bzhi_u64(word, 8 * count);
#else
  return count < 8 ? word & ((uint64_t{1} << 8 * count) - 1) : word;
#endif
}

// The varints, none longer than four bytes, that start in eight bytes. Always stores eight values.
FEEDLINE_VECTOR_CODE inline int64_t* DecodeShort(const char* at, uint8_t starts, int64_t* out) {
#ifdef __x86_64__
  const __m256i bytes =
      _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at)));
  __m256i lanes = _mm256_shuffle_epi8(
      bytes, _mm256_load_si256(reinterpret_cast<const __m256i*>(kGatherStarts[starts].data())));
  // Subtracting one from the bits that mark last bytes sets all below the first of them.
  const __m256i last_bytes = _mm256_andnot_si256(lanes, _mm256_set1_epi8(-128));
  const __m256i own_bits = _mm256_sub_epi32(last_bytes, _mm256_set1_epi32(1));
  lanes = _mm256_and_si256(_mm256_and_si256(lanes, _mm256_set1_epi8(0x7f)), own_bits);
  // Multiplying pairs by (1, 2^7) and then by (1, 2^14) joins the groups of seven bits.
  lanes = _mm256_maddubs_epi16(_mm256_set1_epi16(static_cast<int16_t>(0x8001)), lanes);
  lanes = _mm256_madd_epi16(lanes, _mm256_set1_epi32(0x40000001));
  auto* const wide = reinterpret_cast<__m256i*>(out);
  _mm256_storeu_si256(wide, _mm256_cvtepu32_epi64(_mm256_castsi256_si128(lanes)));
  _mm256_storeu_si256(wide + 1, _mm256_cvtepu32_epi64(_mm256_extracti128_si256(lanes, 1)));
#else
  // The same steps, on four lanes at a time.
  for (int half = 0; half < 2; ++half) {
    const uint8x16_t order = vld1q_u8(kGatherStarts[starts].data() + 16 * half);
    uint32x4_t lanes =
        vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(reinterpret_cast<const uint8_t*>(at)), order));
    lanes &= ((~lanes & 0x80808080) - 1) & 0x7f7f7f7f;
    lanes = (lanes & 0x007f007f) | (lanes & 0x7f007f00) >> 1;
    lanes = (lanes & 0x00003fff) | (lanes & 0x3fff0000) >> 2;
    vst1q_s64(out + 4 * half, vreinterpretq_s64_u64(vmovl_u32(vget_low_u32(lanes))));
    vst1q_s64(out + 4 * half + 2, vreinterpretq_s64_u64(vmovl_high_u32(lanes)));
  }
#endif
  return out + std::popcount(starts);
}

// Varints of any length, one by one. Null if one is too long.
FEEDLINE_VECTOR_CODE inline int64_t* DecodeLong(const char* block, uint32_t starts,
                                                uint64_t continued, int64_t* out) {
  for (; starts != 0; starts &= starts - 1) {
    const int at = std::countr_zero(starts);
    const int size = std::countr_one(continued >> at) + 1;
    if (size > 10) return nullptr;
    const uint64_t low =
        JoinSevenBitGroups(FirstBytes(Load<uint64_t>(block + at), size), kHasFastPext);
    const uint64_t high = FirstBytes(Load<uint16_t>(block + at + 8), std::max(size - 8, 0));
    *out++ = static_cast<int64_t>(low | (high & 0x7f) << 56 | (high >> 8) << 63);
  }
  return out;
}

// Reads kWindowBytes. `carry` is 1 if the byte before the block is not the last of its varint.
FEEDLINE_VECTOR_CODE inline int64_t* DecodeBlock(const char* block, uint32_t wanted,
                                                 uint32_t& carry, int64_t* out) {
#ifdef __x86_64__
  const auto own = static_cast<uint32_t>(
      _mm256_movemask_epi8(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(block))));
#else
  const uint32_t own = BitsOf(LoadBytes(block) >= 0x80) | BitsOf(LoadBytes(block + 16) >= 0x80)
                                                              << 16;
#endif
  const uint64_t continued = own | uint64_t{BitsOf(LoadBytes(block + kBlockBytes) >= 0x80)}
                                       << kBlockBytes;
  const uint32_t starts = ~(own << 1 | carry) & wanted;
  carry = own >> 31;
  const uint64_t two_in_a_row = continued & continued >> 1;
  if ((two_in_a_row & two_in_a_row >> 2 & starts) != 0) {
    return DecodeLong(block, starts, continued, out);
  }
  out = DecodeShort(block, starts, out);
  out = DecodeShort(block + 8, starts >> 8, out);
  out = DecodeShort(block + 16, starts >> 16, out);
  return DecodeShort(block + 24, starts >> 24, out);
}

FEEDLINE_VECTOR_CODE int64_t DecodeInBlocks(std::string_view packed, int64_t* out, int64_t room) {
  if (static_cast<uint8_t>(packed.back()) >= 0x80) return -1;
  alignas(32) char tail[kBlockBytes + kWindowBytes] = {};
  const char* block = packed.data();
  int64_t* next = out;
  uint32_t carry = 0;
  int64_t left = std::ssize(packed);
  for (bool in_tail = false; left > 0; left -= kBlockBytes, block += kBlockBytes) {
    if (room - (next - out) < kVarintSlack) [[unlikely]] {
      std::string_view rest = packed.substr(packed.size() - left);
      for (; carry != 0; rest.remove_prefix(1)) carry = static_cast<uint8_t>(rest.front()) >> 7;
      const int64_t count = DecodeVarintsPortable(rest, next, room - (next - out));
      return count < 0 ? count : count + (next - out);
    }
    if (left < kWindowBytes && !in_tail) {
      block = static_cast<const char*>(std::memcpy(tail, block, left));
      in_tail = true;
    }
    next = DecodeBlock(block, left < kBlockBytes ? (1U << left) - 1 : ~0U, carry, next);
    if (next == nullptr) return -1;
  }
  return next - out;
}
#endif

}  // namespace

int64_t DecodeVarintsPortable(std::string_view packed, int64_t* out, int64_t room) {
  const char* const end = packed.data() + packed.size();
  int64_t count = 0;
  for (const char* at = packed.data(); at != end; ++count) {
    uint64_t value = 0;
    at = ReadVarint(at, end, value);
    if (at == nullptr) return -1;
    if (count < room) out[count] = static_cast<int64_t>(value);
  }
  return count;
}

int64_t DecodeVarints(std::string_view packed, int64_t* out, int64_t room) {
#ifdef FEEDLINE_VECTOR_CODE
  // Below this, copying the tail costs more than it saves.
  constexpr size_t kFewestVectorBytes = 12;
  if (kHasVectors && packed.size() >= kFewestVectorBytes) return DecodeInBlocks(packed, out, room);
#endif
  return DecodeVarintsPortable(packed, out, room);
}

}  // namespace feedline::wire
