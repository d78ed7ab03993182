#include "feedline/io/storage/file_patterns.h"

#include "feedline/io/storage/shard_names.h"
#include "feedline/tests/support/fake_files.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using Names = std::vector<std::string>;

// An embedder's file system has the default Glob, which takes `**` for `*`.
TEST(ExpandPatterns, CrossesTheFoldersOfAFileSystemThatOnlyLists) {
  const Names data = {"s://b/a/deep/1", "s://b/a/deep/er/2", "s://b/c*/3", "s://b/d"};
  FakeFiles files;
  for (const std::string& path : data) files.Put(path, "");
  for (const char* path : {"s://b/_SUCCESS", "s://b/a/.git/x"}) files.Put(path, "");
  for (const char* name : {"s://b", "s://b/", "s://b/*", "s://b/**", "s://b/**/?"}) {
    EXPECT_EQ(Must(ExpandPatterns(files, Names{name})), data) << name;
  }
  EXPECT_EQ(Must(files.Glob("s://b/**")).size(), 4);
}

TEST(ExpandPatterns, FindsDatabasesBelowAFolderThatIsNone) {
  FakeFiles files;
  for (const char* path : {"d/a/data.mdb", "d/a/lock.mdb", "d/a/old/data.mdb", "d/b/data.mdb"}) {
    files.Put(path, "");
  }
  EXPECT_EQ(Must(ExpandPatterns(files, Names{"d/*"}, "data.mdb")),
            (Names{"d/a/data.mdb", "d/b/data.mdb"}));
  EXPECT_EQ(Must(ExpandPatterns(files, Names{"d"}, "data.mdb")).size(), 3);
}

TEST(ExpandPatterns, GivesASchemaOnlyToAPatternThatSaysHowItEnds) {
  FakeFiles files;
  for (const char* path : {"d/a/part.tfrecord", "d/a/schema.pbtxt"}) files.Put(path, "");
  for (const char* name : {"d/*/*.pbtxt", "d/**/*.pbtxt", "d/a/schema.pbtxt"}) {
    EXPECT_EQ(Must(ExpandPatterns(files, Names{name})), Names{"d/a/schema.pbtxt"}) << name;
  }
  for (const char* name : {"d", "d/*/*", "d/**/*", "d/**/[ps]*"}) {
    EXPECT_EQ(Must(ExpandPatterns(files, Names{name})), Names{"d/a/part.tfrecord"}) << name;
  }
}

TEST(ExpandPatterns, AShortNameStandsForAllItsShards) {
  const Names shards = {"d/a-00000-of-00002.tfrecord.gz", "d/a-00001-of-00002.tfrecord.gz"};
  const Names name = {"d/a@2.tfrecord.gz"};
  FakeFiles files;
  files.Put(shards[0], "");
  EXPECT_TRUE(Fails(ExpandPatterns(files, name), StatusCode::kNotFound, {shards[1], "missing"}));
  files.Put(shards[1], "");
  EXPECT_EQ(Must(ExpandPatterns(files, name)), shards);
  files.Put(name[0], "");
  EXPECT_EQ(Must(ExpandPatterns(files, name)), name);
}

TEST(ShardsNamedBy, TakesOnlyACountInTheLastPart) {
  EXPECT_EQ(Must(ShardsNamedBy("me@2/a@b@1")), Names{"me@2/a@b-00000-of-00001"});
  for (const char* name : {"a", "a@", "icon@2x.png", "a@2/b", "sftp://me@10.0.0.1/a"}) {
    EXPECT_EQ(Must(ShardsNamedBy(name)), Names()) << name;
  }
  for (const char* name : {"a@0", "a@100000.gz", "a@99999999999999999999"}) {
    EXPECT_TRUE(Fails(ShardsNamedBy(name), StatusCode::kInvalidArgument, {name}));
  }
}

}  // namespace
}  // namespace feedline
