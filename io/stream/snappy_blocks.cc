#include "feedline/io/stream/snappy_blocks.h"

#include <algorithm>
#include <optional>

#include "feedline/base/limits.h"

#include "feedline/base/bytes.h"
#include "feedline/base/meter.h"
#include "snappy.h"

namespace feedline {
namespace {

constexpr size_t kLengthBytes = 4;
// A packed length and the varint that starts raw Snappy.
constexpr size_t kBlockStartBytes = kLengthBytes + 5;

uint32_t LengthAt(std::string_view bytes) { return BigEndian(bytes.substr(0, kLengthBytes)); }

struct Block {
  size_t packed;
  size_t plain;
};

// The lengths of the block that starts `bytes`, unless they cannot both be right.
std::optional<Block> BlockAt(std::string_view bytes) {
  constexpr size_t kBestRatio = 22;  // A copy of 64 bytes takes 3.
  if (bytes.size() <= kLengthBytes) return std::nullopt;
  Block block{LengthAt(bytes), 0};
  const std::string_view raw = bytes.substr(kLengthBytes, block.packed);
  if (!snappy::GetUncompressedLength(raw.data(), raw.size(), &block.plain) ||
      block.plain > block.packed * kBestRatio ||
      block.packed > snappy::MaxCompressedLength(block.plain)) {
    return std::nullopt;
  }
  return block;
}

// Where TensorFlow has a block's plain length, Hadoop has the high byte of its packed one.
bool IsHadoopForm(std::string_view head) { return BlockAt(head).value_or(Block{}).plain == 0; }

// Whether `raw` can be the start of raw Snappy for `plain` bytes. The library judges only a whole
// block, and the head of a file seldom holds one.
bool IsSoundStart(std::string_view raw, size_t plain) {
  const auto take = [&](size_t count) {
    const size_t value = LittleEndian(raw.substr(0, count));
    raw.remove_prefix(count);
    return value;
  };
  constexpr size_t kLongestTag = 5;
  while (!raw.empty() && take(1) >= 0x80) continue;
  for (size_t produced = 0; raw.size() >= kLongestTag;) {
    const size_t tag = take(1);
    const size_t kind = tag & 3;
    size_t length = (tag >> 2) + 1;
    if (kind == 0) {
      if (length > 60) length = take(length - 60) + 1;
      raw.remove_prefix(std::min(length, raw.size()));
    } else {
      const size_t distance = kind == 1 ? (tag >> 5) << 8 | take(1) : take(kind == 2 ? 2 : 4);
      if (distance == 0 || distance > produced) return false;
      if (kind == 1) length = (tag >> 2 & 7) + 4;
    }
    produced += length;
    if (produced > plain) return false;
  }
  return true;
}

// Consumes nothing until it has all that a step needs, so an interrupted Read can be made again.
class BlockSource final : public ByteSource {
 public:
  explicit BlockSource(ByteStream in) : in_(std::move(in)) {}

  StatusOr<size_t> Read(std::span<char> out) override {
    const ScopedActivity activity(Activity::kInflating);
    while (ready_.empty()) {
      if (!in_.Pull(1) && in_.status().ok() && group_left_ == 0) return 0;
      FL_RETURN_IF_ERROR(Advance());
    }
    const size_t count = ready_.copy(out.data(), out.size());
    ready_.remove_prefix(count);
    return count;
  }

 private:
  Status Advance() {
    if (!in_.Pull(kBlockStartBytes)) FL_RETURN_IF_ERROR(in_.status());
    if (in_.window().size() < kLengthBytes) return Cut();
    if (in_.offset() == 0) hadoop_ = IsHadoopForm(in_.window());
    if (!hadoop_ || group_left_ > 0) return Unpack();
    group_left_ = LengthAt(in_.window());
    in_.Consume(kLengthBytes);
    return OkStatus();
  }

  Status Unpack() {
    const std::optional<Block> block = BlockAt(in_.window());
    if (!block && in_.window().size() < kBlockStartBytes) return Cut();
    if (!block || (hadoop_ && block->plain > group_left_)) return Damaged("its lengths disagree");
    if (in_.size() && in_.offset() + kLengthBytes + block->packed > *in_.size()) return Cut();
    FL_RETURN_IF_ERROR(CheckLimit(Limit::kInflatedBytes, block->plain, "a Snappy block"));
    if (!in_.Pull(kLengthBytes + block->packed)) return Cut();
    if (plain_ == nullptr || plain_->size() < block->plain) {
      FL_ASSIGN_OR_RETURN(plain_, Buffer::Allocate(block->plain));
    }
    if (!snappy::RawUncompress(in_.window().data() + kLengthBytes, block->packed, plain_->data())) {
      return Damaged("it does not unpack");
    }
    in_.Consume(kLengthBytes + block->packed);
    if (hadoop_) group_left_ -= block->plain;
    ready_ = {plain_->data(), block->plain};
    return OkStatus();
  }

  Status Cut() const {
    FL_RETURN_IF_ERROR(in_.status());
    return errors::DataLoss("the Snappy block at compressed offset ", in_.offset(), " is cut off");
  }

  Status Damaged(std::string_view fault) const {
    return errors::DataLoss("the Snappy block at compressed offset ", in_.offset(),
                            " is damaged: ", fault);
  }

  ByteStream in_;
  bool hadoop_ = false;
  size_t group_left_ = 0;  // What Hadoop's last plain length promised and has not come yet.
  BufferPtr plain_;
  std::string_view ready_;
};

}  // namespace

std::unique_ptr<ByteSource> SnappySource(ByteStream compressed) {
  return std::make_unique<BlockSource>(std::move(compressed));
}

bool HasSnappyHeader(std::string_view head) {
  if (!IsHadoopForm(head)) return true;
  if (head.size() < kLengthBytes) return false;
  const size_t plain = BlockAt(head.substr(kLengthBytes)).value_or(Block{}).plain;
  return plain > 0 && plain <= LengthAt(head);
}

bool StartsSoundSnappy(std::string_view head) {
  if (!HasSnappyHeader(head)) return false;
  const bool hadoop = IsHadoopForm(head);
  for (size_t group_left = 0; head.size() >= kBlockStartBytes;) {
    if (hadoop && group_left == 0) {
      group_left = LengthAt(head);
      head.remove_prefix(kLengthBytes);
      continue;
    }
    const std::optional<Block> block = BlockAt(head);
    if (!block || (hadoop && block->plain > group_left)) return false;
    const std::string_view raw = head.substr(kLengthBytes, block->packed);
    if (raw.size() < block->packed) return IsSoundStart(raw, block->plain);
    if (!snappy::IsValidCompressedBuffer(raw.data(), raw.size())) return false;
    if (hadoop) group_left -= block->plain;
    head.remove_prefix(kLengthBytes + raw.size());
  }
  return true;
}

}  // namespace feedline
