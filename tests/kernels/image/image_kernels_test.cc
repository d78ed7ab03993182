#include "feedline/kernels/image/image_kernels.h"

#include "feedline/tests/formats/image/encoders.h"
#include "feedline/tests/support/op_tester.h"

namespace feedline {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

OpTester Op(const std::string& op, const AttrList& attrs = {}) {
  static const KernelRegistry kernels = [] {
    KernelRegistry registry;
    RegisterImageKernels(registry);
    return registry;
  }();
  return {kernels, op, attrs};
}

StatusOr<Tensor> Call(const std::string& op, const TensorList& inputs, const AttrList& attrs = {}) {
  FL_ASSIGN_OR_RETURN(const TensorList outputs, Op(op, attrs).Run(inputs));
  return outputs[0];
}

Tensor Jpeg() { return Tensor::String(EncodeJpeg(Waves(2, 5, 3))); }
Tensor Png() { return Tensor::String(EncodePng(Waves(2, 5, 3))); }
Tensor Bmp() { return Tensor::String(EncodeBmp(Waves(2, 5, 3))); }
Tensor Gif(int frames) {
  return Tensor::String(EncodeGif(std::vector<GifFrame>(frames, {Noise(2, 5, 1, 1, 2)}), Bytes(6)));
}
Tensor Size(int32_t height, int32_t width) { return Tensor::Vector({height, width}); }
Tensor Images(int seed) { return Tensor::Of<uint8_t>({2, 3, 5, 3}, Noise(6, 5, 3, seed).samples); }

TEST(Decode, GoesByTheContent) {
  for (const Tensor& file : {Jpeg(), Png(), Gif(1)}) {
    EXPECT_EQ(Must(Call("DecodeJpeg", {file})).shape(), Shape({2, 5, 3}));
    EXPECT_EQ(Must(Call("DecodePng", {file})).shape(), Shape({2, 5, 3}));
    EXPECT_EQ(Must(Call("DecodeGif", {file})).shape(), Shape({1, 2, 5, 3}));
    EXPECT_TRUE(Fails(Call("DecodeBmp", {file}), kInvalid, {"DecodeImage"}));
  }
  EXPECT_EQ(Must(Call("DecodeBmp", {Bmp()})), Must(Call("DecodeImage", {Png()})));
  EXPECT_TRUE(Fails(Call("DecodeJpeg", {Bmp()}), kInvalid, {"BMP"}));
}

TEST(Decode, Animations) {
  EXPECT_EQ(Must(Call("DecodeImage", {Gif(4)})).shape(), Shape({4, 2, 5, 3}));
  EXPECT_EQ(Must(Call("DecodeImage", {Gif(4)}, {{"expand_animations", false}})).shape(),
            Shape({2, 5, 3}));
  EXPECT_TRUE(Fails(Call("DecodePng", {Gif(4)}), kInvalid, {"4 frames"}));
}

TEST(Decode, WiderTypes) {
  const Picture grey = {1, 2, 1, {0, 255}};
  const Tensor png = Tensor::String(EncodePng(grey));
  const Tensor bmp = Tensor::String(EncodeBmp(grey));
  EXPECT_EQ(Must(Call("DecodeImage", {png}, {{"dtype", DT_UINT16}})),
            Tensor::Of<uint16_t>({1, 2, 1}, {0, 65535}));
  EXPECT_EQ(Must(Call("DecodeImage", {bmp}, {{"dtype", DT_UINT16}})),
            Tensor::Of<uint16_t>({1, 2, 1}, {0, 65280}));
  for (const Tensor& file : {png, bmp}) {
    EXPECT_EQ(Must(Call("DecodeImage", {file}, {{"dtype", DT_FLOAT}})),
              Tensor::Of<float>({1, 2, 1}, {0, 1}));
  }
}

TEST(Decode, CropAndShape) {
  EXPECT_EQ(Must(Call("DecodeAndCropJpeg", {Jpeg(), Tensor::Vector({1, 2, 1, 3})})).shape(),
            Shape({1, 3, 3}));
  EXPECT_TRUE(Fails(Call("DecodeAndCropJpeg", {Jpeg(), Size(1, 1)}), kInvalid, {"crop window"}));
  EXPECT_EQ(Must(Call("ExtractJpegShape", {Jpeg()})), Tensor::Vector({2, 5, 3}));
  EXPECT_EQ(Must(Call("ExtractJpegShape", {Jpeg()}, {{"output_type", DT_INT64}})),
            Tensor::Vector<int64_t>({2, 5, 3}));
  EXPECT_TRUE(Fails(Call("ExtractJpegShape", {Png()}), kInvalid, {"JPEG"}));
}

TEST(Decode, RefusesBadAttrsAndInputs) {
  EXPECT_TRUE(Fails(Call("DecodePng", {Png()}, {{"channels", 2}}), kInvalid, {"found 2"}));
  EXPECT_TRUE(Fails(Call("DecodeJpeg", {Jpeg()}, {{"ratio", 3}}), kInvalid, {"found 3"}));
  EXPECT_TRUE(Fails(Call("DecodeJpeg", {Jpeg()}, {{"dct_method", "x"}}), kInvalid, {"'x'"}));
  EXPECT_TRUE(Fails(Call("DecodeImage", {Gif(1)}, {{"channels", 4}}), kInvalid, {"GIF"}));
  EXPECT_TRUE(Fails(Call("DecodeJpeg", {Jpeg().Reshaped({1})}), kInvalid, {"[1]"}));
}

TEST(Resize, TypesAndSampling) {
  const Tensor line = Tensor::Of<int16_t>({1, 1, 2, 1}, {-8, 0});
  EXPECT_EQ(Must(Call("ResizeBilinear", {line, Size(1, 4)}, {{"half_pixel_centers", true}})),
            Tensor::Of<float>({1, 1, 4, 1}, {-8, -6, -2, 0}));
  EXPECT_EQ(Must(Call("ResizeBilinear", {line, Size(1, 3)}, {{"align_corners", true}})),
            Tensor::Of<float>({1, 1, 3, 1}, {-8, -4, 0}));
  EXPECT_EQ(Must(Call("ResizeNearestNeighbor", {line, Size(1, 3)})),
            Tensor::Of<int16_t>({1, 1, 3, 1}, {-8, -8, 0}));
  EXPECT_TRUE(Fails(Call("ResizeBilinear", {line, Size(1, 4)},
                         {{"half_pixel_centers", true}, {"align_corners", true}}),
                    kInvalid, {"both"}));
}

TEST(Resize, BatchesAndBadShapes) {
  for (const char* op :
       {"ResizeArea", "ResizeBicubic", "ResizeBilinear", "ResizeNearestNeighbor"}) {
    EXPECT_TRUE(Op(op).BatchAgrees({{Images(1), Size(4, 2)}, {Images(2), Size(4, 2)}}, {1}));
    EXPECT_EQ(Must(Call(op, {Images(1).Rows(0, 0), Size(4, 2)})).shape(), Shape({0, 4, 2, 3}));
    EXPECT_TRUE(Fails(Call(op, {Images(1).Row(0), Size(4, 2)}), kInvalid, {"[3,5,3]"}));
    EXPECT_TRUE(Fails(Call(op, {Images(1), Size(0, 2)}), kInvalid, {"[0,2]"}));
    EXPECT_TRUE(Fails(Call(op, {Images(1), Tensor::Scalar(1)}), kInvalid, {"size"}));
    EXPECT_TRUE(
        Fails(Call(op, {Images(1), Size(1 << 23, 1 << 23)}), StatusCode::kResourceExhausted));
  }
}

TEST(Contrast, ScalesAboutTheMean) {
  const Tensor two = Tensor::Scalar(2.0F);
  EXPECT_EQ(Must(Call("AdjustContrastv2", {Tensor::Of<float>({1, 2, 2}, {1, 10, 3, 30}), two})),
            Tensor::Of<float>({1, 2, 2}, {0, 0, 4, 40}));
  EXPECT_EQ(Must(Call("AdjustContrastv2", {Tensor::Of({1, 2, 1}, {Half(1), Half(3)}), two})),
            Tensor::Of({1, 2, 1}, {Half(0), Half(4)}));
  EXPECT_EQ(Must(Call("AdjustContrast", {Tensor::Of<uint8_t>({1, 3, 1}, {1, 3, 5}), two,
                                         Tensor::Scalar(0.0F), Tensor::Scalar(6.0F)})),
            Tensor::Of<float>({1, 3, 1}, {0, 3, 6}));
  EXPECT_TRUE(Fails(Call("AdjustContrastv2", {Tensor::Of<float>({1, 1}, {1}), two}), kInvalid));
}

TEST(Contrast, BatchedFormAgrees) {
  const auto row = [](int seed, float factor) {
    return TensorList{Must(Call("ResizeArea", {Images(seed), Size(3, 5)})), Tensor::Scalar(factor)};
  };
  EXPECT_TRUE(Op("AdjustContrastv2").BatchAgrees({row(1, 0.5F), row(2, 3), row(3, 1.1F)}));
  EXPECT_TRUE(Op("AdjustContrastv2").BatchAgrees({row(1, 3), row(2, 3)}, {1}));
}

}  // namespace
}  // namespace feedline
