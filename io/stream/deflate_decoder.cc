#include "feedline/io/stream/deflate_decoder.h"

#include <zlib.h>

#ifndef FEEDLINE_WITHOUT_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#endif

namespace feedline {
namespace {

// Both libraries take input that they never write to as a pointer to mutable bytes.
uint8_t* Bytes(const char* data) { return reinterpret_cast<uint8_t*>(const_cast<char*>(data)); }

// Their streams have the same fields for it.
void Aim(auto& stream, std::string_view in, std::span<char> out) {
  stream.next_in = Bytes(in.data());
  stream.avail_in = in.size();
  stream.next_out = Bytes(out.data());
  stream.avail_out = out.size();
}

#ifndef FEEDLINE_WITHOUT_ISAL
class IsalDecoder final : public DeflateDecoder {
 public:
  IsalDecoder() { isal_inflate_init(&state_); }

  void Reset() override {
    isal_inflate_init(&state_);
    stopping_ = false;
  }

  void Resume(std::string_view window, int bit_count, uint32_t bits) override {
    Reset();
    if (!window.empty()) isal_inflate_set_dict(&state_, Bytes(window.data()), window.size());
    state_.read_in = bits & ((1U << bit_count) - 1);
    state_.read_in_length = bit_count;
  }

  bool gives_all() const override { return false; }

  // ISA-L does not stop between blocks, but it does after one that it takes for the last.
  bool StopAfterBlock() override {
    const bool inside =
        state_.block_state == ISAL_BLOCK_CODED || state_.block_state == ISAL_BLOCK_TYPE0;
    if (!inside || state_.bfinal != 0) return stopping_;
    state_.bfinal = 1;
    stopping_ = true;
    return true;
  }

  int GoOn(std::string_view window) override {
    const int bit_count = state_.read_in_length % 8;
    Resume(window, bit_count, static_cast<uint32_t>(state_.read_in));
    return bit_count;
  }

  Progress Decode(std::string_view in, std::span<char> out) override {
    Aim(state_, in, out);
    if (isal_inflate(&state_) < 0) return {.fault = "invalid deflate data"};
    const bool halted = state_.block_state == ISAL_BLOCK_FINISH;
    return {.consumed = in.size() - state_.avail_in,
            .produced = out.size() - state_.avail_out,
            .finished = halted && !stopping_,
            .stopped = halted && stopping_,
            .overread = halted ? static_cast<size_t>(state_.read_in_length / 8) : 0};
  }

  uint32_t Crc32(uint32_t crc, std::string_view bytes) const override {
    return crc32_gzip_refl(crc, Bytes(bytes.data()), bytes.size());
  }
  uint32_t Adler32(uint32_t sum, std::string_view bytes) const override {
    return isal_adler32(sum, Bytes(bytes.data()), bytes.size());
  }

 private:
  inflate_state state_;
  bool stopping_ = false;
};

size_t DeflateInto(std::string_view bytes, std::span<char> out) {
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->end_of_stream = 1;
  Aim(*stream, bytes, out);
  isal_deflate_stateless(stream.get());
  return stream->total_out;
}
#else
size_t DeflateInto(std::string_view bytes, std::span<char> out) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  Aim(stream, bytes, out);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return stream.total_out;
}
#endif

class ZlibDecoder final : public DeflateDecoder {
 public:
  ZlibDecoder() { inflateInit2(&stream_, -MAX_WBITS); }  // If it fails, so does Decode.
  ~ZlibDecoder() override { inflateEnd(&stream_); }

  void Reset() override {
    inflateReset(&stream_);
    flush_ = Z_NO_FLUSH;
  }

  void Resume(std::string_view window, int bit_count, uint32_t bits) override {
    Reset();
    if (!window.empty()) inflateSetDictionary(&stream_, Bytes(window.data()), window.size());
    inflatePrime(&stream_, bit_count, static_cast<int>(bits));
  }

  bool gives_all() const override { return true; }

  bool StopAfterBlock() override {
    flush_ = Z_BLOCK;
    return true;
  }

  int GoOn(std::string_view /*window*/) override {
    flush_ = Z_NO_FLUSH;
    return stream_.data_type % 8;
  }

  Progress Decode(std::string_view in, std::span<char> out) override {
    Aim(stream_, in, out);
    int result = inflate(&stream_, flush_);
    bool stopped = flush_ == Z_BLOCK && result >= 0 && (stream_.data_type & kBetweenBlocks) != 0;
    if (stopped && (stream_.data_type & kInLastBlock) != 0) {
      result = inflate(&stream_, Z_NO_FLUSH);
      stopped = false;
    }
    Progress progress{.consumed = in.size() - stream_.avail_in,
                      .produced = out.size() - stream_.avail_out,
                      .finished = result == Z_STREAM_END,
                      .stopped = stopped};
    if (result < 0 && result != Z_BUF_ERROR) {
      progress.fault = stream_.msg != nullptr ? stream_.msg : zError(result);
    }
    return progress;
  }

  uint32_t Crc32(uint32_t crc, std::string_view bytes) const override {
    return crc32_z(crc, Bytes(bytes.data()), bytes.size());
  }
  uint32_t Adler32(uint32_t sum, std::string_view bytes) const override {
    return adler32_z(sum, Bytes(bytes.data()), bytes.size());
  }

 private:
  // Bits of z_stream::data_type, whose lowest three count the bits of input that are left over.
  static constexpr int kInLastBlock = 64;
  static constexpr int kBetweenBlocks = 128;

  z_stream stream_{};
  int flush_ = Z_NO_FLUSH;
};

}  // namespace

std::unique_ptr<DeflateDecoder> DeflateDecoder::Create([[maybe_unused]] InflateEngine engine) {
#ifndef FEEDLINE_WITHOUT_ISAL
  if (engine == InflateEngine::kFastest) return std::make_unique<IsalDecoder>();
#endif
  return std::make_unique<ZlibDecoder>();
}

std::string DeflateSmall(std::string_view bytes) {
  // With room for stored blocks, which it falls back on, it cannot fail.
  std::string deflated(bytes.size() + bytes.size() / 1024 + 1024, '\0');
  deflated.resize(DeflateInto(bytes, deflated));
  return deflated;
}

std::optional<size_t> InflateSmall(std::string_view deflated, std::span<char> out) {
  const DeflateDecoder::Progress progress =
      DeflateDecoder::Create(InflateEngine::kFastest)->Decode(deflated, out);
  if (!progress.finished) return std::nullopt;
  return progress.produced;
}

}  // namespace feedline
