// The index and fetching by number, against the cursors. tests/python has the cases of processes.
#include <gmock/gmock.h>
#include <lmdb.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "feedline/base/interruption.h"
#include "feedline/formats/fixed_length.h"
#include "feedline/formats/lines.h"
#include "feedline/formats/table/table_file.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/formats/whole_file.h"
#include "feedline/io/storage/fetcher.h"
#include "feedline/loaders/fetch/record_fetch.h"
#include "feedline/loaders/order/frame_starts.h"
#include "feedline/readers/lmdb_cursor.h"
#include "feedline/tests/support/fake_files.h"
#include "feedline/tests/support/status_matchers.h"
#include "snappy.h"

namespace feedline::loaders {
namespace {

using Strings = std::vector<std::string>;
using tfrecord::Frame;

Format Frames() { return {.records = TfRecordFormat()}; }

Strings SomeRecords(size_t count, uint32_t seed, size_t longest = 2000) {
  std::mt19937 random(seed);
  const std::string pool = RandomBytes(2 * longest + 50'000, seed, 20);
  Strings records;
  for (size_t i = 0; i < count; ++i) {
    records.push_back(pool.substr(random() % 50'000, i % 50 == 7 ? 0 : random() % longest));
  }
  return records;
}

std::string Framed(const Strings& records) {
  std::string bytes;
  for (const std::string& record : records) bytes += Frame(record);
  return bytes;
}

class IndexTest : public testing::Test {
 protected:
  IndexTest() { setenv("XDG_CACHE_HOME", cache_.c_str(), 1); }

  std::string Write(std::string_view name, std::string_view bytes) {
    std::string path = JoinPath(data_, name);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  static LoaderOptions Options(Strings files,
                               std::shared_ptr<FileSystem> system = LocalFileSystem()) {
    return {.files = std::move(files), .threads = 3, .file_system = Fetcher(std::move(system))};
  }

  Strings CachedIndexes() const {
    Strings paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(cache_)) {
      if (entry.is_regular_file() && entry.file_size() > 0) paths.push_back(entry.path());
    }
    return paths;
  }

  static StatusOr<Strings> All(const IndexPtr& index) {
    std::vector<int64_t> numbers(index->records());
    std::iota(numbers.begin(), numbers.end(), 0);
    FL_ASSIGN_OR_RETURN(const FetchedRecords all, RecordFetcher(index).Request(numbers)->Get());
    return Strings(all.values.begin(), all.values.end());
  }

  // Runs, strides and scattered numbers with repeats, on several threads at once.
  static void ExpectAgreesWithCursors(const LoaderOptions& options, const Format& format) {
    RecordBatch model;
    std::vector<Origin> origins;
    for (int64_t file = 0; file < std::ssize(options.files); ++file) {
      const CursorPtr cursor = Must(format.records.open(*options.file_system, options.files[file],
                                                        {.compression = Compression::kAuto}));
      while (Must(cursor->Next(1, model)) > 0) {
        origins.push_back(
            {file, cursor->position().index - 1, static_cast<int64_t>(model.offsets.back())});
      }
    }
    const IndexPtr index = Must(Index::Open(options, format));
    ASSERT_EQ(index->records(), std::ssize(model));
    const RecordFetcher fetcher(index);
    const auto check = [&](uint32_t seed) {
      std::mt19937 random(seed);
      for (const uint32_t stride : {1, 2, 3, 40, 900}) {
        std::vector<int64_t> numbers;
        size_t bytes = 0;
        for (size_t at = random() % model.size(); at < model.size() && numbers.size() < 700;
             at += seed % 2 == 0 ? stride : random() % (2 * stride)) {
          numbers.push_back(static_cast<int64_t>(at));
          bytes +=
              model.values[at].size() + (format.records.has_keys() ? model.keys[at].size() : 0);
        }
        const FetchedRecords found = Must(fetcher.Request(numbers)->Get());
        const std::vector<Place> places = Must(index->Locate(numbers));
        ASSERT_EQ(found.values.size(), numbers.size());
        EXPECT_LE(found.bytes, 2 * bytes);
        for (size_t i = 0; i < numbers.size(); ++i) {
          const Origin& origin = origins[numbers[i]];
          ASSERT_TRUE(found.values[i] == model.values[numbers[i]]) << numbers[i];
          if (format.records.has_keys()) {
            ASSERT_EQ(found.keys[i], model.keys[numbers[i]]);
            continue;
          }
          ASSERT_EQ(
              std::tie(found.origins[i].file, found.origins[i].index, found.origins[i].offset),
              std::tie(origin.file, origin.index, origin.offset));
          ASSERT_EQ(places[i].offset, static_cast<uint64_t>(origin.offset));
        }
      }
    };
    std::vector<std::jthread> threads;
    for (uint32_t seed = 0; seed < 4; ++seed) threads.emplace_back(check, seed);
  }

  const std::string data_ = NewFolder();
  const std::string cache_ = NewFolder();
};

TEST_F(IndexTest, FramesInEveryCompressionLocalOrRemote) {
  const auto store = std::make_shared<FakeFiles>();
  Strings paths;
  for (const Compression compression :
       {Compression::kNone, Compression::kGzip, Compression::kZlib}) {
    for (const Strings& records :
         {SomeRecords(900, paths.size()), Strings(), SomeRecords(4, 1, 700'000)}) {
      const std::string bytes = Compress(Framed(records), compression);
      paths.push_back(Write(Cat(paths.size()), bytes));
      store->Put(paths.back(), bytes);
    }
  }
  ExpectAgreesWithCursors(Options(paths), Frames());
  ExpectAgreesWithCursors(Options(paths, store), Frames());
}

TEST_F(IndexTest, LinesWindowsAndWholeFiles) {
  std::string text = "header\n";
  for (const std::string& line : SomeRecords(900, 5)) text += line + "\r\n";
  const LoaderOptions options =
      Options({Write("plain", text), Write("packed.gz", Compress(text, Compression::kGzip))});
  ExpectAgreesWithCursors(options, {.name = "lines", .records = TextLineFormat(1)});
  for (const int64_t hop : {300, 1700}) {
    ExpectAgreesWithCursors(options,
                            {.name = Cat(hop), .records = FixedLengthFormat({1000, 3, 2, hop})});
  }
  ExpectAgreesWithCursors(Options({Write("a", "one"), Write("b", ""),
                                   Write("c.gz", Compress("three", Compression::kGzip))}),
                          {.name = "files", .records = WholeFileFormat()});
}

TEST_F(IndexTest, TranscodedRowsAreCopied) {
  std::string text = "number,word\n";
  for (const std::string& word : SomeRecords(300, 6)) text += Cat("1,x", word, '\n');
  std::string wide = "\xff\xfe";
  for (const char each : text) wide += {each, '\0'};
  const auto open = [](FileSystem& files, const std::string& path,
                       const CursorOptions& options) -> StatusOr<CursorPtr> {
    FL_ASSIGN_OR_RETURN(const auto table,
                        table::TableFile::Inspect(files, path, Compression::kAuto, {}));
    return table.OpenRows(options);
  };
  ExpectAgreesWithCursors(Options({Write("wide.csv", wide)}),
                          {.name = "csv", .records = {.open = open}});
}

TEST_F(IndexTest, SnappyRecordsAreCopied) {
  const auto pack = [](const std::string& plain) {
    std::string raw;
    snappy::Compress(plain.data(), plain.size(), &raw);
    const auto byte = [&](int shift) { return static_cast<char>(raw.size() >> shift); };
    return Cat(byte(24), byte(16), byte(8), byte(0), raw);
  };
  const std::string bytes =
      pack(Framed(SomeRecords(200, 14))) + pack(Framed(SomeRecords(3, 15, 200'000)));
  const LoaderOptions options = Options({Write("f.snappy", bytes)});
  ExpectAgreesWithCursors(options, Frames());
  ExpectAgreesWithCursors(options,
                          {.name = "windows", .records = FixedLengthFormat({1000, 0, 0, 300})});
}

TEST_F(IndexTest, LmdbKeysAndValues) {
  for (const unsigned flags : {0, MDB_DUPSORT}) {
    const std::string path = JoinPath(data_, Cat(flags));
    MDB_env* environment = nullptr;
    MDB_txn* transaction = nullptr;
    MDB_dbi database = 0;
    ASSERT_EQ(mdb_env_create(&environment), 0);
    ASSERT_EQ(mdb_env_set_mapsize(environment, size_t{1} << 26), 0);
    ASSERT_EQ(mdb_env_open(environment, path.c_str(), MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0644),
              0);
    ASSERT_EQ(mdb_txn_begin(environment, nullptr, 0, &transaction), 0);
    ASSERT_EQ(mdb_dbi_open(transaction, nullptr, flags, &database), 0);
    std::mt19937 random(flags);
    for (std::string record : SomeRecords(900, 16, flags == 0 ? 6000 : 300)) {
      std::string name = Cat(random() % (flags == 0 ? 100'000 : 1 + random() % 200));
      record += '.';
      MDB_val key{name.size(), name.data()};
      MDB_val value{record.size(), record.data()};
      ASSERT_EQ(mdb_put(transaction, database, &key, &value, 0), 0);
    }
    ASSERT_EQ(mdb_txn_commit(transaction), 0);
    mdb_env_close(environment);
    ExpectAgreesWithCursors(Options({path}), {.name = "lmdb", .records = LmdbFormat()});
  }
}

TEST_F(IndexTest, WholeFilesAreReadOnceAndDamagedOnesLeftOut) {
  const std::string packed = Compress(RandomBytes(5000, 17), Compression::kGzip);
  LoaderOptions options =
      Options({Write("a", "one"), Write("b.gz", packed.substr(0, 4000)), Write("c", "three")});
  int opened = 0;
  const auto open = [&](FileSystem& files, const std::string& path, const CursorOptions& wanted) {
    ++opened;
    return OpenWholeFile(files, path, wanted);
  };
  const Format format{.name = "files", .records = {.keys = KeyStyle::kName, .open = open}};
  options.threads = 1;
  options.on_damage = OnDamage::kSkip;
  options.warn = [](std::string_view) {};
  EXPECT_EQ(Must(All(Must(Index::Open(options, format)))), (Strings{"one", "three"}));
  opened = 0;
  EXPECT_EQ(Must(Index::Open(options, format))->skipped(), 1);
  EXPECT_EQ(opened, 1);
  options.on_damage = OnDamage::kRaise;
  EXPECT_TRUE(Fails(Index::Open(options, format), StatusCode::kDataLoss, {"b.gz"}));
}

TEST_F(IndexTest, ALargeFileHasOneDigestHoweverItIsRead) {
  Strings records = SomeRecords(14'000, 7);
  records.push_back(Framed(SomeRecords(6000, 8)));  // The first guess of a boundary lies in it.
  records.emplace_back("last");
  for (const Strings& contents : {records, SomeRecords(18'000, 9)}) {
    const std::string bytes = Framed(contents);
    LoaderOptions serial = Options({Write("copy", bytes)});
    serial.threads = 1;
    const IndexPtr index = Must(Index::Open(Options({Write("large", bytes)}), Frames()));
    EXPECT_EQ(index->files()[0].digest, Must(Index::Open(serial, Frames()))->files()[0].digest);
    EXPECT_TRUE(Must(All(index)) == contents);
  }
}

TEST_F(IndexTest, TheDigestIsPinnedAndNoticesEditsAndOrder) {
  auto of = [&, files = 0](const Strings& records, Compression compression) mutable {
    const std::string path = Write(Cat(files++), Compress(Framed(records), compression));
    return Must(Index::Open(Options({path}), Frames()))->files()[0].digest;
  };
  const uint64_t plain = of({"123456789", ""}, Compression::kNone);
  constexpr uint64_t kFactor = 0x9e3779b97f4a7c15;
  EXPECT_EQ(plain, ((1 + (uint64_t{9} << 32) + 0xe3069283) * kFactor + 1) * kFactor);
  EXPECT_EQ(of({"123456789", ""}, Compression::kGzip), plain);
  EXPECT_NE(of({"", "123456789"}, Compression::kNone), plain);
  EXPECT_NE(of({"123456780", ""}, Compression::kNone), plain);
}

TEST_F(IndexTest, DamageAnywhereInAnIndexIsRepaired) {
  const Strings records = SomeRecords(600, 10);
  const LoaderOptions options =
      Options({Write("f", Compress(Framed(records), Compression::kGzip))});
  Must(Index::Open(options, Frames()));
  const std::string path = CachedIndexes().at(0);
  const std::string sound = Must(ReadWholeFile(*LocalFileSystem(), path, Limit::kRecordBytes));
  for (size_t back = 1; back < sound.size(); back += 1 + back / 2) {
    for (const bool late : {false, true}) {
      IndexPtr index = late ? Must(Index::Open(options, Frames())) : nullptr;
      std::string damaged = sound;
      damaged[sound.size() - back] ^= 16;
      std::ofstream(path, std::ios::binary) << (back % 4 == 0 ? sound.substr(back) : damaged);
      if (!late) index = Must(Index::Open(options, Frames()));
      ASSERT_TRUE(Must(All(index)) == records) << back;
    }
  }
}

TEST_F(IndexTest, AnIndexThatIsDeletedInUseIsBuiltAgain) {
  const IndexPtr index = Must(Index::Open(Options({Write("f", Framed({"a", "b"}))}), Frames()));
  std::filesystem::remove_all(cache_);
  EXPECT_EQ(Must(All(index)), (Strings{"a", "b"}));
}

TEST_F(IndexTest, AFileThatChangesIsAnErrorAndNeverOtherData) {
  for (const Format& format : {Frames(), Format{.name = "files", .records = WholeFileFormat()}}) {
    const IndexPtr index = Must(Index::Open(Options({Write("f", Framed({"one", "two"}))}), format));
    std::filesystem::rename(Write("new", Framed({"one", "owt"})), JoinPath(data_, "f"));
    EXPECT_TRUE(Fails(All(index), StatusCode::kFailedPrecondition, {"/f'", "has changed"}));
    EXPECT_THAT(Must(All(Must(Index::Open(Options({JoinPath(data_, "f")}), format)))).back(),
                testing::HasSubstr("owt"));
  }
}

TEST_F(IndexTest, DamageIsLeftOutOnlyOnRequestAndAlwaysTold) {
  std::string bytes;
  for (int i = 0; i < 103; ++i) {
    bytes += Frame("good") + Frame("bad");
    bytes.back() ^= 1;
  }
  LoaderOptions options = Options({Write("f", bytes)});
  for (int reuse = 0; reuse < 2; ++reuse) {
    options.on_damage = OnDamage::kRaise;
    EXPECT_TRUE(Fails(Index::Open(options, Frames()), StatusCode::kDataLoss,
                      {"record 1 at offset 20", "/f'"}));
    Strings warnings;
    options.warn = [&](std::string_view warning) { warnings.emplace_back(warning); };
    options.on_damage = OnDamage::kSkip;
    options.max_skipped = 103;
    const IndexPtr index = Must(Index::Open(options, Frames()));
    EXPECT_EQ(index->skipped(), 103);
    EXPECT_EQ(Must(All(index)), Strings(103, "good"));
    EXPECT_EQ(warnings.size(), 101);
    options.max_skipped = 102;
    EXPECT_TRUE(Fails(Index::Open(options, Frames()), StatusCode::kDataLoss, {"limit of 102"}));
  }
}

TEST_F(IndexTest, TheRecordsAheadOfACutInGzipCanAllBeFetched) {
  const Strings records = SomeRecords(900, 11);
  const std::string bytes = Compress(Framed(records), Compression::kGzip);
  LoaderOptions options = Options({Write("f", bytes.substr(0, bytes.size() * 4 / 5))});
  options.on_damage = OnDamage::kSkip;
  options.warn = [](std::string_view) {};
  const Strings found = Must(All(Must(Index::Open(options, Frames()))));
  EXPECT_GT(found.size(), 600);
  EXPECT_TRUE(std::equal(found.begin(), found.end(), records.begin()));
}

TEST_F(IndexTest, AStoreGivesOnlyWhatIsAskedFor) {
  const auto store = std::make_shared<FakeFiles>();
  store->Put("f", Framed(Strings(2000, RandomBytes(1500, 12))));
  ASSERT_OK(Index::WriteBeside(Options({"f"}, store), Frames()));
  const uint64_t before = store->bytes_read();
  const IndexPtr index = Must(Index::Open(Options({"f"}, store), Frames()));
  EXPECT_TRUE(index->any_remote());
  EXPECT_EQ(Must(RecordFetcher(index).Request({3, 4, 1000, 1999})->Get()).values.size(), 4);
  EXPECT_LT(store->bytes_read() - before, 100'000);
}

TEST_F(IndexTest, OpeningCanBeInterruptedAndRefusesPipes) {
  const auto store = std::make_shared<FakeFiles>();
  store->Put("f", Frame("a")).is_pipe = true;
  EXPECT_TRUE(Fails(Index::Open(Options({"f"}, store), Frames()), StatusCode::kFailedPrecondition,
                    {"'f' is a pipe"}));
  const auto stop = [] { return errors::Cancelled("stop"); };
  const ScopedInterruption interruption(stop);
  EXPECT_TRUE(
      Fails(Index::Open(Options({Write("f", Frame("a"))}), Frames()), StatusCode::kCancelled));
}

TEST_F(IndexTest, FrameStartsAreTheSameByHopsAndByTheIndex) {
  for (const size_t small_ones : {5, 300'000}) {
    Strings records(small_ones, "s");
    records.insert(records.end(), {Framed(SomeRecords(900, 13)), "z"});
    const std::string bytes = Framed(records);
    const uint64_t inner = 17 * small_ones;
    const std::string path = Write(Cat(small_ones), bytes);
    EXPECT_THAT(Must(FindFrameStarts(
                    Options({path}), path,
                    {0, 1, inner, inner + 1, inner + 500'000, bytes.size() - 1, UINT64_MAX})),
                testing::ElementsAre(0, 17, inner, bytes.size() - 17, bytes.size() - 17,
                                     bytes.size(), bytes.size()));
    EXPECT_EQ(CachedIndexes().size(), small_ones == 5 ? 0 : 1);
  }
}

}  // namespace
}  // namespace feedline::loaders
