// Reading gzip (RFC 1952) and zlib (RFC 1950) streams.
#ifndef FEEDLINE_IO_STREAM_INFLATER_H_
#define FEEDLINE_IO_STREAM_INFLATER_H_

#include <memory>
#include <string_view>

#include "feedline/io/stream/byte_stream.h"
#include "feedline/io/stream/compression.h"
#include "feedline/io/stream/deflate_decoder.h"
#include "feedline/io/stream/stream_notes.h"

namespace feedline {

// What `compressed` inflates to. `format` is kGzip, kZlib or kSnappy. There may be any number of
// members, none included, and zeros after each. Cut or damaged input ends in DATA_LOSS, after all
// the bytes that can be had. `notes`, unless null, gets restart points, and must outlive it.
std::unique_ptr<ByteSource> Inflater(ByteStream compressed, Compression format,
                                     InflateEngine engine = InflateEngine::kFastest,
                                     StreamNotes* notes = nullptr);

// The same from `point` on, for gzip or zlib. `compressed` must have a size. The checksum of a
// member covers all of it, so none is checked.
std::unique_ptr<ByteSource> InflaterAt(RestartPoint point, ByteStream compressed,
                                       Compression format,
                                       InflateEngine engine = InflateEngine::kFastest);

// Whether `bytes` starts with the fixed part of a header of that format.
bool HasGzipMagic(std::string_view bytes);
bool HasZlibMagic(std::string_view bytes);

}  // namespace feedline

#endif  // FEEDLINE_IO_STREAM_INFLATER_H_
