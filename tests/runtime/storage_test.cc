// Sessions over files that are damaged, empty or slow.
#include <condition_variable>
#include <future>
#include <thread>

#include "feedline/base/interruption.h"
#include "feedline/tests/runtime/toy_graph.h"
#include "feedline/tests/support/fake_files.h"

namespace feedline {
namespace {

using enum StatusCode;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// Opening or reading one of its files waits for as long as it is held.
class SlowFiles final : public FileSystem {
 public:
  // Holds the opening or, given an offset, the reads that start in the two mebibytes from there.
  void Hold(const std::string& path, uint64_t offset = 0) {
    const std::lock_guard lock(mutex_);
    held_ = path;
    offset_ = offset;
    changed_.notify_all();
  }
  void Release() { Hold(""); }
  void AwaitWaiter() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return waiters_ > 0; });
  }

  StatusOr<std::unique_ptr<InputFile>> Open(const std::string& path) override {
    FL_RETURN_IF_ERROR(Pass(path, 0));
    FL_ASSIGN_OR_RETURN(std::unique_ptr<InputFile> file, disk.Open(path));
    return std::make_unique<Input>(*this, path, std::move(file));
  }
  StatusOr<FileInfo> Stat(const std::string& path) override { return disk.Stat(path); }
  StatusOr<std::vector<std::string>> List(const std::string& path) override {
    return disk.List(path);
  }

  FakeFiles disk;

 private:
  struct Input final : InputFile {
    Input(SlowFiles& files, std::string path, std::unique_ptr<InputFile> file)
        : files(files), path(std::move(path)), file(std::move(file)) {}

    StatusOr<size_t> Read(uint64_t offset, std::span<char> out) override {
      FL_RETURN_IF_ERROR(files.Pass(path, offset));
      return file->Read(offset, out);
    }
    std::optional<uint64_t> size() const override { return file->size(); }

    SlowFiles& files;
    const std::string path;
    const std::unique_ptr<InputFile> file;
  };

  // It asks with its lock held, as a simple file system would.
  Status Pass(const std::string& path, uint64_t offset) {
    std::unique_lock lock(mutex_);
    ++waiters_;
    Status status;
    while (status.ok() && path == held_ && offset >= offset_ && offset < offset_ + (2 << 20)) {
      changed_.notify_all();
      changed_.wait_for(lock, 2ms);
      status = ScopedInterruption::Check();
    }
    --waiters_;
    return status;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string held_;
  uint64_t offset_ = 0;
  int waiters_ = 0;
};

// Each gives the numbers of the files "a", "b" and "c" from a fetch named "batch".
struct StoreLayout {
  const char* name;
  void (*build)(ToyGraph& g);
};

void Direct(ToyGraph& g) { g.Read("batch", g.Names({"a", "b", "c"})); }

void Single(ToyGraph& g) {
  g.Fill(g.Fifo("q", 500), g.Read("rows", g.Names({"a", "b", "c"})));
  g.DequeueUpTo("batch", "q", 10);
}

void Chained(ToyGraph& g) {
  g.Fill(g.Shuffle("first", 500, 30), g.Read("rows", g.Names({"a", "b", "c"})));
  g.Fill(g.Fifo("q", 500), g.Jitter("x", g.Dequeue("one", "first")));
  g.DequeueUpTo("batch", "q", 10);
}

void InBatches(ToyGraph& g) {
  g.Runner(g.Fifo("q", 500),
           {g.EnqueueMany("put", "q", g.Read("rows", g.Names({"a", "b", "c"}), 7))});
  g.DequeueUpTo("batch", "q", 10);
}

void TwoReaders(ToyGraph& g) {
  g.Names({"a", "b", "c"});
  g.Runner(g.Fifo("q", 500), {g.Enqueue("put0", "q", g.Read("rows0", "names")),
                              g.Enqueue("put1", "q", g.Read("rows1", "names"))});
  g.DequeueUpTo("batch", "q", 10);
}

void SharedReader(ToyGraph& g) {
  g.Read("rows", g.Names({"a", "b", "c"}));
  g.Runner(g.Fifo("q", 500),
           {g.Enqueue("put0", "q", "rows"), g.Enqueue("put1", "q", g.Jitter("x", "rows"))});
  g.DequeueUpTo("batch", "q", 10);
}

class Files : public testing::TestWithParam<std::tuple<StoreLayout, SessionOptions>> {
 protected:
  Files() {
    std::get<0>(GetParam()).build(g);
    files->disk.Put("a", Lines(Iota(0, 100)));
    files->disk.Put("b", b);
    files->disk.Put("c", Lines(Iota(200, 300)));
  }

  std::unique_ptr<Session> Open() {
    SessionOptions options = std::get<1>(GetParam());
    options.file_system = files;
    return g.Open(options);
  }

  std::unique_ptr<Session> Start(std::string_view snapshot = {}) {
    std::unique_ptr<Session> session = Open();
    if (!snapshot.empty()) {
      EXPECT_OK(session->Restore(snapshot));
    }
    EXPECT_OK(session->StartQueueRunners());
    return session;
  }

  void ExpectTheRest(Numbers rows, Session& session) {
    EXPECT_TRUE(Fails(Drain(session, "batch", rows), kOutOfRange));
    EXPECT_EQ(Sorted(rows), Iota(0, 300));
  }

  const std::string b = Lines(Iota(100, 200));
  const std::shared_ptr<SlowFiles> files = std::make_shared<SlowFiles>();
  ToyGraph g;
};

class Faults : public Files {
 protected:
  // A snapshot from when the runners have met `code`, with the rows delivered before it.
  std::string SnapshotAtTheFault(StatusCode code, Numbers& rows) {
    const auto session = Start();
    EXPECT_TRUE(Fails(Drain(*session, "batch", rows), code));
    return Must(session->Snapshot());
  }
};

const auto kOptions =
    testing::Values(SessionOptions{.threads = 1, .fuse = false}, SessionOptions{.threads = 3},
                    SessionOptions{.threads = 2, .deterministic = true});
const auto kName = [](const auto& info) { return Cat(std::get<0>(info.param).name, info.index); };
const std::vector<StoreLayout> kWithRunners = {{"Single", Single},
                                               {"Chained", Chained},
                                               {"InBatches", InBatches},
                                               {"Joined", TwoReaders},
                                               {"SharedReader", SharedReader}};

INSTANTIATE_TEST_SUITE_P(Runners, Faults,
                         testing::Combine(testing::ValuesIn(kWithRunners), kOptions), kName);
INSTANTIATE_TEST_SUITE_P(Runners, Files,
                         testing::Combine(testing::ValuesIn(kWithRunners), kOptions), kName);
INSTANTIATE_TEST_SUITE_P(Callers, Files,
                         testing::Combine(testing::Values(StoreLayout{"Direct", Direct}), kOptions),
                         kName);

TEST_P(Faults, InParsingComeAgainUntilTheFileIsMended) {
  for (const size_t line : {0, 1, 57, 99}) {
    files->disk.Put("b", std::string(b).replace(4 * line, 3, "no number"));
    Numbers rows;
    std::string snapshot = SnapshotAtTheFault(kInvalidArgument, rows);
    const auto again = Start(snapshot);
    EXPECT_TRUE(Fails(Drain(*again, "batch", rows), kInvalidArgument));
    snapshot = Must(again->Snapshot());
    files->disk.Put("b", b);
    // Another lane may have delivered records from behind the bad one. The file is then known by
    // its first record, so mending that very one makes it another file.
    const bool shares_reader = std::string_view(std::get<0>(GetParam()).name) == "SharedReader";
    const Status restored = Open()->Restore(snapshot);
    if (line == 0 && shares_reader && !restored.ok()) {
      EXPECT_TRUE(Fails(restored, kFailedPrecondition, {"'b' has changed"}));
    } else {
      ExpectTheRest(rows, *Start(snapshot));
    }
  }
}

TEST_P(Faults, InReadingAreNotKept) {
  std::string padded = b;  // So long that its identity is read without meeting the fault.
  padded.insert(4 * 50, 1 << 20, ' ');
  files->disk.Put("b", padded).bad_at = 100'000;
  Numbers rows;
  const auto session = Start();
  EXPECT_FALSE(absl::IsOutOfRange(Drain(*session, "batch", rows)));
  const std::string snapshot = Must(session->Snapshot());
  files->disk.Put("b", b);
  ExpectTheRest(rows, *Start(snapshot));
}

TEST_P(Faults, OfAMissingFileAreNotKept) {
  files->disk.Remove("b");
  Numbers rows;
  const std::string snapshot = SnapshotAtTheFault(kNotFound, rows);
  files->disk.Put("b", b);
  ExpectTheRest(rows, *Start(snapshot));
}

TEST_P(Faults, DoNotLetAnotherFilePassForTheMendedOne) {
  files->disk.Put("b", std::string(b).replace(4 * 57, 3, "bad"));
  Numbers rows;
  const std::string snapshot = SnapshotAtTheFault(kInvalidArgument, rows);
  files->disk.Put("b", Lines(Iota(500, 600)));
  const Status restored = Open()->Restore(snapshot);
  // Of lanes that share a reader, one may fail before the other has passed on any of the file.
  const bool was_begun = std::ranges::any_of(rows, [](int64_t row) { return row / 100 == 1; });
  EXPECT_TRUE(Fails(restored, kFailedPrecondition, {"'b' has changed"}) ||
              (restored.ok() && !was_begun))
      << restored;
}

TEST_P(Files, ThatAreSilentHoldUpNothingElse) {
  for (const uint64_t offset : {0, 3 << 20}) {
    // So long that it is opened, and its first rows are read, without meeting the silence.
    if (offset > 0) files->disk.Put("b", std::string(b).insert(4 * 50, 12 << 20, ' '));
    files->Hold("b", offset);
    const auto session = Start();
    Numbers rows;
    for (StatusOr<TensorList> batch = TensorList(); batch.ok();) {
      batch = session->Run({}, {"batch"}, {}, {.timeout = 20ms});
      if (!batch.ok()) break;
      for (const int64_t row : (*batch)[0].flat<int64_t>()) rows.push_back(row);
    }
    const std::string between_runs = Must(session->Snapshot());
    EXPECT_FALSE(session->Stats().queues.empty());

    auto rest = std::async(std::launch::async, [&] { ExpectTheRest(rows, *session); });
    files->AwaitWaiter();
    EXPECT_OK(session->Snapshot());
    files->Release();
    rest.get();
    ExpectTheRest(rows, *Start(between_runs));
  }
}

TEST_P(Files, ThatAreSilentLetASessionBeResetAndClosed) {
  files->Hold("a");
  const auto session = Start();
  auto waiting = std::async(std::launch::async, [&] {
    Numbers rows;
    return Drain(*session, "batch", rows);
  });
  files->AwaitWaiter();
  EXPECT_OK(session->ResetContainer("other"));
  session->Close();
  EXPECT_TRUE(Fails(waiting.get(), kCancelled));
}

// The name has left its queue when ReadFile waits, in a runner's step or in the caller's.
TEST(ReadFile, ThatWaitsIsSavedAsNotBegun) {
  for (const char* fetch : {"number", "batch"}) {
    ToyGraph g;
    const auto files = std::make_shared<SlowFiles>();
    std::vector<std::string> names;
    for (int i = 0; i < 40; ++i) files->disk.Put(names.emplace_back(Cat(i)), Cat(i));
    g.Add("name", "QueueDequeueV2", {g.Names(names)},
          {{"component_types", DataTypeList{DT_STRING}}});
    g.Fill(g.Fifo("q", 99), g.Parse("number", g.Add("text", "ReadFile", {"name"})));
    g.Dequeue("batch", "q");

    files->Hold("25");
    const auto session = g.Start({.threads = 4, .file_system = files});
    auto all = std::async(std::launch::async, [&] { return DrainAll(*session, fetch); });
    files->AwaitWaiter();
    const std::string snapshot = Must(session->Snapshot());
    files->Release();
    EXPECT_EQ(all.get(), Iota(0, 40));
    const Numbers rest = DrainAll(*g.Start({.file_system = files}, snapshot), fetch);
    ASSERT_GE(rest.size(), 15);
    EXPECT_EQ(rest, Iota(40 - std::ssize(rest), 40));
  }
}

TEST(Snapshots, CheckEveryFileThatWasRead) {
  ToyGraph g;
  const auto files = std::make_shared<FakeFiles>();
  std::vector<std::string> names;
  for (int i = 1000; i < 2200; ++i) files->Put(names.emplace_back(Cat(i)), Cat(i));
  g.Read("next", g.Names(names));
  const auto session = g.Start({.file_system = files});
  ASSERT_EQ(DrainAll(*session, "next"), Iota(1000, 2200));
  const std::string snapshot = Must(session->Snapshot());
  EXPECT_OK(g.Open({.file_system = files})->Restore(snapshot));
  files->Put("2190", "other");
  EXPECT_TRUE(Fails(g.Open({.file_system = files})->Restore(snapshot), kFailedPrecondition,
                    {"'2190' has changed"}));
}

TEST(EmptyFiles, ThatAreReadForEverAreAnError) {
  ToyGraph g;
  const auto files = std::make_shared<FakeFiles>();
  for (const char* name : {"a", "b"}) files->Put(name, "");
  g.Fill(g.Fifo("q", 9), g.Read("rows", g.Names({"a", "b"}, /*endless=*/true)));
  g.Dequeue("next", "q");
  EXPECT_TRUE(Fails(Fetch(*g.Start({.file_system = files}), "next"), kFailedPrecondition,
                    {"no records", "'a' and 1 more"}));
}

TEST(EmptyFiles, AheadOfRecordsArePassed) {
  ToyGraph g;
  const auto files = std::make_shared<FakeFiles>();
  files->Put("empty", "");
  files->Put("full", "7");
  std::vector<std::string> names(3000, "empty");
  names.emplace_back("full");
  g.Read("next", g.Names(names, /*endless=*/true));
  EXPECT_EQ(Must(Fetch(*g.Start({.file_system = files}), "next")), Numbers{7});
}

}  // namespace
}  // namespace feedline
