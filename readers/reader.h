// The resource behind every reader op: it takes names from a queue and gives their records.
#ifndef FEEDLINE_READERS_READER_H_
#define FEEDLINE_READERS_READER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "feedline/readers/reader_format.h"
#include "feedline/readers/records.h"
#include "feedline/runtime/resource/resource.h"
#include "feedline/runtime/resource/wait.h"

namespace feedline {

class Queue;

enum class ReadMode {
  kAtHand,    // As many records as one call of the cursor gives.
  kFillFile,  // All that were asked for, unless the file ends or fails first.
};

// Thread-safe, and must be owned by a shared_ptr. Its lock is taken before a queue's, never after.
class Reader final : public Resource {
 public:
  static constexpr std::string_view kKind = "reader";

  // `files` must outlive the reader's use.
  Reader(ReaderFormat format, FileSystem& files);

  const ReaderFormat& format() const { return format_; }

  // Puts from 1 to `limit` records of one file in `out`, which must be empty, unless it parks on
  // `site` for want of a name. Reads that need a name get their turn in order of arrival.
  //
  // A file that cannot be opened gives its error once, and the next read takes the next name,
  // unless the error is transient. A fault inside a file comes after the records ahead of it, and
  // lasts until Reset.
  Status Read(Queue& names, int64_t limit, ReadMode mode, WaitSite& site, Records& out);

  // Like Read with kAtHand, but leaves `out` empty unless the open file is on a local disk and has
  // more records. It never waits for a pipe, a remote store or another read.
  void ReadIfLocal(int64_t limit, Records& out);

  // Abandons the present file and zeroes the counters.
  void Reset();

  int64_t records_produced() const;
  // A file counts once a read has found its end.
  int64_t files_completed() const;
  int64_t ranges_skipped() const { return damage_.ranges(); }

  // The counters and the place in the present file. Where a name is one record, these are the bytes
  // that TensorFlow gives.
  StatusOr<std::string> Serialize() const;
  // On failure the reader is reset.
  Status Deserialize(std::string_view bytes);

  // These also cover the files that were opened earlier, which a later epoch will read again.
  StatusOr<State> Save() const override;
  Status Restore(const State& state) override;

 private:
  class Turn;

  // How many earlier files are remembered, which bounds the cost of a snapshot.
  static constexpr size_t kMaxKnownFiles = 1024;

  void OnDestroy() override;

  Status ReadLocked(Queue& names, size_t limit, ReadMode mode, WaitSite& site,
                    std::unique_ptr<Turn>& turn, Records& out);
  Status FetchNameLocked(Queue& names, WaitSite& site);
  Status OpenLocked(std::string name, RecordPosition start);
  Status TakeRecordsLocked(size_t limit, ReadMode mode, Records& out);
  void LeaveLineLocked(Turn& turn);
  void ResetLocked();

  State SaveProgressLocked() const;
  Status RestoreProgressLocked(const State& state);
  Status DeserializeLocked(std::string_view bytes);
  Status CheckKnownFile(const std::string& name, const FileIdentity& saved) const;

  const ReaderFormat format_;
  FileSystem& files_;

  mutable std::mutex mutex_;
  std::shared_ptr<const std::string> name_;  // The last name taken up; null before the first.
  CursorPtr cursor_;                         // Null between files.
  bool cursor_is_local_ = false;
  int64_t records_produced_ = 0;
  int64_t files_completed_ = 0;
  DamageBudget damage_;
  // Names that have left the queue and are not open yet. One stays here if it arrives after
  // Deserialize has opened another file.
  std::deque<std::string> next_names_;
  std::map<std::string, FileIdentity> known_files_;
  // The reads that need a name. Only the first may wait on the queue.
  std::deque<Turn*> line_;
};

}  // namespace feedline

#endif  // FEEDLINE_READERS_READER_H_
