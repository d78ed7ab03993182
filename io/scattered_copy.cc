#include "feedline/io/scattered_copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace feedline {
namespace {

constexpr size_t kLine = 64;

}  // namespace

void Scatter(char* to, const char* from, size_t bytes) {
  size_t at = 0;
#ifdef __x86_64__
  at = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % kLine);
  std::copy_n(from, at, to);
  for (; at + kLine <= bytes; at += kLine) {
#pragma GCC unroll 4
    for (size_t part = at; part < at + kLine; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + part)));
    }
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
