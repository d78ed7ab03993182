// The bytes of the index of one file, as docs/index.md describes them.
#ifndef FEEDLINE_LOADERS_ORDER_INDEX_FORMAT_H_
#define FEEDLINE_LOADERS_ORDER_INDEX_FORMAT_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/io/storage/file_system.h"
#include "feedline/io/stream/compression.h"

namespace feedline::loaders::indexing {

inline constexpr uint64_t kPageRows = 256;
// Of each part of a copy of the records.
inline constexpr uint64_t kCopyBytes = 64 << 10;
inline constexpr size_t kMostListedDamage = 100;

// Where a value or a key lies in the file, once inflated, and its CRC-32C.
struct Entry {
  uint64_t offset = 0;
  uint64_t length = 0;
  uint32_t checksum = 0;

  bool operator==(const Entry& other) const = default;
};

// Some bytes of the index.
struct Block {
  uint64_t position = 0;
  uint32_t size = 0;
  uint32_t checksum = 0;
};

struct PageRef {
  uint64_t first_row;
  Block block;
};

// A restart point, whose window is left out if no record needs it, or a part of a copy.
struct PointRef {
  uint64_t offset;
  uint64_t bit;
  Block block;
};

struct Directory {
  std::vector<PageRef> pages;
  std::vector<PointRef> points;
};

// How the records are read.
enum class Access : uint8_t { kPlain, kRestartPoints, kCopy };

struct ListedDamage {
  uint64_t row = 0;
  uint64_t begin = 0;
  uint64_t end = 0;   // 0 if the rest of the file is lost.
  std::string cause;  // A NUL stands for the file's name.
};

struct Summary {
  std::string format;
  // Of the data when it was indexed: its size and version, where it lay, and its FileIdentity.
  std::string stamp;
  std::string home;
  uint64_t size = 0;
  uint32_t sampled_hash = 0;

  uint8_t setting = 0;  // The Compression that was asked for, and the one that was found.
  uint8_t compression = 0;
  Access access = Access::kPlain;
  uint8_t entries_a_row = 1;  // With 2, a key follows each value.
  uint8_t lead = 0;           // How far into a record its value starts.
  uint64_t first_number = 0;  // What a cursor counts before the first record, such as header lines.

  uint64_t records = 0;
  uint64_t bytes = 0;
  uint64_t digest = 0;
  uint64_t skipped = 0;
  std::vector<ListedDamage> damage;

  uint64_t pages = 0;
  uint64_t points = 0;
  uint64_t directory_position = 0;
  uint32_t directory_checksum = 0;

  // For an index of parts: how many numbers lie ahead of the directory.
  uint64_t notes = 0;
  uint32_t notes_checksum = 0;
};

// Pages of records that follow each other.
class Pages {
 public:
  // The entries of one record.
  void Add(std::span<const Entry> row);
  size_t held_bytes() const { return bytes_.size(); }

 private:
  friend class IndexWriter;

  void EndPage();

  std::vector<Entry> open_;
  std::string bytes_;
  std::vector<PageRef> refs_;
  uint64_t paged_rows_ = 0;
  uint64_t rows_ = 0;
  uint64_t record_bytes_ = 0;
  uint64_t digest_ = 0;
  uint64_t weight_ = 1;  // Of the digest of what comes before.
};

// Used by one thread at a time.
class IndexWriter {
 public:
  // `out` must outlive it.
  explicit IndexWriter(OutputFile& out) : out_(out) {}

  // Empties `pages`.
  Status Add(Pages& pages);
  // With no `window`, it only marks a place.
  Status AddPoint(uint64_t offset, uint64_t bit, const std::string* window);
  // For a record whose parts are the rows. The index's bytes and digest are then those of such
  // records, and it keeps `notes`.
  void AddWhole(const Entry& record, std::span<const uint64_t> notes);
  uint64_t records() const { return totals_.records; }
  // Fills in what it knows of `summary`, writes that, and closes the file.
  Status Finish(Summary& summary);

 private:
  Status Write(std::string_view bytes);

  OutputFile& out_;
  uint64_t position_ = 0;
  Directory directory_;
  Summary totals_;
  Summary wholes_;
  std::vector<uint64_t> notes_;
};

// Writes the index in `in`, whose summary has been changed to `summary`, to `out`, and closes that.
Status CopyIndex(InputFile& in, const Summary& summary, OutputFile& out);

// What is wrong with an index is INTERNAL, so that it is not taken for a fault of the data.
StatusOr<Summary> ReadSummary(InputFile& file);
StatusOr<Directory> ReadDirectory(InputFile& file, const Summary& summary);
StatusOr<std::vector<uint64_t>> ReadNotes(InputFile& file, const Summary& summary);
// Inflated.
StatusOr<std::string> ReadWindow(InputFile& file, const PointRef& point);
// Reads all of it.
Status VerifyIndex(InputFile& file, const Summary& summary);

// Its entries have one width, so it needs no decoding.
class Page {
 public:
  static StatusOr<Page> Read(InputFile& file, const Summary& summary, const Directory& directory,
                             size_t number);

  size_t size() const { return size_; }
  Entry operator[](size_t i) const;

 private:
  std::string bytes_;
  size_t size_ = 0;
};

}  // namespace feedline::loaders::indexing

#endif  // FEEDLINE_LOADERS_ORDER_INDEX_FORMAT_H_
