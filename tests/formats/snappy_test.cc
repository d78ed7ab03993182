#include <random>

#include "feedline/io/stream/snappy_blocks.h"
#include "feedline/tests/formats/cursor_testing.h"
#include "snappy.h"

namespace feedline {
namespace {

std::string Length(size_t length) {
  return {static_cast<char>(length >> 24), static_cast<char>(length >> 16),
          static_cast<char>(length >> 8), static_cast<char>(length)};
}

// Hadoop's groups hold up to three blocks here, and an empty one ends the file.
std::string Pack(std::string_view plain, size_t block_bytes, bool hadoop) {
  std::string file;
  for (size_t at = 0; at < plain.size(); at += block_bytes) {
    if (hadoop && at / block_bytes % 3 == 0) {
      file += Length(plain.substr(at, 3 * block_bytes).size());
    }
    const std::string_view block = plain.substr(at, block_bytes);
    std::string raw;
    snappy::Compress(block.data(), block.size(), &raw);
    file += Length(raw.size()) + raw;
  }
  return hadoop ? file + Length(0) : file;
}

class Snappy : public testing::TestWithParam<bool> {
 protected:
  Drained Read(std::string bytes, Compression setting = Compression::kAuto,
               const std::string& name = "f") {
    files_.Put(name, std::move(bytes));
    return Drain(OpenRecords(files_, name, {.compression = setting}));
  }

  FakeFiles files_;
};
INSTANTIATE_TEST_SUITE_P(TensorFlowAndHadoop, Snappy, testing::Bool());

TEST_P(Snappy, IsRecognisedAndReadWithAnyBlockSize) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    Strings records(1 + random() % 8);
    for (std::string& record : records) {
      record = RandomBytes(random() % (2 << round % 15), random(), round % 2 == 0 ? 256 : 2);
    }
    const std::string packed = Pack(Frames(records), 1 + random() % (4 << round % 17), GetParam());
    const Drained result = Read(packed);
    ASSERT_OK(result.status) << round;
    ASSERT_TRUE(result.records == records) << round;
    files_.Put("pipe", packed).is_pipe = true;
    files_.Get("pipe").max_read = 5;
    ASSERT_TRUE(Drain(OpenRecords(files_, "pipe", {.compression = Compression::kAuto})).records ==
                records)
        << round;
  }
}

TEST_P(Snappy, NoCutOrFlippedBitGoesUnnoticed) {
  const Strings records = {RandomBytes(300, 1, 3)};
  const std::string packed = Pack(Frames(records), 70, GetParam());
  for (size_t size = 1; size < packed.size() - (GetParam() ? 4 : 0); ++size) {
    ASSERT_TRUE(Fails(Read(packed.substr(0, size)).status, StatusCode::kDataLoss)) << size;
  }
  for (size_t bit = 0; bit < 8 * packed.size(); ++bit) {
    std::string flipped = packed;
    flipped[bit / 8] ^= static_cast<char>(1 << bit % 8);
    const Drained result = Read(flipped, Compression::kSnappy);
    ASSERT_TRUE(result.status.ok() ? result.records == records : absl::IsDataLoss(result.status))
        << bit;
  }
}

TEST_P(Snappy, AWrongSettingNamesTheRightOne) {
  EXPECT_TRUE(Fails(Read(Pack(Frames({"a"}), 99, GetParam()), Compression::kNone).status,
                    StatusCode::kDataLoss, {"to SNAPPY"}));
  EXPECT_TRUE(
      Fails(Read(Frames({"a"}), Compression::kSnappy).status, StatusCode::kDataLoss, {"to NONE"}));
}

TEST_P(Snappy, AnEmptyFileHasNoRecords) {
  const Drained result = Read(Pack("", 99, GetParam()), Compression::kAuto, "f.snappy");
  EXPECT_OK(result.status);
  EXPECT_EQ(result.records, Strings{});
}

// The library's check of a whole block is the reference for that of its start.
TEST_P(Snappy, EveryStartOfASoundFileIsSound) {
  const std::string packed = Pack(RandomBytes(3000, 1, 3) + RandomBytes(500, 2), 2000, GetParam());
  for (size_t size = 13; size <= packed.size(); ++size) {
    ASSERT_TRUE(StartsSoundSnappy(packed.substr(0, size))) << size;
  }
}

}  // namespace
}  // namespace feedline
