// Changing the contrast of an image.
#ifndef FEEDLINE_FORMATS_IMAGE_CONTRAST_H_
#define FEEDLINE_FORMATS_IMAGE_CONTRAST_H_

#include <cstdint>

namespace feedline {

// Multiplies each sample's distance from the mean of its channel by `factor`. Requires at least one
// pixel and channel. `in` and `out` must not overlap.
void AdjustContrast(const float* in, int64_t pixels, int64_t channels, float factor, float* out);

}  // namespace feedline

#endif  // FEEDLINE_FORMATS_IMAGE_CONTRAST_H_
