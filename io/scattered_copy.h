// Copying long rows to and from places that lie far apart and are not in this core's cache, as the
// slots of a shuffle pool do. Each gives the result of memcpy, which is its plain twin.
#ifndef FEEDLINE_IO_SCATTERED_COPY_H_
#define FEEDLINE_IO_SCATTERED_COPY_H_

#include <cstddef>

namespace feedline {

// Below this size, memcpy after a prefetch is as good.
inline constexpr size_t kLongRowBytes = 2048;

// Writes past the caches, since fetching lines only to overwrite them is what costs the most. Call
// FinishScattering before another thread is told of the bytes.
void Scatter(char* to, const char* from, size_t bytes);
void FinishScattering();

// Fetches as many bytes at `soon` meanwhile, which the processor could not foresee.
void Gather(char* to, const char* from, size_t bytes, const char* soon);

}  // namespace feedline

#endif  // FEEDLINE_IO_SCATTERED_COPY_H_
