#include "feedline/io/stream/encoding.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace feedline {
namespace {

using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)

class IconvSource : public ByteSource {
 public:
  IconvSource(ByteStream bytes, std::string encoding, iconv_t converter)
      : bytes_(std::move(bytes)), encoding_(std::move(encoding)), converter_(converter) {}
  ~IconvSource() override { iconv_close(converter_); }

  StatusOr<size_t> Read(std::span<char> out) override {
    if (ready_.empty()) FL_RETURN_IF_ERROR(Convert());
    const size_t count = ready_.copy(out.data(), out.size());
    ready_.remove_prefix(count);
    return count;
  }

 private:
  // Leaves nothing ready only at the end.
  Status Convert() {
    constexpr size_t kLongestCharacter = 16;
    while (ready_.empty()) {
      bytes_.Pull(kLongestCharacter);
      const std::string_view window = bytes_.window();
      if (window.empty()) return bytes_.status();
      char* from = const_cast<char*>(window.data());
      size_t from_left = window.size();
      char* to = converted_.data();
      size_t to_left = converted_.size();
      iconv(converter_, &from, &from_left, &to, &to_left);
      if (from_left == window.size()) {
        FL_RETURN_IF_ERROR(bytes_.status());
        return errors::InvalidArgument("expected ", Printable(encoding_), " text, found ",
                                       Quote(window.substr(0, 4)), " at byte ", bytes_.offset());
      }
      bytes_.Consume(window.size() - from_left);
      ready_ = {converted_.data(), to};
    }
    return OkStatus();
  }

  ByteStream bytes_;
  const std::string encoding_;
  const iconv_t converter_;
  std::array<char, 64 << 10> converted_;
  std::string_view ready_;
};

}  // namespace

std::optional<std::string> EncodingFromMark(std::string_view bytes) {
  if (bytes.starts_with(kUtf8Mark)) return "UTF-8";
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  return std::nullopt;
}

StatusOr<std::unique_ptr<ByteSource>> Utf8Source(ByteStream bytes, const std::string& encoding) {
  const iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return errors::InvalidArgument("there is no encoding ", Quote(encoding),
                                   "; `iconv -l` lists the names");
  }
  return std::make_unique<IconvSource>(std::move(bytes), encoding, converter);
}

StatusOr<std::string> DecodeText(std::string_view bytes) {
  std::string text(bytes);
  if (const std::optional<std::string> encoding = EncodingFromMark(bytes)) {
    FL_ASSIGN_OR_RETURN(auto source, Utf8Source(ByteStream(MemorySource(bytes)), *encoding));
    ByteStream decoded(std::move(source));
    while (decoded.PullMore()) continue;
    FL_RETURN_IF_ERROR(decoded.status());
    text = decoded.window().substr(kUtf8Mark.size());
  }
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

}  // namespace feedline
