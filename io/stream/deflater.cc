#include "feedline/io/stream/deflater.h"

#include <zlib.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "feedline/base/out_of_memory.h"
#include "feedline/base/worker_pool.h"

namespace feedline {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kHistoryBytes = size_t{1} << MAX_WBITS;
// What zlib itself writes at its default level: no name and no time.
constexpr std::string_view kGzipHeader = "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv;
constexpr std::string_view kZlibHeader = "\x78\x9c";

const Bytef* BytesOf(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

}  // namespace

struct Deflater::Block final : OrderedWindow::Item {
  void Finish() override {
    status = CatchOutOfMemory([this] { return Deflate(); });
    const std::string_view own = std::string_view(input).substr(history_size);
    checksum = is_gzip ? crc32(0, BytesOf(own), own.size()) : adler32(1, BytesOf(own), own.size());
  }

  Status Deflate() {
    constexpr int kMemoryLevel = 9;
    constexpr size_t kFlushBytes = 16;  // Which deflateBound leaves out.
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, kMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      return OutOfMemory();
    }
    const absl::Cleanup end = [&] { deflateEnd(&stream); };
    deflateSetDictionary(&stream, BytesOf(input), history_size);
    stream.next_in = const_cast<Bytef*>(BytesOf(input)) + history_size;
    stream.avail_in = input.size() - history_size;
    const size_t start = output.size();
    stream.avail_out = deflateBound(&stream, stream.avail_in) + kFlushBytes;
    output.resize(start + stream.avail_out);
    stream.next_out = reinterpret_cast<Bytef*>(output.data() + start);
    const int result = deflate(&stream, ends_stream ? Z_FINISH : Z_SYNC_FLUSH);
    if (result != (ends_stream ? Z_STREAM_END : Z_OK) || stream.avail_out == 0) {
      return errors::Internal("zlib failed to compress a block");
    }
    output.resize(start + stream.total_out);
    return OkStatus();
  }

  bool is_gzip = false;
  bool ends_stream = false;
  std::string input;  // The history, and then the block.
  size_t history_size = 0;

  Status status;
  std::string output;
  uint32_t checksum = 0;
};

Deflater::Deflater(Compression compression, WorkerPool* workers)
    : is_gzip_(compression == Compression::kGzip),
      window_({.workers = workers, .threads = workers != nullptr ? workers->threads() : 1}),
      blocks_(window_.Add(nullptr)),
      checksum_(is_gzip_ ? 0 : 1) {}

void Deflater::Add(std::string_view bytes, bool is_last) {
  auto block = std::make_unique<Block>();
  block->needs_finish = true;
  block->is_gzip = is_gzip_;
  block->ends_stream = is_last;
  block->input = Cat(history_, bytes);
  block->history_size = history_.size();
  if (!std::exchange(has_begun_, true)) block->output = is_gzip_ ? kGzipHeader : kZlibHeader;
  history_.assign(block->input, block->input.size() - std::min(block->input.size(), kHistoryBytes));
  window_.Push(blocks_, std::move(block));
  ++under_way_;
}

Status Deflater::Drain(size_t left, OutputFile& file) {
  while (under_way_ > left) {
    FL_RETURN_IF_ERROR(window_.Front(blocks_).status());
    const OrderedWindow::ItemPtr item = window_.Pop(blocks_);
    --under_way_;
    auto& block = static_cast<Block&>(*item);
    FL_RETURN_IF_ERROR(block.status);
    const auto size = static_cast<z_off_t>(block.input.size() - block.history_size);
    checksum_ = is_gzip_ ? crc32_combine(checksum_, block.checksum, size)
                         : adler32_combine(checksum_, block.checksum, size);
    size_ += size;
    if (block.ends_stream) block.output += Trailer();
    FL_RETURN_IF_ERROR(file.Write(block.output));
  }
  return OkStatus();
}

// Gzip ends with the checksum and the size, little-endian, and zlib with the checksum, big-endian.
std::string Deflater::Trailer() const {
  const uint64_t fields = checksum_ | size_ << 32;
  std::string trailer;
  for (int byte = 0; byte < (is_gzip_ ? 8 : 4); ++byte) {
    trailer.push_back(static_cast<char>(fields >> 8 * (is_gzip_ ? byte : 3 - byte)));
  }
  return trailer;
}

}  // namespace feedline
