#include <fcntl.h>
#include <lmdb.h>
#include <unistd.h>

#include "feedline/readers/lmdb_cursor.h"
#include "feedline/tests/readers/reader_testing.h"

namespace feedline {

void WriteLmdb(const std::string& path, const Strings& records, bool duplicates) {
  unlink(path.c_str());
  MDB_env* environment = nullptr;
  MDB_txn* transaction = nullptr;
  MDB_dbi database = 0;
  ASSERT_EQ(mdb_env_create(&environment), 0);
  ASSERT_EQ(mdb_env_set_mapsize(environment, size_t{1} << 26), 0);
  ASSERT_EQ(mdb_env_open(environment, path.c_str(), MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0644),
            0);
  ASSERT_EQ(mdb_txn_begin(environment, nullptr, 0, &transaction), 0);
  ASSERT_EQ(mdb_dbi_open(transaction, nullptr, duplicates ? MDB_DUPSORT : 0, &database), 0);
  for (size_t i = 0; i < records.size(); ++i) {
    std::string name = Cat("key", 1000 + (duplicates ? i / 2 : i));
    MDB_val key{name.size(), name.data()};
    MDB_val value{records[i].size(), const_cast<char*>(records[i].data())};
    ASSERT_EQ(mdb_put(transaction, database, &key, &value, 0), 0);
  }
  ASSERT_EQ(mdb_txn_commit(transaction), 0);
  mdb_env_close(environment);
}

namespace {

class Lmdb : public testing::Test {
 protected:
  // Values of mixed sizes, the largest on pages of their own.
  static Strings Mixed(int count) {
    Strings records;
    for (int i = 0; i < count; ++i)
      records.push_back(RandomBytes(i % 50 == 3 ? 20'000 : i * 37 % 1500, i));
    return records;
  }

  FileSystem& files_ = *LocalFileSystem();
  const std::string folder_ = NewFolder();
  const std::string path_ = JoinPath(folder_, "data.mdb");
};

TEST_F(Lmdb, ReadsADeepTreeByFolderOrFileAndLeavesNoLockFile) {
  const Strings records = Mixed(2000);
  WriteLmdb(path_, records);
  StatusOr<CursorPtr> first = OpenLmdb(files_, folder_);
  EXPECT_TRUE(Drain(OpenLmdb(files_, path_)).records == records);
  EXPECT_TRUE(Drain(std::move(first)).records == records);
  EXPECT_EQ(Must(files_.List(folder_)), Strings{"data.mdb"});
}

TEST_F(Lmdb, GivesEveryValueOfAKeyAndResumesAmongThem) {
  WriteLmdb(path_, {"a", "b", "c", "d", "e"}, /*duplicates=*/true);
  const CursorPtr cursor = Must(OpenLmdb(files_, path_));
  RecordBatch batch;
  ASSERT_EQ(Must(cursor->Next(3, batch)), 3);
  EXPECT_EQ(batch.keys[1], "key1000");
  EXPECT_EQ(Drain(OpenLmdb(files_, path_, {.start = cursor->position()})).records,
            (Strings{"d", "e"}));
}

TEST_F(Lmdb, NoFlippedBitOfTheStructureCrashesOrDropsARecord) {
  constexpr size_t kPageBytes = 4096;
  const Strings records = Mixed(20);
  WriteLmdb(path_, records);
  const std::string bytes = Must(ReadWholeFile(files_, path_, Limit::kRecordBytes));
  std::vector<size_t> places;
  for (size_t at = 0; at < bytes.size(); ++at) {
    const bool in_header = at % kPageBytes < (at < 2 * kPageBytes ? 144 : 32);
    const bool in_node_header = bytes.substr(at, 14).find("key1") != std::string::npos;
    if (in_header || in_node_header) places.push_back(at);
  }
  const int file = open(path_.c_str(), O_WRONLY);
  int refused = 0;
  for (const size_t at : places) {
    for (int bit = 0; bit < 8; ++bit) {
      const char flipped = static_cast<char>(bytes[at] ^ 1 << bit);
      ASSERT_EQ(pwrite(file, &flipped, 1, at), 1);
      const Drained result = Drain(OpenLmdb(files_, path_));
      ASSERT_TRUE(!result.status.ok() || result.records.size() == records.size())
          << at << ' ' << bit;
      refused += result.status.ok() ? 0 : 1;
    }
    ASSERT_EQ(pwrite(file, &bytes[at], 1, at), 1);
  }
  close(file);
  EXPECT_GT(refused, 1000);
}

TEST_F(Lmdb, OtherFilesAreRefused) {
  EXPECT_TRUE(Fails(OpenLmdb(files_, folder_), StatusCode::kNotFound, {"data.mdb"}));
  ASSERT_OK(WriteFileAtomically(files_, path_, std::string(9000, 'x')));
  EXPECT_TRUE(Fails(OpenLmdb(files_, path_), StatusCode::kDataLoss, {"data.mdb", "found text"}));
  FakeFiles remote;
  remote.Put("db", "");
  EXPECT_TRUE(Fails(OpenLmdb(remote, "db"), StatusCode::kUnimplemented, {"local"}));
}

}  // namespace
}  // namespace feedline
