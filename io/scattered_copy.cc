#include "feedline/io/scattered_copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace feedline {
namespace {

constexpr size_t kLine = 64;

#ifdef __x86_64__
// Whole lines, to an aligned place. With SSE2's narrower stores it would take half as long again.
[[gnu::target("avx")]] void StreamLines(char* to, const char* from, size_t bytes) {
#pragma GCC unroll 2
  for (size_t at = 0; at < bytes; at += sizeof(__m256i)) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + at),
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + at)));
  }
}
#endif

}  // namespace

void Scatter(char* to, const char* from, size_t bytes) {
  size_t at = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) {
    at = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % kLine);
    std::copy_n(from, at, to);
    const size_t in_lines = (bytes - at) / kLine * kLine;
    StreamLines(to + at, from + at, in_lines);
    at += in_lines;
  }
#endif
  std::copy_n(from + at, bytes - at, to + at);
}

void FinishScattering() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

void Gather(char* to, const char* from, size_t bytes, const char* soon) {
  size_t at = 0;
  for (; at + kLine <= bytes; at += kLine) {
    __builtin_prefetch(soon + at, 0, 2);
    std::memcpy(to + at, from + at, kLine);
  }
  std::copy_n(from + at, bytes - at, to + at);
}

}  // namespace feedline
