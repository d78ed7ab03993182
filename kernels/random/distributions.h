// Turns Philox's words into numbers, exactly as TensorFlow does.
#ifndef FEEDLINE_KERNELS_RANDOM_DISTRIBUTIONS_H_
#define FEEDLINE_KERNELS_RANDOM_DISTRIBUTIONS_H_

#include <cstdint>
#include <span>

#include "feedline/runtime/resource/philox.h"

namespace feedline {

// An op moves its stream on by this many blocks for each number, however few it needs.
inline constexpr uint64_t kBlocksPerNumber = 256;

enum class Distribution { kUniform, kNormal, kTruncatedNormal };

// T is float or double. `dtype` is the type that the numbers are meant for: uniform ones use only
// as many bits as it has.
template <typename T>
void DrawFloats(Distribution distribution, DataType dtype, Philox philox, std::span<T> out);

// Uniform in [lowest, limit), which must not be empty. T is int32_t or int64_t.
template <typename T>
void DrawIntegers(T lowest, T limit, Philox philox, std::span<T> out);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_RANDOM_DISTRIBUTIONS_H_
