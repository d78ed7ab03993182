// Asking for memory a little ahead of its use, where the processor cannot foresee it.
#ifndef FEEDLINE_IO_MEMORY_PREFETCH_H_
#define FEEDLINE_IO_MEMORY_PREFETCH_H_

#include <algorithm>
#include <cstddef>

namespace feedline {

inline constexpr size_t kCacheLine = 64;

// Asks for the cache line at `address`.
inline void PrefetchForReading(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // GCC drops the calls of a function that does nothing but prefetch.
}

// The same as its only holder, which a line that another core has read needs before it can be
// written.
inline void PrefetchForWriting(const void* address) {
#ifdef __x86_64__
  // The compiler emits this only with a flag, though processors that lack it ignore it.
  asm("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
  asm volatile("");
#endif
}

// Either of them for the lines of `bytes` from `start` on. It stops after `most`, from where the
// processor follows by itself.
template <bool kForWriting = false>
inline void PrefetchBytes(const void* start, size_t bytes, size_t most = 16 * kCacheLine) {
  if (bytes == 0) return;
  constexpr auto kFetch = kForWriting ? PrefetchForWriting : PrefetchForReading;
  const auto* const first = static_cast<const char*>(start);
  bytes = std::min(bytes, most);
  for (size_t at = 0; at < bytes; at += kCacheLine) kFetch(first + at);
  kFetch(first + bytes - 1);
}

}  // namespace feedline

#endif  // FEEDLINE_IO_MEMORY_PREFETCH_H_
