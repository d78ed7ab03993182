// Driving a Reader without a session.
#ifndef FEEDLINE_TESTS_READERS_READER_TESTING_H_
#define FEEDLINE_TESTS_READERS_READER_TESTING_H_

#include <condition_variable>
#include <mutex>
#include <utility>

#include "feedline/queues/queue.h"
#include "feedline/readers/reader.h"
#include "feedline/tests/formats/cursor_testing.h"

namespace feedline {

inline void AddName(Queue& names, std::string_view name) {
  const Tensor tensor = Tensor::String(name);
  const Tensor* component = &tensor;
  ASSERT_OK(names.Enqueue({&component, 1}, EnqueueMode::kOne, nullptr));
}

inline std::shared_ptr<Queue> OpenQueue() { return Must(Queue::Create({.dtypes = {DT_STRING}})); }

inline std::shared_ptr<Queue> ClosedQueue(const Strings& names) {
  std::shared_ptr<Queue> queue = OpenQueue();
  for (const std::string& name : names) AddName(*queue, name);
  queue->Finish(OkStatus());
  return queue;
}

// Stands for one step that reads.
struct ReadStep final : Waker {
  void Wake() override {
    const std::lock_guard lock(mutex);
    EXPECT_FALSE(std::exchange(woken, true)) << "woken twice";
    changed.notify_one();
  }
  bool TakeWake() {
    const std::lock_guard lock(mutex);
    return std::exchange(woken, false);
  }
  void AwaitWake() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return std::exchange(woken, false); });
  }

  // The values, which are none if it parks.
  StatusOr<Strings> Run(Reader& reader, Queue& names, int64_t limit = 1,
                        ReadMode mode = ReadMode::kFillFile) {
    records = {};
    FL_RETURN_IF_ERROR(reader.Read(names, limit, mode, site, records));
    return Strings(records.batch.values.begin(), records.batch.values.end());
  }

  std::mutex mutex;
  std::condition_variable changed;
  bool woken = false;
  WaitSite site{this};
  Records records;
};

// Reads from a closed queue until an error, which is OUT_OF_RANGE if all goes well.
inline Drained Drain(Reader& reader, Queue& names, int64_t limit = 4) {
  Drained all;
  for (ReadStep step; all.status.ok();) {
    const StatusOr<Strings> values = step.Run(reader, names, limit);
    all.status = values.status();
    if (values.ok()) all.records.insert(all.records.end(), values->begin(), values->end());
  }
  return all;
}

// Writes a database in one file, where record i has the key "key" + (1000 + i). With `duplicates`,
// each two records share a key.
void WriteLmdb(const std::string& path, const Strings& records, bool duplicates = false);

}  // namespace feedline

#endif  // FEEDLINE_TESTS_READERS_READER_TESTING_H_
