// jpeglib.h needs FILE and size_t declared ahead of it.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <vector>

#include "feedline/base/limits.h"
#include "feedline/formats/image/codecs.h"
#include "feedline/formats/image/colors.h"

namespace feedline {
namespace {

// Each scan is a pass over the whole image, and takes only a few bytes. Encoders write about ten.
constexpr int kMaxScans = 500;

// The warnings after which libjpeg makes pixels up. Others, such as for stray bytes between
// segments, are common in files that decode well.
bool MeansLostPixels(int code) {
  switch (code) {
#ifdef D_ARITH_CODING_SUPPORTED
    case JWRN_ARITH_BAD_CODE:
#endif
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC:
      return true;
    default:
      return false;
  }
}

// Adobe's files store the light that each ink leaves, and others the ink itself.
void CmykToRgb(const uint8_t* cmyk, int64_t pixels, bool adobe, uint8_t* rgb) {
  const int invert = adobe ? 0 : 255;
  for (int64_t x = 0; x < pixels; ++x, cmyk += 4, rgb += 3) {
    for (int c = 0; c < 3; ++c) rgb[c] = (cmyk[c] ^ invert) * (cmyk[3] ^ invert) / 255;
  }
}

void CmykToRgbLikePillow(const uint8_t* cmyk, int64_t pixels, uint8_t* rgb) {
  for (int64_t x = 0; x < pixels; ++x, cmyk += 4, rgb += 3) {
    for (int c = 0; c < 3; ++c) rgb[c] = MultiplyBytes(cmyk[c], cmyk[3]);
  }
}

// Reads one file. libjpeg reports errors by longjmp, so each call of it is inside Try.
class JpegReader {
 public:
  JpegReader(std::string_view bytes, const JpegOptions& options)
      : bytes_(bytes), options_(options) {
    info_.client_data = this;
    info_.err = jpeg_std_error(&errors_);
    errors_.error_exit = OnError;
    errors_.emit_message = OnMessage;
    progress_.progress_monitor = OnProgress;
    source_.next_input_byte = reinterpret_cast<const JOCTET*>(bytes.data());
    source_.bytes_in_buffer = bytes.size();
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.fill_input_buffer = OnEndOfData;
    source_.skip_input_data = OnSkip;
    source_.resync_to_restart = jpeg_resync_to_restart;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info_); }

  StatusOr<Image> ReadShape() {
    FL_RETURN_IF_ERROR(Try([&] {
      jpeg_create_decompress(&info_);
      info_.src = &source_;
      info_.progress = &progress_;
      jpeg_read_header(&info_, TRUE);
    }));
    return Image{
        .height = info_.image_height, .width = info_.image_width, .channels = info_.num_components};
  }

  StatusOr<Image> Decode() {
    FL_RETURN_IF_ERROR(ReadShape().status());
    FL_RETURN_IF_ERROR(Configure());
    FL_RETURN_IF_ERROR(CheckSize());
    image_.borrowed = options_.into;
    if (options_.into == nullptr) FL_RETURN_IF_ERROR(image_.Allocate());
    FL_RETURN_IF_ERROR(Try([&] { jpeg_start_decompress(&info_); }));
    const Status status = Try([&] { options_.crop || is_cmyk() ? ConvertRows() : ReadRows(); });
    if (status.ok()) return image_;
    const float fraction = static_cast<float>(rows_read_) / static_cast<float>(image_.height);
    if (!pixels_lost_) return status;
    if (fraction < std::min(options_.acceptable_fraction, 1.0F)) {
      return errors::InvalidArgument(status.message(), ", at row ", rows_read_, " of ",
                                     image_.height, options_.advice);
    }
    std::fill(image_.row(rows_read_), image_.row(image_.height), 0);
    return image_;
  }

 private:
  // No object with a destructor may be alive in `step` while it calls libjpeg.
  template <typename Step>
  Status Try(const Step& step) {
    if (setjmp(escape_) != 0) {
      return errors::InvalidArgument("cannot decode a JPEG of ", bytes_.size(),
                                     " bytes: ", Printable(message_));
    }
    step();
    return OkStatus();
  }

  [[noreturn]] void Escape(const char* message) {
    std::snprintf(message_, sizeof(message_), "%s", message);
    std::longjmp(escape_, 1);
  }

  static JpegReader& Of(const auto* info) { return *static_cast<JpegReader*>(info->client_data); }

  [[noreturn]] static void OnError(j_common_ptr info) {
    char message[JMSG_LENGTH_MAX];
    info->err->format_message(info, message);
    Of(info).Escape(message);
  }

  static void OnMessage(j_common_ptr info, int /*level*/) {
    if (Of(info).options_.recover || !MeansLostPixels(info->err->msg_code)) return;
    Of(info).pixels_lost_ = true;
    OnError(info);
  }

  static void OnProgress(j_common_ptr info) {
    if (Of(info).info_.input_scan_number > kMaxScans) Of(info).Escape("it has too many scans");
  }

  static boolean OnEndOfData(j_decompress_ptr info) {
    static constexpr JOCTET kEndMarker[] = {0xff, JPEG_EOI};
    JpegReader& reader = Of(info);
    if (!reader.options_.recover) {
      reader.pixels_lost_ = true;
      reader.Escape("it is cut short");
    }
    info->src->next_input_byte = kEndMarker;
    info->src->bytes_in_buffer = sizeof(kEndMarker);
    return TRUE;
  }

  static void OnSkip(j_decompress_ptr info, long count) {
    const size_t skipped = std::min<size_t>(std::max(count, 0L), info->src->bytes_in_buffer);
    info->src->next_input_byte += skipped;
    info->src->bytes_in_buffer -= skipped;
  }

  bool is_cmyk() const {
    return info_.jpeg_color_space == JCS_CMYK || info_.jpeg_color_space == JCS_YCCK;
  }

  Status Configure() {
    image_.channels =
        options_.channels != 0 ? options_.channels : std::min(info_.num_components, 3);
    if (image_.channels != 3 && (image_.channels != 1 || is_cmyk())) {
      return errors::InvalidArgument("cannot decode a JPEG with ", info_.num_components,
                                     " channels into ", image_.channels);
    }
    info_.out_color_space = is_cmyk() ? JCS_CMYK : image_.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    info_.do_fancy_upsampling = options_.fancy_upscaling ? TRUE : FALSE;
    info_.dct_method = options_.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
    info_.scale_num = 1;
    info_.scale_denom = options_.ratio;
    FL_RETURN_IF_ERROR(Try([&] { jpeg_calc_output_dimensions(&info_); }));
    const int64_t height = info_.output_height;
    const int64_t width = info_.output_width;
    window_ = options_.crop.value_or(CropWindow{0, 0, height, width});
    if (window_.y < 0 || window_.height < 1 || window_.height > height - window_.y ||
        window_.x < 0 || window_.width < 1 || window_.width > width - window_.x) {
      return errors::InvalidArgument("expected a crop window within height ", height, " and width ",
                                     width, ", found y ", window_.y, ", x ", window_.x, ", height ",
                                     window_.height, " and width ", window_.width);
    }
    image_.height = window_.height;
    image_.width = window_.width;
    return OkStatus();
  }

  // Refuses a header that would have libjpeg itself allocate without reason.
  Status CheckSize() {
    uint64_t blocks = 0;
    for (int i = 0; i < info_.num_components; ++i) {
      blocks += uint64_t{info_.comp_info[i].width_in_blocks} * info_.comp_info[i].height_in_blocks;
    }
    // Huffman coding spends at least a bit on each block.
    const bool must_be_whole = !options_.recover && options_.acceptable_fraction >= 1;
    if (must_be_whole && !info_.arith_code && blocks > 8 * bytes_.size()) {
      return errors::InvalidArgument("a JPEG of ", bytes_.size(), " bytes is too short for its ",
                                     info_.image_width, " x ", info_.image_height, " pixels");
    }
    if (!jpeg_has_multiple_scans(&info_)) return OkStatus();
    return CheckLimit(Limit::kTensorBytes, blocks * sizeof(JBLOCK), "a progressive JPEG");
  }

  // Straight into the image.
  void ReadRows() {
    constexpr int kRowsAtOnce = 16;
    JSAMPROW rows[kRowsAtOnce];
    while (rows_read_ < image_.height) {
      const int64_t count = std::min<int64_t>(kRowsAtOnce, image_.height - rows_read_);
      for (int i = 0; i < count; ++i) rows[i] = image_.row(rows_read_ + i);
      rows_read_ += jpeg_read_scanlines(&info_, rows, count);
    }
  }

  // Through a row of libjpeg's own width and colours.
  void ConvertRows() {
    JDIMENSION left = window_.x;
    if (options_.crop) {
      // This moves `left` back to the edge of a block.
      JDIMENSION width = window_.width;
      jpeg_crop_scanline(&info_, &left, &width);
      jpeg_skip_scanlines(&info_, window_.y);
    }
    // libjpeg-turbo writes an aligned row past the caches, and this one is read again at once.
    scratch_.resize(size_t{info_.output_width} * info_.output_components + 1);
    JSAMPROW row = scratch_.data() + 1;
    const uint8_t* wanted = row + (window_.x - left) * info_.output_components;
    for (; rows_read_ < image_.height; ++rows_read_) {
      if (jpeg_read_scanlines(&info_, &row, 1) != 1) Escape("it has too few rows");
      if (is_cmyk() && options_.cmyk_like_pillow) {
        CmykToRgbLikePillow(wanted, image_.width, image_.row(rows_read_));
      } else if (is_cmyk()) {
        CmykToRgb(wanted, image_.width, info_.saw_Adobe_marker, image_.row(rows_read_));
      } else {
        std::memcpy(image_.row(rows_read_), wanted, image_.row_bytes());
      }
    }
  }

  const std::string_view bytes_;
  const JpegOptions options_;
  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_source_mgr source_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_;
  char message_[JMSG_LENGTH_MAX] = "";
  bool pixels_lost_ = false;  // Whether the error lies in the pixel data.
  CropWindow window_;
  Image image_;
  int64_t rows_read_ = 0;
  std::vector<uint8_t> scratch_;
};

}  // namespace

StatusOr<Image> DecodeJpeg(std::string_view bytes, const JpegOptions& options) {
  return JpegReader(bytes, options).Decode();
}

StatusOr<Image> ReadJpegShape(std::string_view bytes) { return JpegReader(bytes, {}).ReadShape(); }

StatusOr<ImageHeader> ReadJpegHeader(std::string_view bytes) {
  FL_ASSIGN_OR_RETURN(const Image shape, ReadJpegShape(bytes));
  return ImageHeader{.height = shape.height, .width = shape.width, .is_grey = shape.channels == 1};
}

}  // namespace feedline
