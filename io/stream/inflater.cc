#include "feedline/io/stream/inflater.h"

#include <algorithm>
#include <utility>

#include "feedline/base/bytes.h"
#include "feedline/base/interruption.h"
#include "feedline/base/meter.h"
#include "feedline/io/stream/snappy_blocks.h"

namespace feedline {
namespace {

constexpr size_t kGzipHeaderBytes = 10;
constexpr size_t kZlibHeaderBytes = 2;
enum GzipFlag { kHasHeaderCrc = 2, kHasExtra = 4, kHasName = 8, kHasComment = 16, kReserved = 224 };

// Headers and trailers are read here and not by the decoders, so that both report the same faults,
// wherever the reads happen to split the input.
class InflatingSource final : public ByteSource {
 public:
  InflatingSource(ByteStream in, Compression format, InflateEngine engine, StreamNotes* notes)
      : in_(std::move(in)),
        gzip_(format == Compression::kGzip),
        decoder_(DeflateDecoder::Create(engine)),
        notes_(notes) {}

  void StartAt(RestartPoint point) {
    body_ = std::move(point);
    checks_ = first_member_ = false;
    part_ = Part::kRestart;
  }

  StatusOr<size_t> Read(std::span<char> out) override {
    const ScopedActivity activity(Activity::kInflating);
    out = out.first(std::min(out.size(), DeflateDecoder::kMaxBytes));
    size_t filled = 0;
    if (IsInterruption(status_)) status_ = OkStatus();
    // With bytes in hand, a pipe is not waited for.
    while (status_.ok() && part_ != Part::kEnd && filled < out.size() &&
           (filled == 0 || in_.size())) {
      if (part_ == Part::kHeader) {
        status_ = StartMember();
      } else if (part_ == Part::kRestart) {
        status_ = Restart();
      } else if (part_ == Part::kBody) {
        filled += DecodeSome(out.subspan(filled));
      } else {
        status_ = FinishMember();
      }
    }
    if (filled == 0 && !status_.ok()) return status_;
    return filled;
  }

 private:
  enum class Part { kHeader, kRestart, kBody, kTrailer, kEnd };

  std::string_view name() const { return gzip_ ? "gzip" : "zlib"; }

  Status Cut() const {
    if (!in_.status().ok()) return in_.status();
    return errors::DataLoss("the ", name(), " stream is cut off after ",
                            in_.offset() + in_.window().size(), " compressed bytes");
  }

  Status Damaged(std::string_view fault) const {
    return errors::DataLoss("the ", name(), " stream is damaged before compressed offset ",
                            in_.offset() + held_, ": ", fault);
  }

  Status StartMember() {
    if (!in_.Pull(1)) return End();
    if (!first_member_ && in_.window()[0] == '\0') return SkipPadding();
    if (!in_.Pull(gzip_ ? kGzipHeaderBytes : kZlibHeaderBytes)) {
      if (first_member_ || in_.window()[0] == (gzip_ ? '\x1f' : '\x78')) return Cut();
      return in_.status().ok() ? NoHeader() : in_.status();
    }
    if (!(gzip_ ? HasGzipMagic(in_.window()) : HasZlibMagic(in_.window()))) return NoHeader();
    if (gzip_) {
      const Status skipped = SkipGzipHeader();
      if (IsInterruption(skipped)) {
        return errors::Aborted("reading was interrupted inside a gzip header, and cannot go on");
      }
      FL_RETURN_IF_ERROR(skipped);
    } else {
      in_.Consume(kZlibHeaderBytes);
    }
    decoder_->Reset();
    first_member_ = false;
    body_ = {.bit = 8 * in_.offset()};
    window_.clear();
    if (notes_ != nullptr && inflated_ >= next_point_) NotePoint(body_.bit);
    delivered_ = 0;
    checksum_ = gzip_ ? 0 : 1;
    part_ = Part::kBody;
    return OkStatus();
  }

  // Goes to `body_`.
  Status Restart() {
    if (!in_.MoveTo(body_.bit / 8) || !in_.Pull(1)) return Cut();
    const int used = static_cast<int>(body_.bit % 8);
    decoder_->Resume(body_.window, (8 - used) % 8, static_cast<uint8_t>(in_.window()[0]) >> used);
    in_.Consume(used > 0 ? 1 : 0);
    part_ = Part::kBody;
    return OkStatus();
  }

  void NotePoint(uint64_t bit) {
    notes_->points.push_back({inflated_, bit, window_});
    next_point_ = inflated_ + RestartPoint::kSpacing;
  }

  // How much to decode before the next look at whether a restart point can be made.
  size_t ApproachPoint() {
    constexpr size_t kStep = 32 << 10;
    if (inflated_ < next_point_) return next_point_ - inflated_;
    return decoder_->StopAfterBlock() ? SIZE_MAX : kStep;
  }

  void KeepWindow(std::string_view bytes) {
    bytes.remove_prefix(bytes.size() - std::min(bytes.size(), RestartPoint::kWindowBytes));
    const size_t kept = std::min(window_.size(), RestartPoint::kWindowBytes - bytes.size());
    window_.erase(0, window_.size() - kept).append(bytes);
  }

  Status End() {
    if (in_.status().ok()) part_ = Part::kEnd;
    return in_.status();
  }

  Status NoHeader() const {
    return errors::DataLoss("expected a ", name(), " header at compressed offset ", in_.offset(),
                            ", found ", Quote(in_.window().substr(0, 8)));
  }

  // Tapes and some archivers fill a file's last block with zeros, and such files get joined.
  Status SkipPadding() {
    in_.Consume(std::min(in_.window().find_first_not_of('\0'), in_.window().size()));
    return OkStatus();
  }

  Status SkipGzipHeader() {
    uint32_t crc = 0;
    const auto take = [&](size_t count) {
      const std::string_view bytes = in_.window().substr(0, count);
      crc = decoder_->Crc32(crc, bytes);
      in_.Consume(bytes.size());
      return bytes;
    };
    const char flags = take(kGzipHeaderBytes)[3];
    if ((flags & kHasExtra) != 0) {
      if (!in_.Pull(2)) return Cut();
      const size_t extra = LittleEndian(take(2));
      if (!in_.Pull(extra)) return Cut();
      if (extra > 0) take(extra);
    }
    for (const GzipFlag text : {kHasName, kHasComment}) {
      for (bool more = (flags & text) != 0; more;) {
        if (!in_.Pull(1)) return Cut();
        const size_t nul = in_.window().find('\0');
        more = nul == std::string_view::npos;
        take(more ? nul : nul + 1);
      }
    }
    if ((flags & kHasHeaderCrc) != 0) {
      if (!in_.Pull(2)) return Cut();
      const uint32_t expected = crc & 0xffff;
      if (LittleEndian(take(2)) != expected) return Damaged("the header's checksum is wrong");
    }
    return OkStatus();
  }

  size_t DecodeSome(std::span<char> out) {
    if (to_discard_ > 0) {
      out = out.first(std::min<uint64_t>(out.size(), to_discard_));
    } else if (notes_ != nullptr) {
      out = out.first(std::min(out.size(), ApproachPoint()));
    }
    const DeflateDecoder::Progress progress =
        decoder_->Decode(in_.window().substr(held_, DeflateDecoder::kMaxBytes), out);
    held_ += progress.consumed;
    const bool halted = progress.finished || progress.stopped;
    const size_t keep = std::min(held_, halted ? progress.overread : DeflateDecoder::kMaxOverread);
    in_.Consume(held_ - keep);
    held_ = halted ? 0 : keep;

    if (halted) {
      if (progress.finished) part_ = Part::kTrailer;
    } else if (progress.fault != nullptr) {
      if (!RetryWithZlib()) status_ = Damaged(progress.fault);
    } else if (progress.consumed == 0 && progress.produced == 0 && !in_.PullMore()) {
      if (!in_.status().ok() || !RetryWithZlib()) status_ = Cut();
    }
    if (progress.produced == 0 && !progress.stopped) return 0;
    if (to_discard_ > 0) {
      to_discard_ -= progress.produced;
      return 0;
    }
    const std::string_view bytes(out.data(), progress.produced);
    if (checks_) {
      checksum_ = gzip_ ? decoder_->Crc32(checksum_, bytes) : decoder_->Adler32(checksum_, bytes);
    }
    delivered_ += bytes.size();
    inflated_ += bytes.size();
    if (notes_ != nullptr) KeepWindow(bytes);
    if (progress.stopped) NotePoint(8 * in_.offset() - decoder_->GoOn(window_));
    return bytes.size();
  }

  // ISA-L holds back some of what precedes a fault, and zlib gives every byte. So a member that
  // fails is decoded once more, up to where it was and then as far as it goes.
  bool RetryWithZlib() {
    if (decoder_->gives_all() || !in_.size()) return false;
    decoder_ = DeflateDecoder::Create(InflateEngine::kZlib);
    part_ = Part::kRestart;
    held_ = 0;
    to_discard_ = delivered_;
    return true;
  }

  Status FinishMember() {
    const size_t trailer_bytes = gzip_ ? 8 : 4;
    if (!in_.Pull(trailer_bytes)) return Cut();
    const std::string_view trailer = in_.window().substr(0, trailer_bytes);
    in_.Consume(trailer_bytes);
    if (checks_ && checksum_ != (gzip_ ? LittleEndian(trailer.substr(0, 4)) : BigEndian(trailer))) {
      return Damaged("its checksum does not match the inflated bytes");
    }
    if (checks_ && gzip_ && LittleEndian(trailer.substr(4)) != static_cast<uint32_t>(delivered_)) {
      return Damaged("its length field does not match the inflated bytes");
    }
    part_ = Part::kHeader;
    return OkStatus();
  }

  ByteStream in_;
  const bool gzip_;
  std::unique_ptr<DeflateDecoder> decoder_;
  StreamNotes* const notes_;
  uint64_t inflated_ = 0;
  uint64_t next_point_ = 0;
  std::string window_;

  bool checks_ = true;
  Part part_ = Part::kHeader;
  Status status_;
  bool first_member_ = true;
  // Bytes at the front of the window that the decoder has had, kept in case it read too far.
  size_t held_ = 0;
  // Of the present member.
  RestartPoint body_;  // Where decoding it began.
  uint64_t delivered_ = 0;
  uint64_t to_discard_ = 0;
  uint32_t checksum_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> Inflater(ByteStream compressed, Compression format,
                                     InflateEngine engine, StreamNotes* notes) {
  if (format == Compression::kSnappy) return SnappySource(std::move(compressed));
  assert(format == Compression::kGzip || format == Compression::kZlib);
  return std::make_unique<InflatingSource>(std::move(compressed), format, engine, notes);
}

std::unique_ptr<ByteSource> InflaterAt(RestartPoint point, ByteStream compressed,
                                       Compression format, InflateEngine engine) {
  auto source = std::make_unique<InflatingSource>(std::move(compressed), format, engine, nullptr);
  source->StartAt(std::move(point));
  return source;
}

bool HasGzipMagic(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b\x08") && (bytes.size() == 3 || (bytes[3] & kReserved) == 0);
}

bool HasZlibMagic(std::string_view bytes) {
  if (bytes.size() < kZlibHeaderBytes) return false;
  // Deflate, a window of at most 32 KiB, no preset dictionary, and the check bits.
  const uint32_t header = BigEndian(bytes.substr(0, kZlibHeaderBytes));
  return (header & 0x8f20) == 0x0800 && header % 31 == 0;
}

}  // namespace feedline
