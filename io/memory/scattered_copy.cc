#include "feedline/io/memory/scattered_copy.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "feedline/io/memory/prefetch.h"

namespace feedline {
namespace {

constexpr size_t kStreams = 4;
// From this length on, the processor finds a stream early enough by itself.
constexpr size_t kLongStreamBytes = 8 << 10;

using Sources = std::array<const char*, kStreams>;

// Copies `bytes` from each source to its place in `to`, and fetches as many from `soon` meanwhile.
template <bool kFetchesAhead>
void CopySideBySide(char* to, const Sources from, size_t bytes, const Sources soon = {}) {
  size_t at = 0;
  for (; at + kCacheLine <= bytes; at += kCacheLine) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kStreams; ++i) {
      if constexpr (kFetchesAhead) __builtin_prefetch(soon[i] + at, 0, 2);
      std::memcpy(to + i * bytes + at, from[i] + at, kCacheLine);
    }
  }
  for (size_t i = 0; i < kStreams; ++i) std::copy_n(from[i] + at, bytes - at, to + i * bytes + at);
}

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
    at = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % kCacheLine);
    std::copy_n(from, at, to);
    const size_t in_lines = (bytes - at) / kCacheLine * kCacheLine;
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

void GatherRows(char* to, size_t count, size_t bytes, absl::FunctionRef<const char*(size_t)> row) {
  const auto rows_from = [&](size_t first) {
    Sources rows;
    for (size_t i = 0; i < kStreams; ++i) rows[i] = row(std::min(first + i, count - 1));
    return rows;
  };
  size_t done = 0;
  for (; done + kStreams <= count && bytes < kStreams * kLongStreamBytes; done += kStreams) {
    CopySideBySide<true>(to + done * bytes, rows_from(done), bytes, rows_from(done + kStreams));
  }
  for (; done < count; ++done) Gather(to + done * bytes, {row(done), bytes});
}

void Gather(char* to, std::string_view bytes) {
  if (const size_t part = bytes.size() / kStreams / kCacheLine * kCacheLine;
      part >= kLongStreamBytes) {
    Sources parts;
    for (size_t i = 0; i < kStreams; ++i) parts[i] = bytes.data() + i * part;
    CopySideBySide<false>(to, parts, part);
    to += kStreams * part;
    bytes.remove_prefix(kStreams * part);
  }
  bytes.copy(to, bytes.size());
}

}  // namespace feedline
