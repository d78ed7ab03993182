// The two decoders of bare deflate data (RFC 1951): ISA-L's, which is fast, and zlib's.
#ifndef FEEDLINE_IO_STREAM_DEFLATE_DECODER_H_
#define FEEDLINE_IO_STREAM_DEFLATE_DECODER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace feedline {

// kFastest is ISA-L, or zlib in a build that has no ISA-L.
enum class InflateEngine { kFastest, kZlib };

class DeflateDecoder {
 public:
  // How far a decoder may read past the end of its stream.
  static constexpr size_t kMaxOverread = 8;
  // The most input and output for one call.
  static constexpr size_t kMaxBytes = size_t{1} << 30;

  struct Progress {
    size_t consumed = 0;
    size_t produced = 0;
    bool finished = false;
    // At the end of a block that is not the last, as StopAfterBlock asked.
    bool stopped = false;
    // Once finished or stopped: how many of the last bytes consumed, in any call, lie after that.
    size_t overread = 0;
    const char* fault = nullptr;
  };

  static std::unique_ptr<DeflateDecoder> Create(InflateEngine engine);
  virtual ~DeflateDecoder() = default;

  // Gets ready for a new stream.
  virtual void Reset() = 0;
  // Gets ready for a block in the middle of a stream. `window` is the output before it, and its
  // first `bit_count` bits, at most 7, are the low ones of `bits`.
  virtual void Resume(std::string_view window, int bit_count, uint32_t bits) = 0;
  virtual Progress Decode(std::string_view in, std::span<char> out) = 0;

  // Whether it gives every byte that comes before a fault or a cut.
  virtual bool gives_all() const = 0;

  // Has Decode stop at the end of the present block, unless that is the last. Says whether it
  // is going to. If not, it has to be asked again.
  virtual bool StopAfterBlock() = 0;
  // Goes on after such a stop, and returns how many bits of the next block it had taken already.
  virtual int GoOn(std::string_view window) = 0;

  // The checksums of gzip and zlib, from the same library.
  virtual uint32_t Crc32(uint32_t crc, std::string_view bytes) const = 0;
  virtual uint32_t Adler32(uint32_t sum, std::string_view bytes) const = 0;
};

// Bare deflate data for a few kilobytes, made fast rather than small.
std::string DeflateSmall(std::string_view bytes);
// Undoes that, and returns how many bytes came. Unset if they are damaged or do not fit.
std::optional<size_t> InflateSmall(std::string_view deflated, std::span<char> out);

}  // namespace feedline

#endif  // FEEDLINE_IO_STREAM_DEFLATE_DECODER_H_
