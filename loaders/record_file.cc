#include "feedline/loaders/record_file.h"

#include <algorithm>

#include "feedline/formats/tfrecord.h"

namespace feedline {
namespace {

// Follows intact headers from the last of `offsets`, for as long as their frames end within `size`.
Status WalkHeaders(InputFile& file, uint64_t size, std::vector<uint64_t>& offsets) {
  std::string block(std::max<size_t>(64 << 10, file.preferred_read_bytes()), '\0');
  uint64_t block_begin = 0;
  uint64_t block_end = 0;
  uint64_t last_length = 0;
  for (uint64_t at = offsets.back(); size - at >= tfrecord::kFramingBytes;) {
    if (at + tfrecord::kHeaderBytes > block_end) {
      // After a large record another is likely, and then only its header is worth reading.
      const size_t wanted = last_length > block.size() / 8 ? tfrecord::kHeaderBytes : block.size();
      FL_ASSIGN_OR_RETURN(const size_t count, ReadFully(file, at, {block.data(), wanted}));
      block_begin = at;
      block_end = at + count;
    }
    const auto length =
        tfrecord::ParseHeader(std::string_view(block).substr(at - block_begin, block_end - at));
    if (!length || *length > size - at - tfrecord::kFramingBytes) break;
    last_length = *length;
    offsets.push_back(at += *length + tfrecord::kFramingBytes);
  }
  return OkStatus();
}

}  // namespace

StatusOr<RecordFile> RecordFile::Open(FileSystem& files, const std::string& path) {
  RecordFile records(path);
  FL_ASSIGN_OR_RETURN(const FileInfo info, files.Stat(path));
  if (info.kind != FileInfo::Kind::kStream) {
    FL_ASSIGN_OR_RETURN(records.file_, files.Open(path));
    const uint64_t size = records.file_->size().value_or(0);
    FL_RETURN_IF_ERROR(WalkHeaders(*records.file_, size, records.offsets_));
    if (records.offsets_.back() == size) return records;
  }
  if (records.size() == 0) {
    FL_RETURN_IF_ERROR(records.ReadAll(files));
    return records;
  }
  // The cursor knows how to explain a bad frame.
  const RecordPosition fault{.offset = records.offsets_.back(), .index = records.size()};
  FL_ASSIGN_OR_RETURN(const CursorPtr cursor, OpenRecords(files, path, {.start = fault}));
  RecordBatch batch;
  FL_RETURN_IF_ERROR(cursor->Next(1, batch).status());
  return errors::DataLoss(Quote(path), " changed while it was being opened");
}

Status RecordFile::ReadAll(FileSystem& files) {
  constexpr size_t kChunk = 1024;
  file_.reset();
  FL_ASSIGN_OR_RETURN(const CursorPtr cursor,
                      OpenRecords(files, path_, {.compression = Compression::kAuto}));
  for (RecordBatch batch;; batch.Clear()) {
    FL_ASSIGN_OR_RETURN(const size_t count, cursor->Next(kChunk, batch));
    if (count == 0) return OkStatus();
    FL_RETURN_IF_ERROR(CheckLimit(Limit::kInflatedBytes, cursor->position().offset,
                                  Cat("holding the compressed file ", Quote(path_), " in memory")));
    for (const std::string_view record : batch.values) {
      inflated_ += record;
      offsets_.push_back(inflated_.size());
    }
  }
}

StatusOr<std::string> RecordFile::Read(int64_t index) const {
  if (index < 0 || index >= size()) {
    return errors::OutOfRange(Quote(path_), " has ", size(), " records, and no record ", index);
  }
  const uint64_t begin = offsets_[index];
  const uint64_t length = offsets_[index + 1] - begin;
  if (file_ == nullptr) return inflated_.substr(begin, length);

  const auto fail = [&](const Status& cause) {
    return WithContext(cause, DescribeRecord(path_, index, begin));
  };
  const uint64_t payload = length - tfrecord::kFramingBytes;
  if (const Status fits = CheckLimit(Limit::kRecordBytes, payload, "the record"); !fits.ok()) {
    return fail(fits);
  }
  std::string frame(length, '\0');
  file_->ExpectEnd(begin + length);
  FL_ASSIGN_OR_RETURN(const size_t count, ReadFully(*file_, begin, frame));
  if (count < length || tfrecord::ParseHeader(frame) != payload) {
    return fail(errors::DataLoss("the file has changed since it was opened"));
  }
  if (!tfrecord::PayloadIsIntact(frame)) {
    return fail(errors::DataLoss("the payload does not match its checksum"));
  }
  frame.resize(length - tfrecord::kFooterBytes);
  return std::move(frame.erase(0, tfrecord::kHeaderBytes));
}

}  // namespace feedline
