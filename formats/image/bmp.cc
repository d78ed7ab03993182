#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "feedline/base/bytes.h"
#include "feedline/formats/image/codecs.h"

namespace feedline {
namespace {

// Offsets in the file.
constexpr size_t kPixelOffset = 10;
constexpr size_t kInfoSize = 14;
constexpr size_t kWidth = 18;
constexpr size_t kHeight = 22;
constexpr size_t kBitsPerPixel = 28;
constexpr size_t kCompression = 30;
constexpr size_t kColorCount = 46;
constexpr size_t kMasks = 54;
constexpr size_t kAlphaMask = 66;

constexpr uint32_t kSmallestInfoSize = 40;
constexpr uint32_t kUncompressed = 0;
constexpr uint32_t kBitFields = 3;

using Rgba = std::array<uint8_t, 4>;

struct Layout {
  int64_t width = 0;
  int64_t height = 0;
  bool top_down = false;
  int bits = 0;
  int64_t row_bytes = 0;
  const uint8_t* pixels = nullptr;
  std::array<int, 4> byte_of_channel = {2, 1, 0, 3};
  std::array<Rgba, 256> palette{};
  int64_t color_count = 0;
  bool declares_alpha = false;
};

uint32_t ReadUint32(std::string_view bytes, size_t offset) {
  return Load<uint32_t>(&bytes[offset]);
}

// Finds the channels of a 32-bit pixel. Alpha is the byte that the colours leave.
Status ReadMasks(std::string_view headers, Layout& layout) {
  if (headers.size() < kMasks + 12) return errors::InvalidArgument("its colour masks are missing");
  std::array<uint32_t, 4> unused = {0xff, 0xff00, 0xff0000, 0xff000000};
  for (int channel = 0; channel < 3; ++channel) {
    const uint32_t mask = ReadUint32(headers, kMasks + 4 * channel);
    const auto found = std::ranges::find(unused, mask);
    if (mask == 0 || found == unused.end()) {
      return errors::InvalidArgument("its colours are not one byte each");
    }
    layout.byte_of_channel[channel] = static_cast<int>(found - unused.begin());
    *found = 0;
  }
  layout.byte_of_channel[3] = static_cast<int>(std::ranges::max_element(unused) - unused.begin());
  layout.declares_alpha = kInfoSize + ReadUint32(headers, kInfoSize) >= kAlphaMask + 4 &&
                          ReadUint32(headers, kAlphaMask) != 0;
  return OkStatus();
}

void ReadPalette(std::string_view headers, Layout& layout) {
  const std::string_view stored = headers.substr(kInfoSize + ReadUint32(headers, kInfoSize));
  const int64_t most = int64_t{1} << layout.bits;
  const int64_t stated = ReadUint32(headers, kColorCount);
  layout.color_count = std::min({stated != 0 ? stated : most, most, std::ssize(stored) / 4});
  for (int64_t i = 0; i < layout.color_count; ++i) {
    const auto* bgr = reinterpret_cast<const uint8_t*>(stored.data()) + 4 * i;
    layout.palette[i] = {bgr[2], bgr[1], bgr[0], 255};
  }
  if (layout.color_count > 0) return;
  // Some writers of grey images leave the palette out.
  layout.color_count = most;
  for (int64_t i = 0; i < most; ++i) {
    const auto grey = static_cast<uint8_t>(i * 255 / (most - 1));
    layout.palette[i] = {grey, grey, grey, 255};
  }
}

Status ReadLayout(std::string_view bytes, Layout& layout) {
  if (bytes.size() < kMasks) return errors::InvalidArgument("its header is cut short");
  const uint64_t offset = ReadUint32(bytes, kPixelOffset);
  const uint64_t info_size = ReadUint32(bytes, kInfoSize);
  if (info_size < kSmallestInfoSize || kInfoSize + info_size > offset) {
    return errors::InvalidArgument("expected a header of at least ", kSmallestInfoSize,
                                   " bytes ahead of the pixels, found one of ", info_size,
                                   " and pixels at byte ", offset);
  }
  const int64_t height = static_cast<int32_t>(ReadUint32(bytes, kHeight));
  layout.width = static_cast<int32_t>(ReadUint32(bytes, kWidth));
  layout.height = std::abs(height);
  layout.top_down = height < 0;
  const int bits = layout.bits = static_cast<uint16_t>(ReadUint32(bytes, kBitsPerPixel));
  if (bits != 1 && bits != 4 && bits != 8 && bits != 24 && bits != 32) {
    return errors::InvalidArgument("expected 1, 4, 8, 24 or 32 bits a pixel, found ", bits);
  }
  const uint32_t compression = ReadUint32(bytes, kCompression);
  if (compression != kUncompressed && (compression != kBitFields || bits != 32)) {
    return errors::InvalidArgument("expected no compression, found method ", compression);
  }
  layout.row_bytes = (layout.width * bits + 31) / 32 * 4;
  if (layout.width < 1 || layout.height < 1 || offset > bytes.size() ||
      layout.row_bytes > static_cast<int64_t>(bytes.size() - offset) / layout.height) {
    return errors::InvalidArgument("it does not hold ", layout.width, " x ", layout.height,
                                   " pixels from byte ", offset);
  }
  layout.pixels = reinterpret_cast<const uint8_t*>(bytes.data()) + offset;
  if (bits <= 8) ReadPalette(bytes.substr(0, offset), layout);
  return compression == kBitFields ? ReadMasks(bytes.substr(0, offset), layout) : OkStatus();
}

int StoredChannels(const Layout& layout) {
  if (layout.bits > 8) return layout.bits / 8;
  const auto is_grey = [](const Rgba& color) {
    return color[0] == color[1] && color[1] == color[2];
  };
  return std::ranges::all_of(layout.palette, is_grey) ? 1 : 3;
}

Status LookUpRow(const Layout& layout, const uint8_t* in, int channels, uint8_t* out) {
  for (int64_t x = 0; x < layout.width; ++x) {
    const int64_t bit = x * layout.bits;
    const int color = in[bit / 8] >> (8 - layout.bits - bit % 8) & ((1 << layout.bits) - 1);
    if (color >= layout.color_count) {
      return errors::InvalidArgument("a pixel has colour ", color, " of a palette of ",
                                     layout.color_count);
    }
    for (int c = 0; c < channels; ++c) *out++ = layout.palette[color][c];
  }
  return OkStatus();
}

void ReorderRow(const Layout& layout, const uint8_t* in, int channels, uint8_t* out) {
  const auto [red, green, blue, alpha] = layout.byte_of_channel;
  const int stored = layout.bits / 8;
  for (int64_t x = layout.width; x > 0; --x, in += stored, out += channels) {
    out[0] = in[red];
    out[1] = in[green];
    out[2] = in[blue];
    if (channels == 4) out[3] = stored == 4 ? in[alpha] : 255;
  }
}

StatusOr<Image> Decode(std::string_view bytes, int channels) {
  Layout layout;
  FL_RETURN_IF_ERROR(ReadLayout(bytes, layout));
  Image image{.height = layout.height,
              .width = layout.width,
              .channels = channels != 0 ? channels : StoredChannels(layout)};
  FL_RETURN_IF_ERROR(image.Allocate());
  for (int64_t y = 0; y < image.height; ++y) {
    const uint8_t* in = layout.pixels + y * layout.row_bytes;
    uint8_t* out = image.row(layout.top_down ? y : image.height - 1 - y);
    if (layout.bits <= 8) {
      FL_RETURN_IF_ERROR(LookUpRow(layout, in, image.channels, out));
    } else {
      ReorderRow(layout, in, image.channels, out);
    }
  }
  return image;
}

Status InBmp(const Status& status, std::string_view bytes) {
  return WithContext(status, Cat("cannot decode a BMP of ", bytes.size(), " bytes"));
}

}  // namespace

StatusOr<Image> DecodeBmp(std::string_view bytes, int channels) {
  if (channels != 0 && channels != 3 && channels != 4) {
    return errors::InvalidArgument("a BMP decodes into 0, 3 or 4 channels, not ", channels);
  }
  StatusOr<Image> image = Decode(bytes, channels);
  if (image.ok()) return image;
  return InBmp(image.status(), bytes);
}

StatusOr<ImageHeader> ReadBmpHeader(std::string_view bytes) {
  Layout layout;
  if (const Status status = ReadLayout(bytes, layout); !status.ok()) return InBmp(status, bytes);
  return ImageHeader{
      .height = layout.height, .width = layout.width, .has_alpha = layout.declares_alpha};
}

}  // namespace feedline
