// Text in other encodings as UTF-8, through iconv.
#ifndef FEEDLINE_IO_STREAM_ENCODING_H_
#define FEEDLINE_IO_STREAM_ENCODING_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "feedline/io/stream/byte_stream.h"

namespace feedline {

// iconv's name for the encoding that a byte-order mark at the start of `bytes` announces.
std::optional<std::string> EncodingFromMark(std::string_view bytes);

// `bytes` as UTF-8. `encoding` is a name that iconv knows. Bytes that are not valid in it end the
// source with INVALID_ARGUMENT.
StatusOr<std::unique_ptr<ByteSource>> Utf8Source(ByteStream bytes, const std::string& encoding);

// A whole text without its byte-order mark, converted to UTF-8 if it had one. A CR that ends a line
// by itself becomes LF.
StatusOr<std::string> DecodeText(std::string_view bytes);

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

}  // namespace feedline

#endif  // FEEDLINE_IO_STREAM_ENCODING_H_
