#include "feedline/loaders/order/index_format.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "feedline/base/bytes.h"
#include "feedline/base/crc32c.h"
#include "feedline/base/interruption.h"
#include "feedline/io/stream/deflate_decoder.h"

namespace feedline::loaders::indexing {
namespace {

static_assert(sizeof(PageRef) == 24 && sizeof(PointRef) == 32);

// The last character is the version of the format.
constexpr std::string_view kMagic = "FLINDEX1";
constexpr size_t kTrailerBytes = 16;
constexpr size_t kPageHeaderBytes = 10;
constexpr size_t kChecksumBytes = 4;
constexpr uint32_t kLargestBlock = 1 << 20;
// No offset, length or count is larger, so their sums cannot overflow.
constexpr int kWidestField = 7;
constexpr uint64_t kLargest = uint64_t{1} << (8 * kWidestField);
constexpr uint64_t kDigestFactor = 0x9e3779b97f4a7c15;

Status Damaged(std::string_view part) { return errors::Internal("its ", part, " is damaged"); }

uint64_t ExtendDigest(uint64_t digest, const Entry& entry) {
  return (digest + 1 + (entry.length << 32) + entry.checksum) * kDigestFactor;
}

template <typename T>
std::string_view BytesOf(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

struct FieldWriter {
  template <typename T>
  void Field(const T& number) {
    bytes += BytesOf(&number);
  }
  void Field(const std::string& text) {
    Field(static_cast<uint32_t>(text.size()));
    bytes += text;
  }
  void Count(const std::vector<ListedDamage>& list) { Field(static_cast<uint8_t>(list.size())); }
  static bool HasNotes(const Summary& summary) { return summary.notes > 0; }

  std::string bytes;
};

struct FieldReader {
  std::string_view Take(size_t count) {
    cut = cut || count > bytes.size();
    if (cut) return {};
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
  }
  template <typename T>
  void Field(T& number) {
    if (const std::string_view taken = Take(sizeof number); !cut) number = Load<T>(taken.data());
  }
  void Field(std::string& text) {
    uint32_t size = 0;
    Field(size);
    text = Take(size);
  }
  void Count(std::vector<ListedDamage>& list) {
    uint8_t count = 0;
    Field(count);
    list.resize(count);
  }
  bool HasNotes(const Summary& /*summary*/) const { return !bytes.empty(); }

  std::string_view bytes;
  bool cut = false;
};

// The one list of the summary's fields, for writing and for reading.
template <typename Coder, typename SummaryOrConst>
void Code(Coder& coder, SummaryOrConst& s) {
  const auto fields = [&](auto&... each) { (coder.Field(each), ...); };
  fields(s.format, s.stamp, s.home, s.size, s.sampled_hash, s.setting, s.compression, s.access,
         s.entries_a_row, s.lead, s.first_number, s.records, s.bytes, s.digest, s.skipped, s.pages,
         s.points, s.directory_position, s.directory_checksum);
  coder.Count(s.damage);
  for (auto& damage : s.damage) fields(damage.row, damage.begin, damage.end, damage.cause);
  if (coder.HasNotes(s)) fields(s.notes, s.notes_checksum);
}

Status WriteSummary(const Summary& summary, OutputFile& out) {
  FieldWriter writer;
  Code(writer, summary);
  const uint32_t checksum = Crc32c(writer.bytes);
  writer.Field(static_cast<uint32_t>(writer.bytes.size()));
  writer.Field(checksum);
  FL_RETURN_IF_ERROR(out.Write(Cat(writer.bytes, kMagic)));
  return out.Close();
}

uint64_t DirectoryBytes(const Summary& summary) {
  return summary.pages * sizeof(PageRef) + summary.points * sizeof(PointRef);
}

Status ReadExactly(InputFile& file, uint64_t position, std::span<char> out) {
  FL_ASSIGN_OR_RETURN(const size_t count, ReadFully(file, position, out));
  return count == out.size() ? OkStatus() : errors::Internal("it is cut");
}

// With `padding` zeros after it.
StatusOr<std::string> ReadBlock(InputFile& file, const Block& block, std::string_view part,
                                size_t padding = 0) {
  if (block.size > kLargestBlock || block.position > kLargest) return Damaged(part);
  std::string bytes(block.size + padding, '\0');
  FL_RETURN_IF_ERROR(ReadExactly(file, block.position, {bytes.data(), block.size}));
  if (Crc32c({bytes.data(), block.size}) != block.checksum) return Damaged(part);
  return bytes;
}

bool IsConsistent(const Summary& s, uint64_t summary_position) {
  if (std::max({s.pages, s.points, s.records, s.bytes, s.skipped, s.size, s.first_number,
                s.directory_position}) >= kLargest) {
    return false;
  }
  const auto compression = static_cast<Compression>(s.compression);
  const bool deflated = compression == Compression::kGzip || compression == Compression::kZlib;
  return s.directory_position + DirectoryBytes(s) == summary_position && s.records >= s.pages &&
         s.records <= s.pages * kPageRows && s.access <= Access::kCopy &&
         s.notes <= s.directory_position / sizeof(uint64_t) &&
         (s.access != Access::kRestartPoints || deflated) &&
         (s.entries_a_row == 1 || s.entries_a_row == 2) &&
         s.damage.size() == std::min<uint64_t>(s.skipped, kMostListedDamage);
}

uint64_t RowsOf(const Summary& summary, const Directory& directory, size_t page) {
  const bool last = page + 1 == directory.pages.size();
  return (last ? summary.records : directory.pages[page + 1].first_row) -
         directory.pages[page].first_row;
}

}  // namespace

void Pages::Add(std::span<const Entry> row) {
  for (const Entry& entry : row) {
    open_.push_back(entry);
    record_bytes_ += entry.length;
    digest_ = ExtendDigest(digest_, entry);
    weight_ *= kDigestFactor;
  }
  if (++rows_ - paged_rows_ == kPageRows) EndPage();
}

void Pages::EndPage() {
  if (open_.empty()) return;
  uint64_t base = UINT64_MAX;
  uint64_t last = 0;
  uint64_t longest = 0;
  for (const Entry& entry : open_) {
    base = std::min(base, entry.offset);
    last = std::max(last, entry.offset);
    longest = std::max(longest, entry.length);
  }
  const size_t offset_width = (std::bit_width(last - base) + 7) / 8;
  const size_t length_width = (std::bit_width(longest) + 7) / 8;
  const size_t start = bytes_.size();
  const size_t size =
      kPageHeaderBytes + open_.size() * (offset_width + length_width + kChecksumBytes);
  bytes_.resize(start + size + sizeof(uint64_t));
  char* at = bytes_.data() + start;
  const auto put = [&](uint64_t value, size_t width) {
    std::memcpy(std::exchange(at, at + width), &value, sizeof value);
  };
  put(base, sizeof base);
  put(offset_width, 1);
  put(length_width, 1);
  for (const Entry& entry : open_) {
    put(entry.offset - base, offset_width);
    put(entry.length, length_width);
    put(entry.checksum, kChecksumBytes);
  }
  bytes_.resize(start + size);
  refs_.push_back({std::exchange(paged_rows_, rows_),
                   {start, static_cast<uint32_t>(size), Crc32c({bytes_.data() + start, size})}});
  open_.clear();
}

Status IndexWriter::Write(std::string_view bytes) {
  position_ += bytes.size();
  return out_.Write(bytes);
}

Status IndexWriter::Add(Pages& pages) {
  pages.EndPage();
  for (PageRef page : pages.refs_) {
    page.first_row += totals_.records;
    page.block.position += position_;
    directory_.pages.push_back(page);
  }
  totals_.records += pages.rows_;
  totals_.bytes += pages.record_bytes_;
  totals_.digest = totals_.digest * pages.weight_ + pages.digest_;
  FL_RETURN_IF_ERROR(Write(pages.bytes_));
  pages = Pages();
  return OkStatus();
}

Status IndexWriter::AddPoint(uint64_t offset, uint64_t bit, const std::string* window) {
  const std::string deflated = window != nullptr ? DeflateSmall(*window) : "";
  directory_.points.push_back(
      {offset, bit, {position_, static_cast<uint32_t>(deflated.size()), Crc32c(deflated)}});
  return Write(deflated);
}

void IndexWriter::AddWhole(const Entry& record, std::span<const uint64_t> notes) {
  wholes_.bytes += record.length;
  wholes_.digest = ExtendDigest(wholes_.digest, record);
  notes_.insert(notes_.end(), notes.begin(), notes.end());
}

Status IndexWriter::Finish(Summary& summary) {
  if (!notes_.empty()) {
    const std::string_view notes = BytesOf(notes_.data(), notes_.size());
    summary.notes = notes_.size();
    summary.notes_checksum = Crc32c(notes);
    totals_.bytes = wholes_.bytes;
    totals_.digest = wholes_.digest;
    FL_RETURN_IF_ERROR(Write(notes));
  }
  const std::string directory = Cat(BytesOf(directory_.pages.data(), directory_.pages.size()),
                                    BytesOf(directory_.points.data(), directory_.points.size()));
  summary.records = totals_.records;
  summary.bytes = totals_.bytes;
  summary.digest = totals_.digest;
  summary.pages = directory_.pages.size();
  summary.points = directory_.points.size();
  summary.directory_position = position_;
  summary.directory_checksum = Crc32c(directory);
  FL_RETURN_IF_ERROR(Write(directory));
  return WriteSummary(summary, out_);
}

Status CopyIndex(InputFile& in, const Summary& summary, OutputFile& out) {
  const uint64_t end = summary.directory_position + DirectoryBytes(summary);
  std::string block;
  for (uint64_t at = 0; at < end; at += block.size()) {
    FL_RETURN_IF_ERROR(ScopedInterruption::Check());
    block.resize(std::min<uint64_t>(end - at, kLargestBlock));
    FL_RETURN_IF_ERROR(ReadExactly(in, at, block));
    FL_RETURN_IF_ERROR(out.Write(block));
  }
  return WriteSummary(summary, out);
}

StatusOr<Summary> ReadSummary(InputFile& file) {
  const uint64_t size = file.size().value_or(0);
  if (size < kTrailerBytes) return Damaged("end");
  std::string trailer(kTrailerBytes, '\0');
  FL_RETURN_IF_ERROR(ReadExactly(file, size - kTrailerBytes, trailer));
  Block block{0, Load<uint32_t>(trailer.data()), Load<uint32_t>(trailer.data() + 4)};
  if (!trailer.ends_with(kMagic) || block.size > size - kTrailerBytes) return Damaged("end");
  block.position = size - kTrailerBytes - block.size;
  FL_ASSIGN_OR_RETURN(const std::string bytes, ReadBlock(file, block, "summary"));
  Summary summary;
  FieldReader reader{bytes};
  Code(reader, summary);
  if (reader.cut || !IsConsistent(summary, block.position)) return Damaged("summary");
  return summary;
}

StatusOr<Directory> ReadDirectory(InputFile& file, const Summary& summary) {
  Directory directory{std::vector<PageRef>(summary.pages), std::vector<PointRef>(summary.points)};
  uint64_t position = summary.directory_position;
  uint32_t checksum = 0;
  const auto read = [&](auto& list) {
    if (list.empty()) return OkStatus();
    const std::span out(reinterpret_cast<char*>(list.data()), std::span(list).size_bytes());
    Status status = ReadExactly(file, std::exchange(position, position + out.size()), out);
    checksum = ExtendCrc32c(checksum, {out.data(), out.size()});
    return status;
  };
  FL_RETURN_IF_ERROR(read(directory.pages));
  FL_RETURN_IF_ERROR(read(directory.points));
  bool sound = checksum == summary.directory_checksum &&
               (directory.pages.empty() || directory.pages[0].first_row == 0) &&
               std::ranges::is_sorted(directory.points, {}, &PointRef::offset) &&
               std::ranges::is_sorted(directory.points, {}, &PointRef::bit) &&
               (directory.points.empty() || directory.points.back().bit / 8 <= summary.size);
  for (size_t page = 0; page < directory.pages.size(); ++page) {
    sound = sound && RowsOf(summary, directory, page) - 1 < kPageRows;
  }
  if (!sound) return Damaged("directory");
  return directory;
}

StatusOr<std::vector<uint64_t>> ReadNotes(InputFile& file, const Summary& summary) {
  std::vector<uint64_t> notes(summary.notes);
  if (notes.empty()) return notes;
  const std::span out(reinterpret_cast<char*>(notes.data()), std::span(notes).size_bytes());
  FL_RETURN_IF_ERROR(ReadExactly(file, summary.directory_position - out.size(), out));
  if (Crc32c({out.data(), out.size()}) != summary.notes_checksum) return Damaged("list of notes");
  return notes;
}

StatusOr<std::string> ReadWindow(InputFile& file, const PointRef& point) {
  FL_ASSIGN_OR_RETURN(const std::string deflated, ReadBlock(file, point.block, "window"));
  std::string window(kCopyBytes, '\0');
  const std::optional<size_t> size = InflateSmall(deflated, window);
  if (!size) return Damaged("window");
  window.resize(*size);
  return window;
}

Status VerifyIndex(InputFile& file, const Summary& summary) {
  FL_ASSIGN_OR_RETURN(const Directory directory, ReadDirectory(file, summary));
  for (size_t page = 0; page < directory.pages.size(); ++page) {
    FL_RETURN_IF_ERROR(Page::Read(file, summary, directory, page).status());
  }
  for (const PointRef& point : directory.points) {
    FL_RETURN_IF_ERROR(ReadBlock(file, point.block, "window").status());
  }
  return ReadNotes(file, summary).status();
}

StatusOr<Page> Page::Read(InputFile& file, const Summary& summary, const Directory& directory,
                          size_t number) {
  const Block& block = directory.pages[number].block;
  if (block.size < kPageHeaderBytes) return Damaged("page");
  Page page;
  // The padding lets every field be loaded as eight bytes.
  FL_ASSIGN_OR_RETURN(page.bytes_, ReadBlock(file, block, "page", sizeof(uint64_t)));
  page.size_ = RowsOf(summary, directory, number) * summary.entries_a_row;
  const auto offset_width = Load<uint8_t>(&page.bytes_[8]);
  const auto length_width = Load<uint8_t>(&page.bytes_[9]);
  if (Load<uint64_t>(page.bytes_.data()) >= kLargest ||
      std::max(offset_width, length_width) > kWidestField ||
      block.size !=
          kPageHeaderBytes + page.size_ * (offset_width + length_width + kChecksumBytes)) {
    return Damaged("page");
  }
  return page;
}

Entry Page::operator[](size_t i) const {
  const size_t offset_width = Load<uint8_t>(&bytes_[8]);
  const size_t length_width = Load<uint8_t>(&bytes_[9]);
  const char* at = &bytes_[kPageHeaderBytes + i * (offset_width + length_width + kChecksumBytes)];
  const auto take = [&](size_t width) {
    return Load<uint64_t>(std::exchange(at, at + width)) & ((uint64_t{1} << (8 * width)) - 1);
  };
  return {Load<uint64_t>(bytes_.data()) + take(offset_width), take(length_width),
          static_cast<uint32_t>(take(kChecksumBytes))};
}

}  // namespace feedline::loaders::indexing
