// An entry is a file that holds its bytes in segments, each followed by a checksum of the key, the
// segment's number and the segment. So a part can be checked without the rest, and an entry that
// was made for another key is not taken for this one.
#include "feedline/io/storage/disk_cache.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "feedline/base/bytes.h"
#include "feedline/base/crc32c.h"
#include "feedline/base/fingerprint.h"
#include "feedline/base/interruption.h"
#include "feedline/io/storage/file_lock.h"

namespace feedline {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".piece1";
constexpr uint64_t kSegmentBytes = 16 << 10;
constexpr uint64_t kStride = kSegmentBytes + sizeof(uint32_t);
constexpr uint64_t kSpareBytes = uint64_t{1} << 30;

uint32_t Checksum(uint32_t of_key, uint64_t number, std::string_view segment) {
  return ExtendCrc32c(of_key + static_cast<uint32_t>(number), segment);
}

// What a file of this size takes on a disk.
int64_t InBlocks(uint64_t size) {
  constexpr uint64_t kBlock = 4096;
  return static_cast<int64_t>((size + kBlock - 1) / kBlock * kBlock);
}

int64_t BytesOf(FileSystem& files, const std::string& path) {
  return InBlocks(files.Stat(path).value_or(FileInfo()).size);
}

// Unlike an atomic write, it does not wait for the disk: the checksums tell if that loses anything.
Status Write(FileSystem& files, const std::string& path, std::string_view contents) {
  FL_ASSIGN_OR_RETURN(const auto file, files.Create(path, WriteMode::kInPlace));
  FL_RETURN_IF_ERROR(file->Write(contents));
  return file->Close();
}

}  // namespace

DiskCache::DiskCache(std::string folder, std::optional<int64_t> most_bytes,
                     std::function<void(std::string_view)> warn)
    : folder_(std::move(folder)), most_bytes_(most_bytes), warn_(std::move(warn)) {}

std::string DiskCache::PathOf(std::string_view key) const {
  return JoinPath(folder_, Cat(ToHex(Fingerprint(key)), kSuffix));
}

std::optional<SharedBytes> DiskCache::Get(std::string_view key, uint64_t begin,
                                          uint64_t end) const {
  const auto file = LocalFileSystem()->Open(PathOf(key));
  if (!file.ok() || !(*file)->size()) return std::nullopt;
  const uint64_t first = begin / kSegmentBytes;
  const uint64_t segments = (end + kSegmentBytes - 1) / kSegmentBytes - first;
  const StatusOr<BufferPtr> buffer = Buffer::Allocate(segments * kStride);
  if (!buffer.ok()) return std::nullopt;
  char* const data = (*buffer)->data();
  std::string_view stored(
      data, ReadFully(**file, first * kStride, {data, segments * kStride}).value_or(0));

  const uint32_t of_key = Crc32c(key);
  uint64_t intact = 0;
  for (uint64_t number = first; stored.size() > sizeof(uint32_t); ++number) {
    const std::string_view segment =
        stored.substr(0, std::min(kSegmentBytes, stored.size() - sizeof(uint32_t)));
    const auto checksum = Load<uint32_t>(segment.data() + segment.size());
    if (checksum != Checksum(of_key, number, segment)) return std::nullopt;
    std::memmove(data + intact, segment.data(), segment.size());
    intact += segment.size();
    stored.remove_prefix(segment.size() + sizeof checksum);
  }
  if (first * kSegmentBytes + intact < end) return std::nullopt;
  return SharedBytes{{data + begin % kSegmentBytes, end - begin}, *buffer};
}

void DiskCache::Put(std::string_view key, std::string_view bytes) {
  if (full_) return;
  const Status added = Add(key, bytes);
  if (!added.ok() && !IsInterruption(added) && !full_.exchange(true)) {
    warn_(Cat("nothing more is added to the cache: ", added.message()));
  }
}

Status DiskCache::Add(std::string_view key, std::string_view bytes) {
  std::string entry;
  entry.reserve((bytes.size() / kSegmentBytes + 1) * kStride);
  const uint32_t of_key = Crc32c(key);
  for (uint64_t number = 0; number * kSegmentBytes < bytes.size(); ++number) {
    const std::string_view segment = bytes.substr(number * kSegmentBytes, kSegmentBytes);
    const uint32_t checksum = Checksum(of_key, number, segment);
    entry.append(segment).append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  }

  FileSystem& files = *LocalFileSystem();
  FL_RETURN_IF_ERROR(files.CreateFolders(folder_));
  // It holds the bytes in use. They are measured anew by each user of the folder, since somebody
  // may have deleted entries.
  const std::string usage = JoinPath(folder_, "feedline-usage");
  FL_ASSIGN_OR_RETURN(const FileLock lock, FileLock::Take(usage));
  int64_t used = 0;
  if (!measured_.exchange(true) ||
      !absl::SimpleAtoi(ReadWholeFile(files, usage, Limit::kRecordBytes).value_or(""), &used)) {
    FL_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(folder_));
    used = InBlocks(1);
    for (const std::string& name : names) {
      if (name.ends_with(kSuffix)) used += BytesOf(files, JoinPath(folder_, name));
    }
    FL_RETURN_IF_ERROR(Write(files, usage, Cat(used)));
  }

  const std::string path = PathOf(key);
  used += InBlocks(entry.size()) - BytesOf(files, path);
  std::error_code error;
  if (!most_bytes_ && fs::space(folder_, error).available < kSpareBytes) {
    return errors::ResourceExhausted("the disk of ", Quote(folder_), " is nearly full");
  }
  if (most_bytes_ && used > *most_bytes_) {
    full_ = true;
    return OkStatus();
  }
  FL_RETURN_IF_ERROR(Write(files, usage, Cat(used)));
  // Whoever reads it meanwhile finds it short, which is a miss.
  Status written = Write(files, path, entry);
  if (!written.ok()) fs::remove(path, error);
  return written;
}

}  // namespace feedline
