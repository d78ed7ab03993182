// What every reader promises. A new reader is one more row in Kinds().
#include "feedline/readers/lmdb_cursor.h"
#include "feedline/runtime/snapshot/state_codec.h"
#include "feedline/tests/readers/reader_testing.h"

namespace feedline {
namespace {

constexpr int64_t kRecordBytes = 6;

void WriteBytes(const std::string& path, std::string_view bytes) {
  const auto file = Must(LocalFileSystem()->Create(path, WriteMode::kInPlace));
  ASSERT_OK(file->Write(bytes));
  ASSERT_OK(file->Close());
}

struct Kind {
  std::string name;
  ReaderFormat format;
  // Null for a reader that opens no file.
  std::function<void(const std::string& path, const Strings& records)> write;
  std::string second_key;  // After the file's name, where the key starts with that.
  bool notices_cuts = false;
  bool notices_flips = false;
};

void PrintTo(const Kind& kind, std::ostream* out) { *out << kind.name; }

std::vector<Kind> Kinds() {
  const auto joined = [](Compression compression, std::string ending) {
    return [=](const std::string& path, const Strings& records) {
      std::string bytes;
      for (const std::string& record : records) bytes += record + ending;
      WriteBytes(path, Compress(bytes, compression));
    };
  };
  std::vector<Kind> kinds = {
      {"WholeFile", WholeFileFormat(), joined(Compression::kNone, "")},
      {"Identity", IdentityFormat(), nullptr},
      {"Lmdb", LmdbFormat(), [](auto& path, auto& records) { WriteLmdb(path, records); }, "key1001",
       true}};
  for (const Compression compression : kCompressions) {
    const bool packed = compression != Compression::kNone;
    const auto framed = [=](const std::string& path, const Strings& records) {
      WriteBytes(path, Compress(Frames(records), compression));
    };
    kinds.push_back(
        {Cat("TfRecord", compression), TfRecordFormat(compression), framed, ":22", true, true});
    kinds.push_back({Cat("TextLine", compression), TextLineFormat(0, compression),
                     joined(compression, "\r\n"), ":2", packed, packed});
    kinds.push_back({Cat("FixedLength", compression),
                     FixedLengthFormat({kRecordBytes}, compression), joined(compression, ""), ":1",
                     true, packed});
  }
  return kinds;
}

class Contract : public testing::TestWithParam<Kind> {
 protected:
  Contract() {
    for (const int count : {5, 0, 3}) {
      const std::string& name = names_.emplace_back(JoinPath(folder_, Cat("part", names_.size())));
      Strings& records = per_file_.emplace_back();
      for (int i = 0; i < (one_record() ? 1 : count); ++i) {
        records.push_back(kind().write ? RandomBytes(kRecordBytes, all_.size(), 26) : name);
        all_.push_back(records.back());
      }
      if (kind().write) kind().write(name, records);
    }
  }

  const Kind& kind() const { return GetParam(); }
  bool one_record() const { return kind().format.keys == KeyStyle::kName; }
  std::shared_ptr<Reader> NewReader() const {
    return std::make_shared<Reader>(kind().format, *LocalFileSystem());
  }
  std::string FirstFile() const {
    return Must(ReadWholeFile(*LocalFileSystem(), names_[0], Limit::kRecordBytes));
  }
  Drained ReadFirstFileAs(std::string_view bytes) const {
    WriteBytes(names_[0], bytes);
    return Drain(*NewReader(), *ClosedQueue({names_[0]}));
  }
  // A reader that has given `count` records from `names_`, with the rest of those in `queue_`.
  std::shared_ptr<Reader> ReaderAfter(size_t count) {
    std::shared_ptr<Reader> reader = NewReader();
    queue_ = ClosedQueue(names_);
    for (size_t i = 0; i < count; ++i)
      EXPECT_EQ(Must(step_.Run(*reader, *queue_)), Strings{all_[i]});
    return reader;
  }

  const std::string folder_ = NewFolder();
  Strings names_;
  std::vector<Strings> per_file_;
  Strings all_;
  std::shared_ptr<Queue> queue_;
  ReadStep step_;
};

INSTANTIATE_TEST_SUITE_P(Readers, Contract, testing::ValuesIn(Kinds()),
                         testing::PrintToStringParamName());

TEST_P(Contract, GivesEachRecordOnceAndCountsThem) {
  for (const int64_t limit : {1, 2, 5, 100}) {
    const auto reader = NewReader();
    const Drained result = Drain(*reader, *ClosedQueue(names_), limit);
    EXPECT_EQ(result.records, all_);
    EXPECT_TRUE(Fails(result.status, StatusCode::kOutOfRange));
    EXPECT_EQ(reader->records_produced(), std::ssize(all_));
    EXPECT_EQ(reader->files_completed(), 3);
  }
}

TEST_P(Contract, OneReadStaysInOneFileAndNamesItsRecords) {
  EXPECT_EQ(Must(step_.Run(*NewReader(), *ClosedQueue(names_), 100)), per_file_[0]);
  const int64_t row = one_record() ? 0 : 1;
  const Tensor keys = Must(step_.records.Keys(Shape{std::ssize(per_file_[0])}));
  const bool stored = kind().format.keys == KeyStyle::kStored;
  EXPECT_EQ(keys.flat<std::string_view>()[row], (stored ? "" : names_[0]) + kind().second_key);
  const std::string origin = std::move(step_.records).Origin()(row);
  EXPECT_TRUE(origin.ends_with("part0'")) << origin;
  EXPECT_TRUE(one_record() || origin.starts_with("record 1 ") || origin.starts_with("line 2 "))
      << origin;
}

TEST_P(Contract, ResumesAtEveryRecord) {
  for (size_t done = 0; done <= all_.size(); ++done) {
    for (const bool snapshot : {false, true}) {
      const auto first = ReaderAfter(done);
      const auto second = NewReader();
      if (snapshot) {
        ASSERT_OK(second->Restore(
            Must(DecodeState(Must(EncodeState(Must(first->Save()), "test")), "test"))));
      } else {
        ASSERT_OK(second->Deserialize(Must(first->Serialize())));
      }
      EXPECT_EQ(Must(second->Serialize()), Must(first->Serialize()));
      EXPECT_EQ(Drain(*second, *queue_).records, Strings(all_.begin() + done, all_.end()));
      EXPECT_EQ(second->records_produced(), std::ssize(all_));
      EXPECT_EQ(second->files_completed(), 3);
    }
  }
}

TEST_P(Contract, ResetAbandonsTheFile) {
  const auto reader = ReaderAfter(1);
  reader->Reset();
  EXPECT_EQ(reader->records_produced(), 0);
  EXPECT_EQ(Drain(*reader, *queue_).records,
            Strings(all_.begin() + per_file_[0].size(), all_.end()));
}

TEST_P(Contract, AMissingFileFailsOnce) {
  const auto reader = NewReader();
  const auto names = ClosedQueue({"absent", names_[0]});
  const StatusOr<Strings> first = step_.Run(*reader, *names);
  EXPECT_TRUE(kind().write ? Fails(first, StatusCode::kNotFound, {"'absent'"})
                           : testing::AssertionResult(first.ok()));
  EXPECT_EQ(Drain(*reader, *names).records, per_file_[0]);
}

TEST_P(Contract, ADamagedOrForeignStateIsRefusedAndResets) {
  const std::string good = Must(ReaderAfter(1)->Serialize());
  const auto other = std::make_shared<Reader>(TextLineFormat(7), *LocalFileSystem());
  Strings states = {"\xffnot a state", good.substr(0, good.size() - 1), Must(other->Serialize())};
  for (size_t at = 0; at < good.size() && !one_record(); at += 3) {
    states.emplace_back(good)[at] ^= 1;
  }
  for (const std::string& state : states) {
    const auto reader = ReaderAfter(1);
    EXPECT_FALSE(reader->Deserialize(state).ok());
    EXPECT_EQ(Must(reader->Serialize()), Must(NewReader()->Serialize()));
  }
  EXPECT_TRUE(Fails(NewReader()->Deserialize(states[2]), StatusCode::kInvalidArgument,
                    {"skip_header_lines=7"}));
}

TEST_P(Contract, AChangedFileIsRefused) {
  if (!kind().write) GTEST_SKIP() << "it opens no file";
  const std::string inside = Must(ReaderAfter(1)->Serialize());
  const State snapshot_inside = Must(ReaderAfter(1)->Save());
  const State snapshot_after = Must(ReaderAfter(all_.size())->Save());
  per_file_[0].back()[0] ^= 1;
  kind().write(names_[0], per_file_[0]);
  for (const State& state : {snapshot_inside, snapshot_after}) {
    EXPECT_TRUE(
        Fails(NewReader()->Restore(state), StatusCode::kFailedPrecondition, {"part0", "changed"}));
  }
  if (!one_record()) {
    EXPECT_TRUE(Fails(NewReader()->Deserialize(inside), StatusCode::kFailedPrecondition,
                      {"part0", "changed"}));
  }

  ASSERT_EQ(std::remove(names_[0].c_str()), 0);
  EXPECT_OK(NewReader()->Restore(snapshot_after));
  EXPECT_EQ(NewReader()->Restore(snapshot_inside).code(),
            one_record() ? StatusCode::kOk : StatusCode::kNotFound);
}

TEST_P(Contract, ACutIsNeverSilentWhereTheFormatCanTell) {
  if (!kind().notices_cuts) GTEST_SKIP() << "any bytes are a valid file";
  const std::string bytes = FirstFile();
  const bool plain = kind().format.compression == Compression::kNone;
  for (size_t size = 1; size < bytes.size(); size += 1 + bytes.size() / 200) {
    const Drained result = ReadFirstFileAs(bytes.substr(0, size));
    ASSERT_EQ(result.records, Strings(all_.begin(), all_.begin() + result.records.size()));
    const bool at_boundary =
        plain && size * per_file_[0].size() == bytes.size() * result.records.size();
    ASSERT_EQ(absl::IsOutOfRange(result.status), at_boundary) << size;
    ASSERT_TRUE(at_boundary || Fails(result.status, result.status.code(), {"part0"}));
  }
}

TEST_P(Contract, AFlippedBitIsNeverSilentWhereThereIsAChecksum) {
  if (!kind().notices_flips) GTEST_SKIP() << "it has no checksum";
  const std::string bytes = FirstFile();
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] ^= static_cast<char>(1 << at % 8);
    const Drained result = ReadFirstFileAs(flipped);
    ASSERT_TRUE(absl::IsOutOfRange(result.status) ? result.records == per_file_[0]
                                                  : absl::IsDataLoss(result.status))
        << at;
  }
}

}  // namespace
}  // namespace feedline
