#include "feedline/formats/image/contrast.h"

#include <algorithm>

namespace feedline {

void AdjustContrast(const float* in, int64_t pixels, int64_t channels, float factor, float* out) {
  // Folding the image in half again and again keeps the sums accurate, and every loop contiguous.
  const int64_t size = pixels * channels;
  std::copy_n(in, size, out);
  for (int64_t left = pixels; left > 1; left -= left / 2) {
    const float* second_half = out + (left - left / 2) * channels;
    for (int64_t i = 0; i < left / 2 * channels; ++i) out[i] += second_half[i];
  }
  for (int64_t c = 0; c < channels; ++c) out[c] *= 1 / static_cast<float>(pixels);
  for (int64_t filled = channels; filled < size; filled *= 2) {
    std::copy_n(out, std::min(filled, size - filled), out + filled);
  }
  for (int64_t i = 0; i < size; ++i) out[i] += factor * (in[i] - out[i]);
}

}  // namespace feedline
