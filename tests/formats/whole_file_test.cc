#include "feedline/formats/whole_file.h"

#include "feedline/tests/formats/cursor_testing.h"

namespace feedline {
namespace {

TEST(WholeFile, InflatesOnlyIfAskedAndSkipsOnlyDamage) {
  FakeFiles files;
  std::vector<Damage> damage;
  const auto read = [&](Compression compression) {
    return Drain(
        OpenWholeFile(files, "f", {.compression = compression, .on_damage = ListIn(damage)}));
  };
  FakeFile& file = files.Put("f", Compress("text", Compression::kGzip));
  EXPECT_EQ(read(Compression::kNone).records, Strings{file.bytes});
  EXPECT_EQ(read(Compression::kAuto).records, Strings{"text"});
  EXPECT_TRUE(Fails(read(Compression::kZlib).status, StatusCode::kDataLoss, {"'f'", "to GZIP"}));
  EXPECT_TRUE(damage.empty());

  file.bytes.pop_back();
  const Drained result = read(Compression::kGzip);
  EXPECT_OK(result.status);
  EXPECT_EQ(result.records, Strings{});
  EXPECT_EQ(damage.size(), 1);
}

}  // namespace
}  // namespace feedline
