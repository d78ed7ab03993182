// What the file system can do to a cursor, for every format and compression.
#include "feedline/formats/fixed_length.h"
#include "feedline/formats/lines.h"
#include "feedline/tests/formats/cursor_testing.h"

namespace feedline {
namespace {

enum Format { kTfRecord, kLines, kFixedLength };

class Faults : public testing::TestWithParam<std::tuple<Format, Compression>> {
 protected:
  static constexpr size_t kRecordBytes = 100;

  Format format() const { return std::get<0>(GetParam()); }
  Compression compression() const { return std::get<1>(GetParam()); }

  FakeFile& Put(int count, uint32_t seed = 0) {
    const std::string all = RandomBytes(count * kRecordBytes, seed, 100);
    records_.clear();
    std::string bytes;
    for (int i = 0; i < count; ++i) {
      const std::string& record = records_.emplace_back(all, i * kRecordBytes, kRecordBytes);
      bytes += format() == kTfRecord ? tfrecord::Frame(record) : record;
      if (format() == kLines) bytes += '\n';
    }
    return files_.Put("f", Compress(bytes, compression()));
  }

  StatusOr<CursorPtr> Open(CursorOptions options = {}) {
    options.compression = Compression::kAuto;
    if (format() == kTfRecord) return OpenRecords(files_, "f", options);
    if (format() == kLines) return OpenLines(files_, "f", options);
    return OpenFixedLength(files_, "f", {kRecordBytes}, options);
  }

  void ExpectAll(const Drained& result) const {
    EXPECT_OK(result.status);
    EXPECT_TRUE(result.records == records_);
  }

  FakeFiles files_;
  Strings records_;
};

INSTANTIATE_TEST_SUITE_P(All, Faults,
                         testing::Combine(testing::Values(kTfRecord, kLines, kFixedLength),
                                          testing::ValuesIn(kCompressions)));

TEST_P(Faults, ShortReadsAndSmallBuffersChangeNothing) {
  FakeFile& file = Put(60);
  for (const bool is_pipe : {false, true}) {
    for (const size_t max_read : {1, 7, 5000}) {
      for (const size_t buffer_bytes : {0, 1, 150, 1000}) {
        file.is_pipe = is_pipe;
        file.max_read = max_read;
        ExpectAll(Drain(Open({.buffer_bytes = buffer_bytes}), 7));
      }
    }
  }
  EXPECT_EQ(files_.open_files(), 0);
}

TEST_P(Faults, AnEmptyFileHasNoRecords) {
  ExpectAll(Drain((Put(0), Open())));
  ExpectAll(Drain((files_.Put("f", ""), Open())));
}

TEST_P(Faults, AReadErrorComesAfterTheRecordsAheadAndIsNotSkipped) {
  Put(3000).bad_at = 50'000;
  std::vector<Damage> damage;
  const Drained result = Drain(Open({.on_damage = ListIn(damage)}));
  EXPECT_TRUE(Fails(result.status, StatusCode::kUnknown, {"'f'", "Input/output"}));
  EXPECT_GE(result.records.size(), 50'000 / (kRecordBytes + 16));
  records_.resize(result.records.size());
  EXPECT_TRUE(result.records == records_);
  EXPECT_TRUE(damage.empty());
}

TEST_P(Faults, AFileThatIsCutWhileReadFails) {
  FakeFile& file = Put(100);
  StatusOr<CursorPtr> cursor = Open();
  file.bytes.resize(file.bytes.size() / 2);  // Between two records, if it is plain.
  EXPECT_TRUE(
      Fails(Drain(std::move(cursor)).status, StatusCode::kDataLoss, {"'f'", "while it was read"}));
}

TEST_P(Faults, AFileThatIsRewrittenWhileReadFails) {
  const std::string other = Put(100, 1).bytes;
  FakeFile& file = Put(100);
  StatusOr<CursorPtr> cursor = Open();
  file.bytes = other;
  EXPECT_TRUE(
      Fails(Drain(std::move(cursor)).status, StatusCode::kDataLoss, {"'f'", "while it was read"}));
}

TEST_P(Faults, AFileThatIsReplacedWhileReadGivesTheOldRecords) {
  Put(100);
  StatusOr<CursorPtr> cursor = Open();
  files_.Put("f", "something else");
  ExpectAll(Drain(std::move(cursor)));
}

TEST_P(Faults, OpeningFailsClearly) {
  EXPECT_TRUE(Fails(Open(), StatusCode::kNotFound, {"'f'"}));
  files_.Put("f/inside", "");
  EXPECT_TRUE(Fails(Open(), StatusCode::kFailedPrecondition, {"'f'"}));
  Put(1).forbidden = true;
  EXPECT_TRUE(Fails(Open(), StatusCode::kPermissionDenied, {"'f'"}));
}

TEST_P(Faults, ResumingDoesNotReadAPlainFileAgain) {
  Put(6000);
  const CursorPtr cursor = Must(Open());
  RecordBatch batch;
  while (batch.size() < 5990) ASSERT_GT(Must(cursor->Next(5990 - batch.size(), batch)), 0);
  const uint64_t before = files_.bytes_read();
  records_.erase(records_.begin(), records_.end() - 10);
  ExpectAll(Drain(Open({.start = cursor->position()})));
  if (compression() == Compression::kNone) {
    EXPECT_LT(files_.bytes_read() - before, 60'000);
  }
}

TEST_P(Faults, APipeCannotBeResumed) {
  Put(5).is_pipe = true;
  const RecordPosition position = Must(Open())->position();
  EXPECT_TRUE(Fails(Open({.start = position}), StatusCode::kFailedPrecondition, {"'f'", "pipe"}));
}

TEST_P(Faults, APositionPastTheEndIsRefused) {
  Put(5);
  EXPECT_TRUE(Fails(Open({.start = {.offset = 10'000, .index = 100}}), StatusCode::kDataLoss,
                    {"'f'", "10000"}));
}

}  // namespace
}  // namespace feedline
