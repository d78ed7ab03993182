// The index of one file.
#include <cstring>

#include "feedline/base/crc32c.h"
#include "feedline/io/storage/memory_file.h"
#include "feedline/loaders/order/index_format.h"
#include "feedline/tests/fuzz/targets.h"

namespace feedline::fuzz {
namespace {

namespace indexing = loaders::indexing;

// Checksums would keep nearly all changes from the code behind them, so they are made to fit.
uint32_t ChecksumOf(std::string_view bytes, uint64_t position, uint64_t size) {
  return Crc32c(bytes.substr(std::min<uint64_t>(position, bytes.size()), size));
}

void RunIndex(std::string_view input) {
  constexpr size_t kTrailerBytes = 16;
  const auto bytes = std::make_shared<std::string>(input);
  if (input.size() >= kTrailerBytes) {
    const size_t trailer = input.size() - kTrailerBytes;
    uint32_t size = 0;
    std::memcpy(&size, &input[trailer], sizeof size);
    const uint32_t checksum = ChecksumOf(input, trailer - size, size);
    std::memcpy(&(*bytes)[trailer + sizeof size], &checksum, sizeof checksum);
  }
  const std::unique_ptr<InputFile> file = MemoryInput(bytes);
  StatusOr<indexing::Summary> summary = indexing::ReadSummary(*file);
  if (!summary.ok()) return;
  summary->directory_checksum = ChecksumOf(
      input, summary->directory_position,
      summary->pages * sizeof(indexing::PageRef) + summary->points * sizeof(indexing::PointRef));
  StatusOr<indexing::Directory> directory = ReadDirectory(*file, *summary);
  if (!directory.ok()) return;

  uint64_t entries = 0;
  for (size_t number = 0; number < directory->pages.size(); ++number) {
    indexing::Block& block = directory->pages[number].block;
    block.checksum = ChecksumOf(input, block.position, block.size);
    const auto page = indexing::Page::Read(*file, *summary, *directory, number);
    if (!page.ok()) return;
    for (size_t i = 0; i < page->size(); ++i, ++entries) {
      Require((*page)[i].offset + (*page)[i].length < uint64_t{1} << 58, "entries cannot overflow");
    }
  }
  Require(entries == summary->records * summary->entries_a_row, "each record has its entries");
  for (indexing::PointRef& point : directory->points) {
    point.block.checksum = ChecksumOf(input, point.block.position, point.block.size);
    Require(ReadWindow(*file, point).value_or("").size() <= indexing::kCopyBytes,
            "windows are small");
  }
}

std::vector<std::string> IndexSeeds() {
  std::vector<std::string> seeds;
  for (const uint64_t rows : {0, 3, 300}) {
    const auto bytes = std::make_shared<std::string>();
    const std::unique_ptr<OutputFile> out = MemoryOutput(bytes);
    indexing::IndexWriter writer(*out);
    indexing::Pages pages;
    for (uint64_t row = 0; row < rows; ++row) {
      const indexing::Entry entry{row * 40, row % 30, static_cast<uint32_t>(row)};
      pages.Add({&entry, 1});
    }
    const std::string window = "some bytes, some more bytes";
    indexing::Summary summary{
        .format = "TFRecord", .size = 99, .skipped = 1, .damage = {{1, 2, 3, "cut"}}};
    Require(writer.AddPoint(0, 80, &window).ok() && writer.Add(pages).ok() &&
                writer.Finish(summary).ok(),
            "an index can be written to memory");
    seeds.push_back(*bytes);
  }
  return seeds;
}

}  // namespace

const Target kIndex = {RunIndex, IndexSeeds};

}  // namespace feedline::fuzz
