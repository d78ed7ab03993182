#include "feedline/formats/tfrecord_boundary.h"

#include <algorithm>
#include <deque>
#include <string>

#include "feedline/formats/tfrecord.h"

namespace feedline::tfrecord {
namespace {

// Reads headers anywhere in a file, through one block.
class HeaderReader {
 public:
  HeaderReader(InputFile& file, size_t block_bytes) : file_(file), block_bytes_(block_bytes) {}

  // The bytes from `offset` on. Fewer than a header only at the end of the file.
  StatusOr<std::string_view> From(uint64_t offset) {
    if (offset < begin_ || offset + kHeaderBytes > begin_ + block_.size()) {
      block_.resize(std::min<uint64_t>(block_bytes_, *file_.size() - offset));
      FL_ASSIGN_OR_RETURN(const size_t count, ReadFully(file_, offset, block_));
      block_.resize(count);
      begin_ = offset;
    }
    return std::string_view(block_).substr(offset - begin_);
  }

  // The size of the frame at `offset`, or 0 if there is no header or the frame outlasts the file.
  StatusOr<uint64_t> FrameBytesAt(uint64_t offset) {
    FL_ASSIGN_OR_RETURN(const std::string_view bytes, From(offset));
    const std::optional<uint64_t> length = ParseHeader(bytes);
    const uint64_t left = *file_.size() - offset;
    return length && left >= kFramingBytes && *length <= left - kFramingBytes
               ? *length + kFramingBytes
               : 0;
  }

 private:
  InputFile& file_;
  const size_t block_bytes_;
  std::string block_;
  uint64_t begin_ = 0;
};

StatusOr<uint64_t> LongestFirstFrame(InputFile& file) {
  constexpr int kSampledFrames = 8;
  HeaderReader headers(file, 16 << 10);
  uint64_t longest = 0;
  uint64_t offset = 0;
  for (int i = 0; i < kSampledFrames; ++i) {
    FL_ASSIGN_OR_RETURN(const uint64_t frame, headers.FrameBytesAt(offset));
    longest = std::max(longest, frame);
    offset += frame;
  }
  return longest;
}

// Follows headers from `offset`, and returns where they end or have reached `goal`.
StatusOr<uint64_t> FollowChain(HeaderReader& headers, uint64_t offset, uint64_t goal) {
  for (uint64_t frame = 1; frame > 0 && offset < goal; offset += frame) {
    FL_ASSIGN_OR_RETURN(frame, headers.FrameBytesAt(offset));
  }
  return offset;
}

}  // namespace

StatusOr<uint64_t> FindBoundary(InputFile& file, uint64_t offset, uint64_t look_around) {
  constexpr size_t kBlockBytes = 256 << 10;
  const uint64_t size = *file.size();
  FL_ASSIGN_OR_RETURN(const uint64_t longest, LongestFirstFrame(file));
  look_around = std::max(look_around, 4 * longest);

  HeaderReader scanned(file, kBlockBytes);
  HeaderReader followed(file, kBlockBytes);
  // The headers passed that claim bytes not yet passed, as their starts and their frames' ends.
  // A claim that is older and no longer than another decides nothing, so the ends fall.
  std::deque<std::pair<uint64_t, uint64_t>> claims;
  // The last chain that was followed: its next header, and where it breaks.
  uint64_t doomed = 0;
  uint64_t broken_at = 0;
  for (uint64_t at = offset - std::min(offset, look_around); at < size;) {
    FL_ASSIGN_OR_RETURN(const std::string_view bytes, scanned.From(at));
    if (bytes.size() < kHeaderBytes) break;
    const size_t distance = FindHeader(bytes);
    if (distance == std::string_view::npos) {
      at += bytes.size() - kHeaderBytes + 1;
      continue;
    }
    at += distance;
    const uint64_t end = at + kFramingBytes + *ParseHeader(bytes.substr(distance));
    while (!claims.empty() && at - claims.front().first > look_around) claims.pop_front();
    const bool claimed = !claims.empty() && claims.front().second > at;
    if (at == doomed && at < broken_at) {
      doomed = end;
    } else if (at >= offset && !claimed) {
      const uint64_t goal = std::min(size, at + look_around);
      FL_ASSIGN_OR_RETURN(broken_at, FollowChain(followed, at, goal));
      if (broken_at >= goal) return at;
      doomed = end;
    }
    while (!claims.empty() && claims.back().second <= end) claims.pop_back();
    claims.emplace_back(at++, end);
  }
  return size;
}

}  // namespace feedline::tfrecord
