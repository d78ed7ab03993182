// Each reader on a cached file, and the two implementations of CRC-32C and of inflate.
#include <benchmark/benchmark.h>
#include <lmdb.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <random>

#include "feedline/base/crc32c.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/io/stream/inflater.h"
#include "feedline/queues/queue.h"
#include "feedline/readers/lmdb_cursor.h"
#include "feedline/readers/reader.h"

namespace feedline {
namespace {

constexpr size_t kFileBytes = size_t{16} << 20;

void Check(const Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s\n", status.ToString().c_str());
  std::exit(1);
}

// Names that repeat and numbers that do not, which compresses about as an Example does.
std::vector<std::string> MakeRecords(size_t record_bytes) {
  std::minstd_rand random(1);
  std::vector<std::string> records(kFileBytes / record_bytes);
  for (std::string& record : records) {
    for (int field = 0; record.size() < record_bytes; ++field) {
      record += Cat("feature_", field % 40, '=', random() % 100'000, ',');
    }
    record.resize(record_bytes);
  }
  return records;
}

struct TemporaryFile {
  ~TemporaryFile() { unlink(path.c_str()); }
  const std::string path = Cat(P_tmpdir, "/feedline-readers-bench-", getpid());
};

void WriteLmdb(const std::string& path, std::vector<std::string> records) {
  const auto check = [](int result) {
    if (result != MDB_SUCCESS) Check(errors::Unknown(mdb_strerror(result)));
  };
  MDB_env* environment = nullptr;
  MDB_txn* transaction = nullptr;
  MDB_dbi database = 0;
  check(mdb_env_create(&environment));
  check(mdb_env_set_mapsize(environment, 8 * kFileBytes));
  check(mdb_env_open(environment, path.c_str(), MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600));
  check(mdb_txn_begin(environment, nullptr, 0, &transaction));
  check(mdb_dbi_open(transaction, nullptr, 0, &database));
  for (size_t i = 0; i < records.size(); ++i) {
    std::string name = Cat(10'000'000 + i);
    MDB_val key{name.size(), name.data()};
    MDB_val value{records[i].size(), records[i].data()};
    check(mdb_put(transaction, database, &key, &value, MDB_APPEND));
  }
  check(mdb_txn_commit(transaction));
  mdb_env_close(environment);
}

void WriteFile(const std::string& path, const ReaderFormat& format, size_t record_bytes) {
  std::vector<std::string> records = MakeRecords(record_bytes);
  if (format.keys == KeyStyle::kStored) return WriteLmdb(path, std::move(records));
  if (format.keys == KeyStyle::kName) records.resize(1);
  const auto out =
      OutputStream::Create(*LocalFileSystem(), path, format.compression, WriteMode::kInPlace)
          .value();
  for (const std::string& record : records) {
    Check(out->Write(format.keys == KeyStyle::kOffset ? tfrecord::Frame(record) : record));
    if (format.keys == KeyStyle::kLine) Check(out->Write("\n"));
  }
  Check(out->Close());
}

// One iteration is one file, read in chunks of `rows` as far as the tensor of values.
void Read(benchmark::State& state, const ReaderFormat& format, size_t record_bytes, int64_t rows) {
  const TemporaryFile file;
  WriteFile(file.path, format, record_bytes);
  const auto reader = std::make_shared<Reader>(format, *LocalFileSystem());
  const auto names = Queue::Create({.dtypes = {DT_STRING}}).value();
  const Tensor name = Tensor::String(file.path);
  const Tensor* component = &name;
  for (auto unused : state) {
    Check(names->Enqueue({&component, 1}, EnqueueMode::kOne, nullptr));
    const size_t total = format.keys == KeyStyle::kName ? 1 : kFileBytes / record_bytes;
    for (size_t done = 0; done < total;) {
      WaitSite site;
      Records records;
      Check(reader->Read(*names, rows, ReadMode::kAtHand, site, records));
      done += records.batch.size();
      benchmark::DoNotOptimize(records.Values(Shape{std::ssize(records.batch.values)}));
    }
  }
  state.SetItemsProcessed(reader->records_produced());
  state.SetBytesProcessed(reader->records_produced() * static_cast<int64_t>(record_bytes));
}
BENCHMARK_CAPTURE(Read, tfrecord_750, TfRecordFormat(), 750, 512);
BENCHMARK_CAPTURE(Read, tfrecord_750_one_at_a_time, TfRecordFormat(), 750, 1);
BENCHMARK_CAPTURE(Read, tfrecord_750_gzip, TfRecordFormat(Compression::kGzip), 750, 512);
BENCHMARK_CAPTURE(Read, tfrecord_110000, TfRecordFormat(), 110'000, 512);
BENCHMARK_CAPTURE(Read, text_line_130, TextLineFormat(0, Compression::kNone), 130, 512);
BENCHMARK_CAPTURE(Read, fixed_length_3073, FixedLengthFormat({3073}), 3073, 512);
BENCHMARK_CAPTURE(Read, lmdb_750, LmdbFormat(), 750, 512);
BENCHMARK_CAPTURE(Read, whole_file_110000, WholeFileFormat(), 110'000, 1);
BENCHMARK_CAPTURE(Read, identity, IdentityFormat(), 32, 1);

void Checksum(benchmark::State& state, uint32_t (*crc)(std::string_view)) {
  const std::string bytes(state.range(0), 'x');
  for (auto unused : state) benchmark::DoNotOptimize(crc(bytes));
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK_CAPTURE(Checksum, isal, Crc32c)->Arg(8)->Arg(750)->Arg(110'000);
BENCHMARK_CAPTURE(Checksum, portable, PortableCrc32c)->Arg(8)->Arg(750)->Arg(110'000);

void Gunzip(benchmark::State& state, InflateEngine engine) {
  static const std::string packed = [] {
    const TemporaryFile file;
    WriteFile(file.path, TfRecordFormat(Compression::kGzip), 750);
    return ReadWholeFile(*LocalFileSystem(), file.path, Limit::kRecordBytes).value();
  }();
  int64_t total = 0;
  for (auto unused : state) {
    ByteStream out(Inflater(ByteStream(MemorySource(packed)), Compression::kGzip, engine));
    out.MoveTo(UINT64_MAX);
    Check(out.status());
    total += static_cast<int64_t>(out.offset());
  }
  state.SetBytesProcessed(total);
}
BENCHMARK_CAPTURE(Gunzip, isal, InflateEngine::kFastest);
BENCHMARK_CAPTURE(Gunzip, zlib, InflateEngine::kZlib);

}  // namespace
}  // namespace feedline

BENCHMARK_MAIN();
