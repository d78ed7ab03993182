#include "feedline/formats/image/pixels.h"

#include <algorithm>

#include "feedline/formats/image/codecs.h"
#include "feedline/formats/image/colors.h"
#include "feedline/formats/image/framing.h"
#include "feedline/formats/image/resample.h"

namespace feedline {
namespace {

// The DCT shrinks a JPEG only as far as leaves the filter this much to shrink. From there on its
// result is within a level or so of the filter's alone.
constexpr double kLeftToFilter = 2;
constexpr int kMostDctRatio = 8;
// The colours of subsampled files are interpolated from neighbours so far away.
constexpr int64_t kMargin = 2;

// A file whose header has been read and accepted.
struct Source {
  std::string_view bytes;
  ImageFormat format;
  ImageHeader header;
};

StatusOr<ImageHeader> ReadHeader(ImageFormat format, std::string_view bytes) {
  switch (format) {
    case ImageFormat::kJpeg:
      return ReadJpegHeader(bytes);
    case ImageFormat::kPng:
      return ReadPngHeader(bytes);
    case ImageFormat::kGif:
      return ReadGifHeader(bytes);
    case ImageFormat::kBmp:
      return ReadBmpHeader(bytes);
    case ImageFormat::kWebp:
      break;
  }
  return ReadWebpHeader(bytes);
}

StatusOr<Source> Open(std::string_view bytes, const ImageOptions& options) {
  FL_ASSIGN_OR_RETURN(const ImageFormat format, SniffImageFormat(bytes));
  FL_ASSIGN_OR_RETURN(const ImageHeader header, ReadHeader(format, bytes));
  if (header.height * header.width > options.max_pixels) {
    return errors::InvalidArgument(
        "a ", format, " of ", bytes.size(), " bytes claims ", header.width, " x ", header.height,
        " pixels, past the limit of ", options.max_pixels, "; set max_pixels to allow more");
  }
  if (options.size && !options.resize && *options.size != ImageSize{header.height, header.width}) {
    return errors::InvalidArgument("expected an image of height ", options.size->height,
                                   " and width ", options.size->width, ", found height ",
                                   header.height, " and width ", header.width);
  }
  return Source{bytes, format, header};
}

// Decodes at least a window of an image, in the wanted channels and samples.
class WindowDecoder {
 public:
  // `whole` is the image's size after the DCT has shrunk it by `ratio`.
  WindowDecoder(const Source& source, const ImageOptions& options, ImageSize whole, int ratio)
      : source_(source), options_(options), whole_(whole), ratio_(ratio) {}

  // `into` has room for all of the result. It is used if the samples need no converting.
  StatusOr<Image> Decode(const CropWindow& needed, uint8_t* into = nullptr) {
    if (options_.channels == color_channels() && options_.sample_bytes == 1) into_ = into;
    FL_ASSIGN_OR_RETURN(Image image, DecodeStored(needed));
    return ConvertPixels(std::move(image), options_.channels, options_.sample_bytes);
  }

  // Where the result lies in the whole image.
  int64_t top() const { return crop_ ? crop_->y : 0; }
  int64_t left() const { return crop_ ? crop_->x : 0; }
  const PixelNotes& notes() const { return notes_; }

 private:
  bool keeps_alpha() const { return options_.channels % 2 == 0 && source_.header.has_alpha; }
  // The codecs' own greys are not Pillow's, so a colour image is decoded in colour.
  int color_channels() const { return options_.channels < 3 && source_.header.is_grey ? 1 : 3; }

  StatusOr<Image> DecodeStored(const CropWindow& needed) {
    const int with_alpha = keeps_alpha() ? 4 : 3;
    switch (source_.format) {
      case ImageFormat::kJpeg:
        return Jpeg(needed);
      case ImageFormat::kPng:
        return Png();
      case ImageFormat::kGif:
        return DecodeGifStill(source_.bytes);
      case ImageFormat::kBmp:
        return DecodeBmp(source_.bytes, with_alpha);
      case ImageFormat::kWebp:
        break;
    }
    if (!source_.header.is_animation) CropAround(needed);
    return DecodeWebp(source_.bytes,
                      {.channels = with_alpha, .first_frame_only = true, .crop = crop_});
  }

  void CropAround(const CropWindow& needed) {
    const auto begin = [](int64_t first) { return std::max<int64_t>(first - kMargin, 0) / 2 * 2; };
    CropWindow crop{.y = begin(needed.y), .x = begin(needed.x)};
    crop.height = std::min(needed.y + needed.height + kMargin, whole_.height) - crop.y;
    crop.width = std::min(needed.x + needed.width + kMargin, whole_.width) - crop.x;
    if (ImageSize{crop.height, crop.width} != whole_) crop_ = crop;
  }

  StatusOr<Image> Jpeg(const CropWindow& needed) {
    // A file that may be cut short is read to its end, so that no crop hides that.
    if (source_.bytes.ends_with("\xff\xd9")) CropAround(needed);
    return DecodeJpeg(source_.bytes, {.channels = color_channels(),
                                      .ratio = ratio_,
                                      .accurate_dct = !options_.like_tensorflow,
                                      .crop = crop_,
                                      .cmyk_like_pillow = !options_.like_tensorflow,
                                      .into = into_});
  }

  StatusOr<Image> Png() {
    const ImageHeader& header = source_.header;
    const bool clips =
        header.is_16_bit_grey && options_.sample_bytes == 1 && !options_.like_tensorflow;
    if (!clips) {
      return DecodePng(source_.bytes, color_channels() + (keeps_alpha() ? 1 : 0),
                       options_.sample_bytes);
    }
    FL_ASSIGN_OR_RETURN(Image image, DecodePng(source_.bytes, 1, 2));
    notes_.clipped = ClipToBytes(image);
    return image;
  }

  const Source& source_;
  const ImageOptions& options_;
  const ImageSize whole_;
  const int ratio_;
  std::optional<CropWindow> crop_;
  uint8_t* into_ = nullptr;
  PixelNotes notes_;
};

void Mirror(const Image& image) {
  const int64_t pixel_bytes = image.channels * image.sample_bytes;
  for (int64_t y = 0; y < image.height; ++y) {
    uint8_t* left = image.row(y);
    uint8_t* right = left + image.row_bytes() - pixel_bytes;
    for (; left < right; left += pixel_bytes, right -= pixel_bytes) {
      std::swap_ranges(left, left + pixel_bytes, right);
    }
  }
}

int DctRatio(const Framing& framing, ImageSize wanted) {
  const double shrinks_by = std::min(framing.y.size / static_cast<double>(wanted.height),
                                     framing.x.size / static_cast<double>(wanted.width));
  int ratio = 1;
  while (ratio < kMostDctRatio && shrinks_by >= 2 * ratio * kLeftToFilter) ratio *= 2;
  return ratio;
}

bool IsAllAsStored(const Framing& framing, ImageSize whole) {
  return !framing.mirrored && framing.y.size == static_cast<double>(whole.height) &&
         framing.x.size == static_cast<double>(whole.width);
}

StatusOr<PixelNotes> Render(const Source& source, const ImageOptions& options,
                            const Framing& framing, ImageSize wanted, uint8_t* out) {
  const int ratio = source.format == ImageFormat::kJpeg ? DctRatio(framing, wanted) : 1;
  const ImageSize whole{(source.header.height + ratio - 1) / ratio,
                        (source.header.width + ratio - 1) / ratio};
  const auto shrunk = [&](Extent extent) {
    return Extent{extent.begin / ratio, extent.size / ratio};
  };
  WindowDecoder decoder(source, options, whole, ratio);
  if (whole == wanted && IsAllAsStored(framing, whole)) {
    FL_ASSIGN_OR_RETURN(const Image image, decoder.Decode({0, 0, whole.height, whole.width}, out));
    if (image.borrowed == nullptr) std::memcpy(out, image.row(0), image.height * image.row_bytes());
    return decoder.notes();
  }
  const Taps y(whole.height, shrunk(framing.y), wanted.height);
  const Taps x(whole.width, shrunk(framing.x), wanted.width, framing.mirrored);
  FL_ASSIGN_OR_RETURN(const Image image, decoder.Decode({y.first, x.first, y.needed, x.needed}));

  const int channels = image.channels;
  const int sample_bytes = image.sample_bytes;
  const bool weighs_alpha =
      channels % 2 == 0 && source.header.has_alpha && (y.blends() || x.blends());
  if (weighs_alpha)
    MultiplyByAlpha(image.row(0), image.height * image.width, channels, sample_bytes);
  const uint8_t* const first =
      image.row(y.first - decoder.top()) + (x.first - decoder.left()) * channels * sample_bytes;
  Resample({first, image.row_bytes(), channels, sample_bytes}, y, x, out);
  if (weighs_alpha) DivideByAlpha(out, wanted.height * wanted.width, channels, sample_bytes);
  return decoder.notes();
}

}  // namespace

StatusOr<PixelNotes> DecodePixelsInto(std::string_view bytes, const ImageOptions& options,
                                      uint64_t draws, void* out) {
  FL_ASSIGN_OR_RETURN(const Source source, Open(bytes, options));
  const Framing framing =
      ChooseFraming({source.header.height, source.header.width}, options, draws);
  return Render(source, options, framing, *options.size, static_cast<uint8_t*>(out));
}

StatusOr<PixelNotes> DecodePixels(std::string_view bytes, const ImageOptions& options,
                                  uint64_t draws, Image& out) {
  FL_ASSIGN_OR_RETURN(const Source source, Open(bytes, options));
  const ImageSize whole{source.header.height, source.header.width};
  WindowDecoder decoder(source, options, whole, 1);
  FL_ASSIGN_OR_RETURN(out, decoder.Decode({0, 0, whole.height, whole.width}));
  if (ChooseFraming(whole, options, draws).mirrored) Mirror(out);
  return decoder.notes();
}

}  // namespace feedline
