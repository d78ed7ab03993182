// Cropping, resizing and flipping, against plain models. The Python tests compare with Pillow.
#include "feedline/formats/image/pixels.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "feedline/formats/image/codecs.h"
#include "feedline/formats/image/resample.h"
#include "feedline/tests/formats/image/encoders.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

int Between(std::mt19937& random, int low, int high) {
  return low + static_cast<int>(random() % (high - low + 1));
}

Bytes SamplesOf(const Image& image) { return {image.row(0), image.row(0, image.frames)}; }

StatusOr<Bytes> Row(std::string_view file, const ImageOptions& options, uint64_t draws = 0) {
  Bytes out(options.size->height * options.size->width * options.channels);
  FL_RETURN_IF_ERROR(DecodePixelsInto(file, options, draws, out.data()).status());
  return out;
}

Bytes Resampled(const Picture& picture, const Framing& framing, ImageSize size,
                decltype(&Resample) resample) {
  const Taps y(picture.height, framing.y, size.height);
  const Taps x(picture.width, framing.x, size.width, framing.mirrored);
  const int64_t row_bytes = int64_t{picture.width} * picture.channels;
  Bytes out(size.height * size.width * picture.channels);
  resample({picture.samples.data() + y.first * row_bytes + x.first * picture.channels, row_bytes,
            picture.channels},
           y, x, out.data());
  return out;
}

Picture Whole(std::string_view file) {
  Image image;
  Must(DecodePixels(file, {}, 0, image));
  return {static_cast<int>(image.height), static_cast<int>(image.width), 3, SamplesOf(image)};
}

// The share that each input has in one output, in real numbers.
std::vector<double> Triangle(int inputs, Extent extent, int64_t outputs, int64_t output) {
  const double scale = extent.size / static_cast<double>(outputs);
  const double center = extent.begin + (static_cast<double>(output) + 0.5) * scale;
  std::vector<double> shares(inputs);
  for (int i = 0; i < inputs; ++i) {
    shares[i] = std::max(1 - std::abs(i + 0.5 - center) / std::max(scale, 1.0), 0.0);
  }
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

TEST(Resample, VectorCodeAgreesWithPlainCodeAndThatWithRealNumbers) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const Picture picture =
        Noise(Between(random, 1, 50), Between(random, 1, 90), Between(random, 1, 4), round);
    const ImageSize size{Between(random, 1, 30), Between(random, 1, 40)};
    const Framing framing = ChooseFraming(
        {picture.height, picture.width},
        {.size = size, .crop = static_cast<ImageCrop>(round % 4), .flip = true}, round);
    const Bytes plain = Resampled(picture, framing, size, ResamplePlain);
    ASSERT_EQ(Resampled(picture, framing, size, Resample), plain) << round;

    const int64_t y = random() % size.height;
    const int64_t x = random() % size.width;
    const std::vector<double> down = Triangle(picture.height, framing.y, size.height, y);
    const std::vector<double> across =
        Triangle(picture.width, framing.x, size.width, framing.mirrored ? size.width - 1 - x : x);
    double expected = 0;
    for (int i = 0; i < picture.height * picture.width; ++i) {
      expected += down[i / picture.width] * across[i % picture.width] *
                  picture.samples[size_t{1} * i * picture.channels];
    }
    ASSERT_NEAR(plain[(y * size.width + x) * picture.channels], expected, 1.05) << round;
  }
}

TEST(Resample, AFlatImageStaysFlatHoweverFarItShrinks) {
  const Picture white{2, 40'000, 1, Bytes(80'000, 255)};
  EXPECT_EQ(Resampled(white, {{0, 2}, {0, 40'000}}, {1, 3}, Resample), Bytes(3, 255));
}

TEST(Pixels, DecodingOnlyTheCropChangesNoPixel) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    const Picture picture = Waves(Between(random, 1, 90), Between(random, 1, 90), 3, 60);
    const int kind = round % 5;
    const std::string file = kind < 2    ? EncodeJpeg(picture, kind == 1)
                             : kind == 2 ? EncodeWebp(picture, /*lossless=*/round % 2 == 0)
                             : kind == 3 ? EncodeJpeg(Waves(picture.height, picture.width, 4, 60))
                                         : EncodePng(picture);
    // Too large for the DCT to scale.
    const ImageOptions options{.size = ImageSize{Between(random, 23, 40), Between(random, 23, 40)},
                               .crop = static_cast<ImageCrop>(Between(random, 0, 3)),
                               .flip = true};
    const Framing framing = ChooseFraming({picture.height, picture.width}, options, round);
    ASSERT_EQ(Must(Row(file, options, round)),
              Resampled(Whole(file), framing, *options.size, ResamplePlain))
        << round;
  }
}

TEST(Pixels, ScalingInTheDctIsCloseToTheFilterAlone) {
  const std::string file = EncodeJpeg(Waves(403, 517, 3, 40));
  const Picture whole = Whole(file);
  for (const int side : {90, 45, 20, 3}) {
    const ImageOptions options{.size = ImageSize{side, side}, .crop = ImageCrop::kCenter};
    const Bytes expected =
        Resampled(whole, ChooseFraming({403, 517}, options, 0), *options.size, Resample);
    const Bytes found = Must(Row(file, options));
    double error = 0;
    for (size_t i = 0; i < found.size(); ++i) error += std::abs(found[i] - expected[i]);
    EXPECT_LT(error / static_cast<double>(found.size()), 1.5) << side;
  }
}

TEST(Pixels, NoCropHidesThatAFileIsCutShort) {
  const Picture picture = Waves(64, 64, 3, 60);
  for (const std::string& file : {EncodeJpeg(picture), EncodeWebp(picture, false),
                                  EncodeWebp(picture), EncodePng(picture), EncodeBmp(picture)}) {
    for (uint64_t draws = 0; draws < 20; ++draws) {
      EXPECT_TRUE(Fails(Row(file.substr(0, file.size() * 9 / 10),
                            {.size = ImageSize{4, 4}, .crop = ImageCrop::kRandom}, draws),
                        StatusCode::kInvalidArgument));
    }
  }
}

TEST(Pixels, LimitsAndSizesAreCheckedFromTheHeader) {
  const Picture picture = Waves(10, 20, 3);
  for (const std::string& file :
       {EncodeJpeg(picture), EncodePng(picture), EncodeBmp(picture), EncodeWebp(picture),
        EncodeGif({{Noise(10, 20, 1, 1, 2)}}, Bytes(6))}) {
    EXPECT_OK(Row(file, {.size = ImageSize{10, 20}, .max_pixels = 200, .resize = false}));
    EXPECT_TRUE(Fails(Row(file, {.size = ImageSize{4, 4}, .max_pixels = 199}),
                      StatusCode::kInvalidArgument, {"20 x 10", "max_pixels"}));
    EXPECT_TRUE(Fails(Row(file, {.size = ImageSize{20, 10}, .resize = false}),
                      StatusCode::kInvalidArgument, {"height 10"}));
  }
}

TEST(Framing, RandomWindowsLieWithinTheImageAndCoverTheirRange) {
  const ImageOptions options{
      .size = ImageSize{8, 8}, .crop = ImageCrop::kRandomResized, .flip = true};
  std::vector<double> areas;
  int mirrored = 0;
  for (uint64_t key = 0; key < 2000; ++key) {
    const auto [y, x, is_mirrored] = ChooseFraming({500, 500}, options, key);
    ASSERT_TRUE(y.begin >= 0 && y.begin + y.size <= 500 && x.begin >= 0 && x.begin + x.size <= 500);
    ASSERT_NEAR(std::log(x.size / y.size), 0, std::log(4.0 / 3) + 0.01);
    areas.push_back(x.size * y.size / (500 * 500));
    mirrored += is_mirrored ? 1 : 0;
  }
  EXPECT_NEAR(std::ranges::min(areas), 0.08, 0.01);
  EXPECT_NEAR(std::ranges::max(areas), 1, 0.05);
  EXPECT_NEAR(mirrored, 1000, 100);
}

TEST(Webp, LosslessFilesAndAnimationsComeBackExactly) {
  const std::vector<Picture> frames = {Noise(5, 7, 3, 1), Noise(5, 7, 3, 2)};
  EXPECT_EQ(SamplesOf(Must(DecodeWebp(EncodeWebp(frames[0])))), frames[0].samples);
  const std::string animation = EncodeWebpAnimation(frames);
  Bytes both = frames[0].samples;
  both.insert(both.end(), frames[1].samples.begin(), frames[1].samples.end());
  EXPECT_EQ(SamplesOf(Must(DecodeWebp(animation, {.channels = 3}))), both);
  EXPECT_EQ(Whole(animation).samples, frames[0].samples);
  for (size_t size = 0; size < animation.size(); ++size) {
    EXPECT_TRUE(
        Fails(DecodeWebp(animation.substr(0, size)), StatusCode::kInvalidArgument, {"WebP"}))
        << size;
  }
}

}  // namespace
}  // namespace feedline
