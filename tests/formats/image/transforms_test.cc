#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "feedline/formats/image/contrast.h"
#include "feedline/formats/image/resize.h"

namespace feedline {
namespace {

using Floats = std::vector<float>;
using Resizer = void (*)(const ResizeJob&, float*);
using enum Sampling;

void Nearest(const ResizeJob& job, float* out) { ResizeNearest(job, reinterpret_cast<char*>(out)); }

Floats Apply(Resizer resize, const Floats& input, ResizeJob job) {
  job.input = reinterpret_cast<const char*>(input.data());
  job.sample_bytes = sizeof(float);
  job.to_floats = [](const void* in, size_t count, float* out) {
    std::memcpy(out, in, count * sizeof(float));
  };
  Floats output(job.images * job.y.out * job.x.out * job.channels);
  resize(job, output.data());
  return output;
}

// Resizes a row, and checks that a column gives the same.
Floats Line(Resizer resize, const Floats& input, int64_t size, Sampling sampling) {
  const ResizeAxis axis{std::ssize(input), size};
  Floats row = Apply(resize, input, {.x = axis, .sampling = sampling});
  EXPECT_EQ(Apply(resize, input, {.y = axis, .sampling = sampling}), row);
  return row;
}

Floats RandomFloats(std::mt19937& random, int64_t count) {
  Floats values(count);
  for (float& value : values) value = static_cast<float>(random() % 25600) / 100;
  return values;
}

ResizeJob RandomJob(std::mt19937& random) {
  const auto upto = [&](int most) { return static_cast<int64_t>(1 + random() % most); };
  return {.images = upto(3),
          .y = {upto(12), upto(12)},
          .x = {upto(12), upto(12)},
          .channels = upto(9),
          .sampling = static_cast<Sampling>(random() % 3)};
}

int64_t InputSize(const ResizeJob& job) { return job.images * job.y.in * job.x.in * job.channels; }

TEST(Resize, Bilinear) {
  EXPECT_EQ(Line(ResizeBilinear, {0, 8}, 4, kTopLeft), Floats({0, 4, 8, 8}));
  EXPECT_EQ(Line(ResizeBilinear, {0, 8}, 5, kAlignCorners), Floats({0, 2, 4, 6, 8}));
  EXPECT_EQ(Line(ResizeBilinear, {0, 8}, 4, kHalfPixel), Floats({0, 2, 6, 8}));
}

TEST(Resize, Nearest) {
  EXPECT_EQ(Line(Nearest, {1, 2, 3, 4}, 2, kTopLeft), Floats({1, 3}));
  EXPECT_EQ(Line(Nearest, {1, 2, 3, 4}, 3, kAlignCorners), Floats({1, 3, 4}));
  EXPECT_EQ(Line(Nearest, {1, 2, 3, 4}, 2, kHalfPixel), Floats({2, 4}));
}

TEST(Resize, Area) {
  EXPECT_EQ(Line(ResizeArea, {0, 6, 12}, 2, kTopLeft), Floats({2, 10}));
  EXPECT_EQ(Line(ResizeArea, {1, 2}, 4, kTopLeft), Floats({1, 1, 2, 2}));
  EXPECT_EQ(Line(ResizeArea, {5}, 2, kAlignCorners), Floats({5, 5}));
}

TEST(Resize, Bicubic) {
  EXPECT_EQ(Line(ResizeBicubic, {0, 32, 0}, 6, kTopLeft), Floats({0, 19, 32, 19, 0, -3}));
}

TEST(Resize, BilinearAgreesWithItsPlainTwin) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const ResizeJob job = RandomJob(random);
    const Floats input = RandomFloats(random, InputSize(job));
    ASSERT_EQ(Apply(ResizeBilinear, input, job), Apply(ResizeBilinearPlain, input, job)) << round;
  }
}

TEST(Resize, BilinearOnBytesAgreesWithItsPlainTwin) {
  std::mt19937 random(4);
  for (int round = 0; round < 500; ++round) {
    ResizeJob job = RandomJob(random);
    std::vector<uint8_t> bytes(InputSize(job));
    for (uint8_t& sample : bytes) sample = random();
    const Floats expected = Apply(ResizeBilinearPlain, Floats(bytes.begin(), bytes.end()), job);
    job.input = reinterpret_cast<const char*>(bytes.data());
    job.is_uint8 = true;
    job.to_floats = [](const void* in, size_t count, float* out) {
      std::copy_n(static_cast<const uint8_t*>(in), count, out);
    };
    Floats found(expected.size());
    ResizeBilinear(job, found.data());
    ASSERT_EQ(found, expected) << round;
  }
}

TEST(Resize, FlatChannelsStayFlat) {
  std::mt19937 random(2);
  for (int round = 0; round < 400; ++round) {
    const ResizeJob job = RandomJob(random);
    const auto value = [&](int64_t i, int64_t total) {
      const int64_t image = i / (total / job.images);
      return static_cast<float>(10 * image + i % job.channels);
    };
    Floats input(InputSize(job));
    for (size_t i = 0; i < input.size(); ++i) input[i] = value(i, input.size());
    for (const Resizer resize : {ResizeBilinear, ResizeBicubic, ResizeArea, Nearest}) {
      const Floats output = Apply(resize, input, job);
      for (size_t i = 0; i < output.size(); ++i) {
        ASSERT_NEAR(output[i], value(i, output.size()), 1e-3) << round;
      }
    }
  }
}

TEST(Contrast, AgreesWithTheFormula) {
  std::mt19937 random(3);
  for (int pixels = 1; pixels < 70; ++pixels) {
    const int channels = 1 + pixels % 5;
    const Floats input = RandomFloats(random, pixels * channels);
    Floats output(input.size());
    AdjustContrast(input.data(), pixels, channels, 1.75F, output.data());
    std::vector<double> means(channels);
    for (size_t i = 0; i < input.size(); ++i) means[i % channels] += double{input[i]} / pixels;
    for (size_t i = 0; i < input.size(); ++i) {
      const double mean = means[i % channels];
      ASSERT_NEAR(output[i], mean + 1.75 * (input[i] - mean), 1e-4);
    }
  }
}

}  // namespace
}  // namespace feedline
