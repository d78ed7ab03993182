#include "feedline/formats/stream_cursor.h"

namespace feedline {

StatusOr<FileStream> StreamCursor::Open(FileSystem& files, const std::string& path,
                                        const CursorOptions& options,
                                        decltype(StreamOptions::resembles) resembles) {
  FL_ASSIGN_OR_RETURN(FileStream file, OpenStream(files, path,
                                                  {.compression = options.compression,
                                                   .buffer_bytes = options.buffer_bytes,
                                                   .resembles = std::move(resembles),
                                                   .expected = options.start.file}));
  if (file.bytes.MoveTo(options.start.offset)) return file;
  const Status cause = file.bytes.status().ok()
                           ? errors::DataLoss("it ends at offset ", file.bytes.offset())
                           : file.bytes.status();
  return WithContext(cause,
                     Cat("cannot resume at offset ", options.start.offset, " of ", Quote(path)));
}

StreamCursor::StreamCursor(std::string path, FileStream file, const CursorOptions& options)
    : path_(std::move(path)),
      file_(std::move(file)),
      on_damage_(options.on_damage),
      position_{
          .offset = options.start.offset, .index = options.start.index, .file = file_.identity} {}

StatusOr<size_t> StreamCursor::Next(size_t limit, RecordBatch& out) {
  constexpr size_t kMaxBatchBytes = size_t{1} << 20;
  assert(limit > 0);
  if (!error_.ok()) return error_;
  size_t count = 0;
  size_t used = 0;
  while (!finished_) {
    const size_t before = out.size();
    used += TakeBuffered(limit - count, kMaxBatchBytes - used, out);
    if (const size_t taken = out.size() - before; taken > 0) {
      if (out.owners.empty() || out.owners.back() != bytes().buffer()) {
        out.owners.push_back(bytes().buffer());
      }
      Passed(static_cast<int64_t>(taken));
      count += taken;
    }
    if (count == limit || used >= kMaxBatchBytes) break;
    if (count > 0) {
      // The last few records of a buffer would make a poor batch, so those of the next are added.
      // A pipe is not waited for, and a fault is left for the next call.
      if (file_.identity.is_pipe() || used >= bytes().buffer_bytes() / 2) break;
      if (!Prepare().value_or(false)) break;
      continue;
    }
    const StatusOr<bool> more = Advance();
    if (!more.ok()) return error_ = more.status();
    finished_ = !*more;
  }
  return count;
}

StatusOr<bool> StreamCursor::Advance() {
  while (true) {
    const StatusOr<bool> more = Prepare();
    if (more.ok()) return more;
    Damage damage{path_, position_.index, position_.offset};
    damage.cause = WithContext(more.status(), Describe(position_.index, position_.offset));
    if (!on_damage_ || file_.mistaken || !absl::IsDataLoss(damage.cause)) return damage.cause;

    Resynchronize();
    const Status& fault = bytes().status();
    if (!fault.ok() && !absl::IsDataLoss(fault)) {
      return WithContext(fault, Describe(position_.index, position_.offset));
    }
    const bool rest_is_lost = !fault.ok() && bytes().window().empty();
    if (!rest_is_lost) damage.end = bytes().offset();
    FL_RETURN_IF_ERROR(on_damage_(damage));
    if (rest_is_lost || (!bytes().Pull(1) && fault.ok())) return false;
    Passed(0);
  }
}

void StreamCursor::Resynchronize() { bytes().MoveTo(UINT64_MAX); }

}  // namespace feedline
