// Copying long rows to and from places that lie far apart and are not in this core's cache, as the
// slots of a shuffle pool do. Each gives the result of memcpy, which is its plain twin.
#ifndef FEEDLINE_IO_MEMORY_SCATTERED_COPY_H_
#define FEEDLINE_IO_MEMORY_SCATTERED_COPY_H_

#include <cstddef>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace feedline {

// Below this size, memcpy after a prefetch is as good.
inline constexpr size_t kLongRowBytes = 2048;

// Writes past the caches, since fetching lines only to overwrite them is what costs the most. Call
// FinishScattering before another thread is told of the bytes.
void Scatter(char* to, const char* from, size_t bytes);
void FinishScattering();

// Copies in the way that suits the size, and returns the copy.
inline std::string_view ScatterIfLong(char* to, std::string_view bytes) {
  if (bytes.size() < kLongRowBytes) return {to, bytes.copy(to, bytes.size())};
  Scatter(to, bytes.data(), bytes.size());
  return {to, bytes.size()};
}

// These read from several places side by side, since one stream leaves most of a core's bandwidth
// unused. The first copies `count` rows of `bytes` each, one after the other.
void GatherRows(char* to, size_t count, size_t bytes, absl::FunctionRef<const char*(size_t)> row);
void Gather(char* to, std::string_view bytes);

}  // namespace feedline

#endif  // FEEDLINE_IO_MEMORY_SCATTERED_COPY_H_
