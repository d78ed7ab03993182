// Decoding a photograph-sized image and resizing it for a network's input.
#include <benchmark/benchmark.h>

#include <vector>

#include "feedline/formats/image/codecs.h"
#include "feedline/formats/image/contrast.h"
#include "feedline/formats/image/resize.h"
#include "feedline/tests/formats/image/encoders.h"

namespace feedline {
namespace {

constexpr int kHeight = 375;
constexpr int kWidth = 500;
constexpr int kSide = 224;

Picture Photo() { return Waves(kHeight, kWidth, 3, 24); }

void BytesToFloats(const void* in, size_t count, float* out) {
  const auto* bytes = static_cast<const uint8_t*>(in);
  for (size_t i = 0; i < count; ++i) out[i] = bytes[i];
}

void Resize(benchmark::State& state, void (*resize)(const ResizeJob&, float*)) {
  const Picture photo = Photo();
  const ResizeJob job{.input = reinterpret_cast<const char*>(photo.samples.data()),
                      .to_floats = BytesToFloats,
                      .is_uint8 = true,
                      .y = {kHeight, kSide},
                      .x = {kWidth, kSide},
                      .channels = 3,
                      .sampling = Sampling::kHalfPixel};
  std::vector<float> out(kSide * kSide * 3);
  for (auto _ : state) {
    resize(job, out.data());
    benchmark::DoNotOptimize(out.data());
  }
}
BENCHMARK_CAPTURE(Resize, bilinear, ResizeBilinear);
BENCHMARK_CAPTURE(Resize, bilinear_plain, ResizeBilinearPlain);
BENCHMARK_CAPTURE(Resize, area, ResizeArea);
BENCHMARK_CAPTURE(Resize, bicubic, ResizeBicubic);

void Jpeg(benchmark::State& state) {
  const std::string file = EncodeJpeg(Photo());
  for (auto _ : state) benchmark::DoNotOptimize(DecodeJpeg(file).value());
}
BENCHMARK(Jpeg);

void Png(benchmark::State& state) {
  const std::string file = EncodePng(Photo());
  for (auto _ : state) benchmark::DoNotOptimize(DecodePng(file).value());
}
BENCHMARK(Png);

void Contrast(benchmark::State& state) {
  const Bytes samples = Waves(kSide, kSide, 3).samples;
  const std::vector<float> in(samples.begin(), samples.end());
  std::vector<float> out(in.size());
  for (auto _ : state) {
    AdjustContrast(in.data(), int64_t{kSide} * kSide, 3, 1.5F, out.data());
    benchmark::DoNotOptimize(out.data());
  }
}
BENCHMARK(Contrast);

}  // namespace
}  // namespace feedline

BENCHMARK_MAIN();
