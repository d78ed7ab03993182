// Resampling images, with TensorFlow's arithmetic step for step.
#ifndef FEEDLINE_FORMATS_IMAGE_RESIZE_H_
#define FEEDLINE_FORMATS_IMAGE_RESIZE_H_

#include <cstddef>
#include <cstdint>

namespace feedline {

// How the pixels of the output lie over those of the input.
enum class Sampling {
  kTopLeft,       // The top left corners of the two images coincide.
  kAlignCorners,  // The centres of their corner pixels do.
  kHalfPixel,     // All their edges do.
};

// One direction of a resize.
struct ResizeAxis {
  // Positions are floats, which cannot tell the pixels of a longer side apart.
  static constexpr int64_t kMaxSize = (int64_t{1} << 24) - 1;

  // Input pixels for each output pixel.
  float Scale(Sampling sampling) const;
  // Where output pixel `index` lies in the input.
  float Position(int64_t index, Sampling sampling) const;

  int64_t in = 1;  // Both from 1 to kMaxSize.
  int64_t out = 1;
};

using SamplesToFloats = void (*)(const void* samples, size_t count, float* out);

// Images of one size, one after another, each by row, column and channel.
struct ResizeJob {
  const char* InputRow(int64_t image, int64_t row) const {
    return input + (image * y.in + row) * x.in * channels * sample_bytes;
  }
  void ReadRow(int64_t image, int64_t row, float* out) const {
    to_floats(InputRow(image, row), x.in * channels, out);
  }

  const char* input = nullptr;
  size_t sample_bytes = 1;
  SamplesToFloats to_floats = nullptr;
  bool is_uint8 = false;  // Lets ResizeBilinear convert only the samples that it needs.
  int64_t images = 1;
  ResizeAxis y;
  ResizeAxis x;
  int64_t channels = 1;  // At least 1.
  Sampling sampling = Sampling::kTopLeft;
};

// Each fills `out` with [images, y.out, x.out, channels] samples.
void ResizeBilinear(const ResizeJob& job, float* out);
void ResizeBicubic(const ResizeJob& job, float* out);
// Takes kHalfPixel for kTopLeft.
void ResizeArea(const ResizeJob& job, float* out);
// The samples keep their type.
void ResizeNearest(const ResizeJob& job, char* out);

// ResizeBilinear a sample at a time, for tests and benchmarks.
void ResizeBilinearPlain(const ResizeJob& job, float* out);

}  // namespace feedline

#endif  // FEEDLINE_FORMATS_IMAGE_RESIZE_H_
