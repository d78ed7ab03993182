#include "feedline/readers/lmdb_cursor.h"

#include <lmdb.h>

#include <algorithm>
#include <cerrno>

#include "feedline/readers/lmdb_pages.h"

namespace feedline {
namespace {

std::string DataFileOf(FileSystem& files, const std::string& path) {
  const StatusOr<FileInfo> info = files.Stat(path);
  return info.ok() && info->kind == FileInfo::Kind::kFolder ? JoinPath(path, "data.mdb") : path;
}

Status FromLmdb(int result) {
  if (result == MDB_SUCCESS) return OkStatus();
  // Its own codes are negative, and the others are errno values.
  const bool exhausted = result == ENOMEM || result == EMFILE || result == ENFILE;
  const StatusCode system = exhausted ? StatusCode::kResourceExhausted : StatusCode::kUnknown;
  return {result < 0 ? StatusCode::kDataLoss : system, Cat("liblmdb: ", mdb_strerror(result))};
}

std::string_view View(const MDB_val& bytes) {
  return {static_cast<const char*>(bytes.mv_data), bytes.mv_size};
}

// Without the lock file, environments on one database do not disturb each other, so each cursor has
// its own and nothing is shared between threads or across a fork.
class LmdbCursor final : public RecordCursor {
 public:
  LmdbCursor(std::string path, LmdbPageChecker pages, FileIdentity identity)
      : path_(std::move(path)), pages_(std::move(pages)), position_{.file = identity} {}

  ~LmdbCursor() override {
    if (cursor_ != nullptr) mdb_cursor_close(cursor_);
    if (transaction_ != nullptr) mdb_txn_abort(transaction_);
    if (environment_ != nullptr) mdb_env_close(environment_);
  }

  Status Open(const std::string& native_path) {
    FL_RETURN_IF_ERROR(FromLmdb(mdb_env_create(&environment_)));
    // Writers often ask for a terabyte of address space, which a reader would otherwise inherit.
    FL_RETURN_IF_ERROR(FromLmdb(mdb_env_set_mapsize(environment_, position_.file->size)));
    FL_RETURN_IF_ERROR(FromLmdb(mdb_env_open(
        environment_, native_path.c_str(), MDB_RDONLY | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOTLS, 0)));
    FL_RETURN_IF_ERROR(FromLmdb(mdb_txn_begin(environment_, nullptr, MDB_RDONLY, &transaction_)));
    MDB_dbi database = 0;
    FL_RETURN_IF_ERROR(FromLmdb(mdb_dbi_open(transaction_, nullptr, 0, &database)));
    return FromLmdb(mdb_cursor_open(transaction_, database, &cursor_));
  }

  // Steps and does not search, because a search could enter pages that have not been checked.
  // Values are not touched.
  Status MoveTo(const RecordPosition& start) {
    for (; position_.index < start.index; ++position_.index) {
      FL_ASSIGN_OR_RETURN(const bool more, Step());
      if (!more) break;
    }
    if (position_.index < start.index || (!start.key.empty() && View(key_) != start.key)) {
      return errors::FailedPrecondition("cannot resume: record ", start.index - 1,
                                        " no longer has the key ", Quote(start.key));
    }
    position_.key = start.key;
    return OkStatus();
  }

  StatusOr<size_t> Next(size_t limit, RecordBatch& out) override {
    constexpr size_t kBatchBytes = size_t{256} << 10;
    const size_t first = out.size();
    size_t bytes = 0;
    while (error_.ok() && out.size() - first < limit && bytes < kBatchBytes) {
      const StatusOr<bool> more = Step();
      if (more.ok() && !*more) break;
      const Status copied = more.ok() ? CopyOut(out) : more.status();
      if (!copied.ok()) {
        error_ = WithContext(copied, Cat("record ", position_.index, " of ", Quote(path_)));
        break;
      }
      bytes += key_.mv_size + value_.mv_size;
      ++position_.index;
    }
    if (out.size() == first && !error_.ok()) return error_;
    if (out.size() > first) position_.key = out.keys.back();
    return out.size() - first;
  }

  const RecordPosition& position() const override { return position_; }

 private:
  // Moves to the next record, and returns false if there is none.
  StatusOr<bool> Step() {
    if (started_ && pages_.has_duplicates()) {
      const int result = mdb_cursor_get(cursor_, &key_, &value_, MDB_NEXT_DUP);
      if (result == MDB_SUCCESS) return true;
      if (result != MDB_NOTFOUND) return FromLmdb(result);
    }
    if (checked_keys_ == 0) {
      FL_ASSIGN_OR_RETURN(checked_keys_, pages_.NextLeaf());
      if (checked_keys_ == 0) return false;
    }
    --checked_keys_;
    const MDB_cursor_op move = started_ ? MDB_NEXT_NODUP : MDB_FIRST;
    started_ = true;
    FL_RETURN_IF_ERROR(FromLmdb(mdb_cursor_get(cursor_, &key_, &value_, move)));
    return true;
  }

  // A view of the mapping would fault if the file were cut later on.
  Status CopyOut(RecordBatch& out) {
    constexpr size_t kBlockBytes = size_t{64} << 10;
    FL_RETURN_IF_ERROR(CheckLimit(Limit::kRecordBytes, value_.mv_size, "the value"));
    const size_t size = key_.mv_size + value_.mv_size;
    if (block_ == nullptr || size > block_->size() - block_used_) {
      FL_ASSIGN_OR_RETURN(block_, Buffer::Allocate(size > kBlockBytes / 4 ? size : kBlockBytes));
      block_used_ = 0;
    }
    const auto copy = [&](const MDB_val& bytes) {
      char* place = block_->data() + block_used_;
      block_used_ += View(bytes).copy(place, bytes.mv_size);
      return std::string_view(place, bytes.mv_size);
    };
    out.keys.push_back(copy(key_));
    out.Add(copy(value_), 0);
    if (out.owners.empty() || out.owners.back() != block_) out.owners.push_back(block_);
    return OkStatus();
  }

  const std::string path_;
  LmdbPageChecker pages_;
  size_t checked_keys_ = 0;  // Keys ahead of the cursor whose pages have been checked.
  MDB_env* environment_ = nullptr;
  MDB_txn* transaction_ = nullptr;
  MDB_cursor* cursor_ = nullptr;
  bool started_ = false;
  MDB_val key_{};
  MDB_val value_{};
  BufferPtr block_;
  size_t block_used_ = 0;
  RecordPosition position_;
  Status error_;
};

}  // namespace

StatusOr<CursorPtr> OpenLmdb(FileSystem& files, const std::string& path,
                             const CursorOptions& options) {
  const std::string data_file = DataFileOf(files, path);
  FL_ASSIGN_OR_RETURN(const std::string native_path, files.NativePath(data_file));
  FL_ASSIGN_OR_RETURN(std::unique_ptr<InputFile> file, files.Open(data_file));
  FL_ASSIGN_OR_RETURN(const FileIdentity identity, Identify(*file));
  if (identity.is_pipe()) {
    return errors::FailedPrecondition("expected an LMDB file, found the pipe ", Quote(data_file));
  }
  if (options.start.file) {
    FL_RETURN_IF_ERROR(CheckSameFile(data_file, *options.start.file, identity));
  }
  StatusOr<LmdbPageChecker> pages = LmdbPageChecker::Open(std::move(file));
  FL_RETURN_IF_ERROR(WithContext(pages.status(), Quote(data_file)));
  auto cursor = std::make_unique<LmdbCursor>(data_file, *std::move(pages), identity);
  FL_RETURN_IF_ERROR(WithContext(cursor->Open(native_path), Quote(data_file)));
  FL_RETURN_IF_ERROR(WithContext(cursor->MoveTo(options.start), Quote(data_file)));
  return cursor;
}

ReaderFormat LmdbFormat() {
  return {.kind = "LMDBReader", .keys = KeyStyle::kStored, .open = OpenLmdb, .file_of = DataFileOf};
}

}  // namespace feedline
