// The resizes that weigh more than two pixels in each direction.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "feedline/formats/image/resize.h"

namespace feedline {
namespace {

struct Tap {
  int32_t index;
  float weight;
};

// For each output pixel of an axis, the input pixels that add up to it.
class Filter {
 public:
  explicit Filter(const ResizeAxis& axis) : last_(axis.in - 1) {}

  // Pixels beyond an edge repeat the edge.
  void Add(int64_t index, float weight) {
    taps_.push_back({static_cast<int32_t>(std::clamp<int64_t>(index, 0, last_)), weight});
  }
  void EndPixel() { starts_.push_back(taps_.size()); }

  int64_t size() const { return std::ssize(starts_) - 1; }
  std::span<const Tap> operator[](int64_t pixel) const {
    return {taps_.data() + starts_[pixel], taps_.data() + starts_[pixel + 1]};
  }

 private:
  const int64_t last_;
  std::vector<Tap> taps_;
  std::vector<size_t> starts_ = {0};
};

// Weighs each input pixel by how much of it the output pixel covers.
Filter AreaFilter(const ResizeAxis& axis, Sampling sampling) {
  const float scale = axis.Scale(sampling);
  Filter filter(axis);
  for (int64_t i = 0; i < axis.out; ++i) {
    const float begin = static_cast<float>(i) * scale;
    const float end = static_cast<float>(i + 1) * scale;
    for (auto index = static_cast<int64_t>(begin); static_cast<float>(index) < end; ++index) {
      const auto left = static_cast<float>(index);
      const auto right = static_cast<float>(index + 1);
      const bool within_one = left < begin && right > end;
      filter.Add(index, within_one ? scale : std::min(right, end) - std::max(left, begin));
    }
    filter.EndPixel();
  }
  return filter;
}

// Keys' cubic with parameter `a`, at a distance of up to 2.
float Cubic(double a, double distance, bool outer) {
  const double x = distance;
  return static_cast<float>(outer ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a
                                  : ((a + 2) * x - (a + 3)) * x * x + 1);
}

Filter BicubicFilter(const ResizeAxis& axis, Sampling sampling) {
  // TensorFlow rounds distances to these steps.
  constexpr float kSteps = 1024;
  const bool half_pixel = sampling == Sampling::kHalfPixel;
  const double a = half_pixel ? -0.5 : -0.75;
  Filter filter(axis);
  for (int64_t i = 0; i < axis.out; ++i) {
    const float position = axis.Position(i, sampling);
    const float below = std::floor(position);
    const double past = std::rint((position - below) * kSteps) / kSteps;
    const int64_t first = static_cast<int64_t>(below) - 1;
    std::array<float, 4> weights = {Cubic(a, 1 + past, true), Cubic(a, past, false),
                                    Cubic(a, 1 - past, false), Cubic(a, 2 - past, true)};
    float factor = 1;
    if (half_pixel) {
      // Here pixels beyond an edge count for nothing, and the others make up for them.
      float total = 0;
      for (int k = 0; k < 4; ++k) {
        if (first + k < 0 || first + k >= axis.in) weights[k] = 0;
        total += weights[k];
      }
      if (total != 0) factor = 1 / total;
    }
    for (int k = 0; k < 4; ++k) filter.Add(first + k, weights[k] * factor);
    filter.EndPixel();
  }
  return filter;
}

// Takes a row to the output's width.
void FilterColumns(const Filter& columns, int64_t channels, const float* in, float* out) {
  for (int64_t x = 0; x < columns.size(); ++x) {
    const std::span<const Tap> taps = columns[x];
    for (int64_t c = 0; c < channels; ++c) {
      float sum = 0;
      for (const Tap& tap : taps) sum += in[tap.index * channels + c] * tap.weight;
      *out++ = sum;
    }
  }
}

void AddWeighted(std::span<const float> row, float weight, float* sums) {
  for (size_t i = 0; i < row.size(); ++i) sums[i] += row[i] * weight;
}

}  // namespace

void ResizeArea(const ResizeJob& job, float* out) {
  const Filter rows = AreaFilter(job.y, job.sampling);
  const Filter columns = AreaFilter(job.x, job.sampling);
  const float factor = 1 / (job.y.Scale(job.sampling) * job.x.Scale(job.sampling));
  std::vector<float> input(job.x.in * job.channels);
  std::vector<float> filtered(job.x.out * job.channels);
  for (int64_t image = 0; image < job.images; ++image) {
    int64_t filtered_row = -1;
    for (int64_t y = 0; y < rows.size(); ++y) {
      std::fill_n(out, filtered.size(), 0.0F);
      for (const Tap& tap : rows[y]) {
        if (tap.index != filtered_row) {
          filtered_row = tap.index;
          job.ReadRow(image, tap.index, input.data());
          FilterColumns(columns, job.channels, input.data(), filtered.data());
        }
        AddWeighted(filtered, tap.weight, out);
      }
      for (size_t i = 0; i < filtered.size(); ++i) *out++ *= factor;
    }
  }
}

void ResizeBicubic(const ResizeJob& job, float* out) {
  const Filter rows = BicubicFilter(job.y, job.sampling);
  const Filter columns = BicubicFilter(job.x, job.sampling);
  std::vector<float> input(job.x.in * job.channels);
  std::vector<float> blended(input.size());
  for (int64_t image = 0; image < job.images; ++image) {
    for (int64_t y = 0; y < rows.size(); ++y) {
      std::ranges::fill(blended, 0.0F);
      for (const Tap& tap : rows[y]) {
        job.ReadRow(image, tap.index, input.data());
        AddWeighted(input, tap.weight, blended.data());
      }
      FilterColumns(columns, job.channels, blended.data(), out);
      out += job.x.out * job.channels;
    }
  }
}

}  // namespace feedline
