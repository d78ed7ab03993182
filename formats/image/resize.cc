#include "feedline/formats/image/resize.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

namespace feedline {
namespace {

// The channels of one pixel, worked on at once. Every 64-bit processor has such registers.
constexpr int kLanes = 4;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));

// The two input pixels around an output pixel, and how far it is towards the second.
struct Neighbors {
  int64_t lower;
  int64_t upper;
  float weight;
};

// The indices are multiplied by `stride`.
std::vector<Neighbors> FindNeighbors(const ResizeAxis& axis, Sampling sampling, int64_t stride) {
  const auto index = [&](float whole) {
    return std::clamp<int64_t>(static_cast<int64_t>(whole), 0, axis.in - 1) * stride;
  };
  std::vector<Neighbors> all(axis.out);
  for (int64_t i = 0; i < axis.out; ++i) {
    const float position = axis.Position(i, sampling);
    const float below = std::floor(position);
    all[i] = {index(below), index(std::ceil(position)), position - below};
  }
  return all;
}

template <typename T>
T Lerp(T from, T to, float weight) {
  return from + (to - from) * weight;
}

Lanes LoadLanes(const float* in) {
  Lanes lanes;
  std::memcpy(&lanes, in, sizeof(lanes));
  return lanes;
}

Lanes LoadLanes(const uint8_t* in) {
#ifdef __SSE2__
  // Compilers widen the bytes one by one.
  const __m128i zero = _mm_setzero_si128();
  return _mm_cvtepi32_ps(_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_loadu_si32(in), zero), zero));
#else
  uint8_t bytes __attribute__((vector_size(kLanes)));
  std::memcpy(&bytes, in, sizeof(bytes));
  return __builtin_convertvector(bytes, Lanes);
#endif
}

// Input rows at the output's width. Remembers two, since successive output rows often share them.
class StretchedRows {
 public:
  explicit StretchedRows(const ResizeJob& job)
      : job_(job),
        columns_(FindNeighbors(job.x, job.sampling, job.channels)),
        input_(job.x.in * job.channels + kLanes) {
    for (Slot& slot : slots_) slot.samples.resize(job.x.out * job.channels + kLanes);
  }

  // Stays valid while the next row is asked for.
  const float* Get(int64_t image, int64_t row) {
    Slot& slot = slots_[row % 2];
    const int64_t id = image * job_.y.in + row;
    if (slot.id == id) return slot.samples.data();
    slot.id = id;
    // Loads reach past the end of a row, so the last of the input goes through a padded copy.
    const char* in = job_.InputRow(image, row);
    if (job_.is_uint8 && job_.InputRow(job_.images, 0) - in >= std::ssize(input_)) {
      Stretch(reinterpret_cast<const uint8_t*>(in), slot.samples.data());
    } else {
      job_.ReadRow(image, row, input_.data());
      Stretch(input_.data(), slot.samples.data());
    }
    return slot.samples.data();
  }

 private:
  struct Slot {
    int64_t id = -1;
    std::vector<float> samples;
  };

  // Lanes past a pixel's last channel land on the next pixel, which overwrites them, or on padding.
  template <typename T>
  void Stretch(const T* in, float* out) const {
    const int64_t channels = job_.channels;
    for (int64_t first = (channels - 1) / kLanes * kLanes; first >= 0; first -= kLanes) {
      float* next = out + first;
      const T* samples = in + first;
      for (const auto& [lower, upper, weight] : columns_) {
        const Lanes blended = Lerp(LoadLanes(samples + lower), LoadLanes(samples + upper), weight);
        std::memcpy(next, &blended, sizeof(blended));
        next += channels;
      }
    }
  }

  const ResizeJob& job_;
  const std::vector<Neighbors> columns_;
  std::vector<float> input_;
  Slot slots_[2];
};

// An image that keeps its size is only converted, so that an infinity does not turn into a NaN.
bool ConvertIfSameSize(const ResizeJob& job, float* out) {
  if (job.y.in != job.y.out || job.x.in != job.x.out) return false;
  job.to_floats(job.input, job.images * job.y.in * job.x.in * job.channels, out);
  return true;
}

std::vector<int64_t> FindNearest(const ResizeAxis& axis, Sampling sampling, int64_t stride) {
  const float scale = axis.Scale(sampling);
  const float offset = sampling == Sampling::kHalfPixel ? 0.5F : 0.0F;
  std::vector<int64_t> all(axis.out);
  for (int64_t i = 0; i < axis.out; ++i) {
    const float position = (static_cast<float>(i) + offset) * scale;
    const float whole = sampling == Sampling::kAlignCorners ? std::round(position) : position;
    all[i] = std::min(static_cast<int64_t>(whole), axis.in - 1) * stride;
  }
  return all;
}

// Inlined, so that a constant `pixel_bytes` turns the copy into plain moves.
[[gnu::always_inline]] inline void PickPixels(const char* in, const std::vector<int64_t>& offsets,
                                              size_t pixel_bytes, char* out) {
  for (const int64_t offset : offsets) {
    std::memcpy(out, in + offset, pixel_bytes);
    out += pixel_bytes;
  }
}

}  // namespace

float ResizeAxis::Scale(Sampling sampling) const {
  const int less = sampling == Sampling::kAlignCorners && in > 1 && out > 1 ? 1 : 0;
  return static_cast<float>(in - less) / static_cast<float>(out - less);
}

float ResizeAxis::Position(int64_t index, Sampling sampling) const {
  const float offset = sampling == Sampling::kHalfPixel ? 0.5F : 0.0F;
  return (static_cast<float>(index) + offset) * Scale(sampling) - offset;
}

void ResizeBilinear(const ResizeJob& job, float* out) {
  if (ConvertIfSameSize(job, out)) return;
  const std::vector<Neighbors> rows = FindNeighbors(job.y, job.sampling, 1);
  const int64_t row_size = job.x.out * job.channels;
  StretchedRows stretched(job);
  for (int64_t image = 0; image < job.images; ++image) {
    for (const auto [lower, upper, weight] : rows) {
      const float* top = stretched.Get(image, lower);
      const float* bottom = stretched.Get(image, upper);
      for (int64_t i = 0; i < row_size; ++i) out[i] = Lerp(top[i], bottom[i], weight);
      out += row_size;
    }
  }
}

void ResizeBilinearPlain(const ResizeJob& job, float* out) {
  if (ConvertIfSameSize(job, out)) return;
  const std::vector<Neighbors> rows = FindNeighbors(job.y, job.sampling, 1);
  const std::vector<Neighbors> columns = FindNeighbors(job.x, job.sampling, job.channels);
  std::vector<float> top(job.x.in * job.channels);
  std::vector<float> bottom(top.size());
  for (int64_t image = 0; image < job.images; ++image) {
    for (const Neighbors& y : rows) {
      job.ReadRow(image, y.lower, top.data());
      job.ReadRow(image, y.upper, bottom.data());
      for (const Neighbors& x : columns) {
        for (int64_t c = 0; c < job.channels; ++c) {
          *out++ = Lerp(Lerp(top[x.lower + c], top[x.upper + c], x.weight),
                        Lerp(bottom[x.lower + c], bottom[x.upper + c], x.weight), y.weight);
        }
      }
    }
  }
}

void ResizeNearest(const ResizeJob& job, char* out) {
  const int64_t pixel_bytes = job.channels * job.sample_bytes;
  const std::vector<int64_t> rows = FindNearest(job.y, job.sampling, 1);
  const std::vector<int64_t> columns = FindNearest(job.x, job.sampling, pixel_bytes);
  for (int64_t image = 0; image < job.images; ++image) {
    for (const int64_t row : rows) {
      const char* in = job.InputRow(image, row);
      switch (pixel_bytes) {
        // clang-format off
        case 1: PickPixels(in, columns, 1, out); break;
        case 3: PickPixels(in, columns, 3, out); break;
        case 4: PickPixels(in, columns, 4, out); break;
        case 12: PickPixels(in, columns, 12, out); break;
        default: PickPixels(in, columns, pixel_bytes, out);
          // clang-format on
      }
      out += job.x.out * pixel_bytes;
    }
  }
}

}  // namespace feedline
