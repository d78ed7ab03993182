// What the tests of the cursors share.
#ifndef FEEDLINE_TESTS_FORMATS_CURSOR_TESTING_H_
#define FEEDLINE_TESTS_FORMATS_CURSOR_TESTING_H_

#include <string>
#include <vector>

#include "feedline/formats/record_cursor.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/tests/support/fake_files.h"
#include "feedline/tests/support/process_settings.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {

using Strings = std::vector<std::string>;

inline constexpr Compression kCompressions[] = {Compression::kNone, Compression::kGzip,
                                                Compression::kZlib};

struct Drained {
  Strings records;
  Status status;
};

// Reads to the end or the first error. The views are looked at only once the cursor is gone.
inline Drained Drain(StatusOr<CursorPtr> cursor, size_t limit = 100) {
  if (!cursor.ok()) return {{}, cursor.status()};
  RecordBatch batch;
  StatusOr<size_t> count;
  do {
    count = (*cursor)->Next(limit, batch);
    EXPECT_LE(count.value_or(0), limit);
  } while (count.value_or(0) > 0);
  EXPECT_EQ((*cursor)->Next(limit, batch), count) << "the end and errors last";
  *cursor = nullptr;
  return {Strings(batch.values.begin(), batch.values.end()), count.status()};
}

inline std::string Frames(const Strings& records) {
  std::string bytes;
  for (const std::string& record : records) bytes += tfrecord::Frame(record);
  return bytes;
}

// A handler that skips everything and lists it.
inline DamageHandler ListIn(std::vector<Damage>& list) {
  return [&list](const Damage& damage) {
    list.push_back(damage);
    return OkStatus();
  };
}

}  // namespace feedline

#endif  // FEEDLINE_TESTS_FORMATS_CURSOR_TESTING_H_
