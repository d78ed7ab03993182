// Snapshots and deterministic order, over pipelines of several shapes.
#include <future>
#include <random>
#include <thread>

#include "feedline/tests/runtime/toy_graph.h"

namespace feedline {
namespace {

using enum StatusCode;

constexpr int64_t kRows = 240;

// Each gives the numbers below kRows, some with noise added, from a fetch named "batch".
struct Layout {
  const char* name;
  void (*build)(ToyGraph& g);
};

void Straight(ToyGraph& g) {
  g.Fill(g.Shuffle("q", 40, 25),
         g.Jitter("y", g.AddNoise("noisy", g.Jitter("x", g.Count("count", 0, kRows)))));
  g.DequeueUpTo("batch", "q", 7);
}

void TinyQueues(ToyGraph& g) {
  g.Fill(g.Fifo("a", 1), g.Jitter("x", g.Count("count", 0, kRows)));
  g.Fill(g.Shuffle("b", 2, 1), g.Dequeue("one", "a"));
  g.Fill(g.Fifo("c", 1), g.AddNoise("noisy", g.Dequeue("another", "b")));
  g.DequeueUpTo("batch", "c", 7);
}

void Regrouped(ToyGraph& g) {
  g.Fill(g.Shuffle("a", 12, 5), g.Count("count", 0, kRows));
  g.Runner(g.Shuffle("b", 14, 9),
           {g.EnqueueMany("again", "b", g.Jitter("x", g.DequeueUpTo("some", "a", 11)))});
  g.DequeueUpTo("batch", "b", 7);
}

void Joined(ToyGraph& g) {
  g.Fill(g.Fifo("work", 3), g.Count("count", 0, kRows));
  g.Shuffle("q", 20, 10);
  std::vector<std::string> lanes;
  for (const std::string lane : {"0", "1", "2"}) {
    lanes.push_back(g.Enqueue(
        "put" + lane, "q",
        g.AddNoise("noisy" + lane, g.Jitter("x" + lane, g.Dequeue("take" + lane, "work")))));
  }
  g.Runner("q", lanes);
  g.DequeueUpTo("batch", "q", 7);
}

// A step holds a row from one queue while it waits for the other.
void Zipped(ToyGraph& g) {
  g.Fill(g.Fifo("a", 1), g.Count("count", 0, kRows));
  g.Fill(g.Fifo("b", 1),
         g.Jitter("slow",
                  g.Jitter("slower",
                           g.AddNoise("noise", g.Constant("zero", Tensor::Scalar(int64_t{0}))))));
  g.Fill(g.Shuffle("q", 9, 4), g.Sum("sum", g.Dequeue("left", "a"), g.Dequeue("right", "b")));
  g.DequeueUpTo("batch", "q", 7);
}

void Bucketed(ToyGraph& g) {
  g.SwitchOnMultiple("fifth", g.Jitter("x", g.Count("count", 0, kRows)), 5);
  g.Fifo("top", 4);
  for (const std::string side : {"0", "1"}) {
    g.Enqueue("to" + side, g.Fifo("bucket" + side, 3), "fifth:" + side);
    g.EnqueueMany("up" + side, "top", g.DequeueUpTo("group" + side, "bucket" + side, 4));
  }
  g.graph().queue_runners.push_back({"bucket0", {g.Add("route", "NoOp", {"^to0", "^to1"})}});
  g.Runner("top", {"up0", "up1"});
  g.DequeueUpTo("batch", "top", 7);
}

Numbers WithoutNoise(Numbers rows) {
  for (int64_t& row : rows) row %= 1'000'000;
  return Sorted(rows);
}

// Fetches with timeouts so short that most Runs meet them.
Numbers DrainImpatiently(Session& session) {
  Numbers rows;
  for (int attempt = 0;; ++attempt) {
    const auto batch =
        session.Run({}, {"batch"}, {}, {.timeout = std::chrono::microseconds(attempt % 9 * 40)});
    if (absl::IsDeadlineExceeded(batch.status())) continue;
    if (!batch.ok()) break;
    rows.insert(rows.end(), (*batch)[0].flat<int64_t>().begin(), (*batch)[0].flat<int64_t>().end());
  }
  return rows;
}

SessionOptions AnyOptions(std::mt19937& random, bool deterministic) {
  return {.threads = std::array{1, 2, 8}[random() % 3],
          .deterministic = deterministic,
          .fuse = random() % 3 != 0,
          .max_chunk_rows = std::array{2, 13, 512}[random() % 3]};
}

class Pipelines : public testing::TestWithParam<Layout> {
 protected:
  Pipelines() { GetParam().build(g); }

  // Moves to a new session, with other options, after every batch.
  Numbers DrainThroughSnapshots(bool deterministic) {
    std::mt19937 random(1);
    Numbers rows;
    for (std::string snapshot;;) {
      const auto session = g.Start(AnyOptions(random, deterministic), snapshot);
      if (random() % 4 != 0) {
        const StatusOr<Numbers> batch = Fetch(*session, "batch");
        if (!batch.ok()) {
          EXPECT_TRUE(Fails(batch, kOutOfRange));
          return rows;
        }
        rows.insert(rows.end(), batch->begin(), batch->end());
      }
      snapshot = Must(session->Snapshot());
    }
  }

  Numbers Reference() {
    return DrainAll(*g.Start({.threads = 1, .deterministic = true, .fuse = false}), "batch");
  }

  ToyGraph g;
};

INSTANTIATE_TEST_SUITE_P(EachLayout, Pipelines,
                         testing::Values(Layout{"Straight", Straight},
                                         Layout{"TinyQueues", TinyQueues},
                                         Layout{"Regrouped", Regrouped}, Layout{"Joined", Joined},
                                         Layout{"Zipped", Zipped}, Layout{"Bucketed", Bucketed}),
                         [](const auto& info) { return info.param.name; });

TEST_P(Pipelines, GiveOneSequenceOnAnyThreadsFusedOrNot) {
  const Numbers expected = Reference();
  ASSERT_EQ(WithoutNoise(expected), Iota(0, kRows));
  for (const int threads : {1, 2, 8}) {
    for (const int chunk : {0, 3, 512}) {
      const SessionOptions options{.threads = threads,
                                   .deterministic = true,
                                   .fuse = chunk > 0,
                                   .max_chunk_rows = std::max(chunk, 1)};
      EXPECT_EQ(DrainAll(*g.Start(options), "batch"), expected)
          << threads << " threads, chunks of " << chunk;
    }
  }
}

TEST_P(Pipelines, GiveThatSequenceAcrossSnapshots) {
  EXPECT_EQ(DrainThroughSnapshots(true), Reference());
}

TEST_P(Pipelines, GiveThatSequenceAcrossTimeouts) {
  EXPECT_EQ(DrainImpatiently(*g.Start({.deterministic = true})), Reference());
}

TEST_P(Pipelines, GiveEachRowOnceAcrossSnapshots) {
  EXPECT_EQ(WithoutNoise(DrainThroughSnapshots(false)), Iota(0, kRows));
}

TEST_P(Pipelines, CanBeSavedWhileAnotherThreadFetches) {
  const Numbers expected = Reference();
  const auto session = g.Start({.threads = 2, .deterministic = true});
  auto consumer = std::async(std::launch::async, [&] { return DrainAll(*session, "batch"); });
  std::vector<std::string> snapshots;
  do {
    snapshots.push_back(Must(session->Snapshot()));
  } while (consumer.wait_for(std::chrono::microseconds(200)) == std::future_status::timeout &&
           snapshots.size() < 12);
  EXPECT_EQ(consumer.get(), expected);
  for (const std::string& snapshot : snapshots) {
    const Numbers rest = DrainAll(*g.Start({.deterministic = true}, snapshot), "batch");
    ASSERT_LE(rest.size(), expected.size());
    EXPECT_TRUE(rest.empty() || (kRows - rest.size()) % 7 == 0) << "it falls between two batches";
    EXPECT_EQ(rest, Numbers(expected.end() - std::ssize(rest), expected.end()));
  }
}

// A Run may time out as a pause begins, and be given its rows before the pause is complete.
TEST_P(Pipelines, CanBeSavedWhileRunsTimeOut) {
  for (const bool deterministic : {false, true}) {
    const auto session = g.Start({.threads = 2, .deterministic = deterministic});
    const std::jthread saver([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(50))) {
        EXPECT_OK(session->Snapshot());
      }
    });
    EXPECT_EQ(WithoutNoise(DrainImpatiently(*session)), Iota(0, kRows));
  }
}

TEST(Determinism, MatchesTheOneThreadScheduleDoneByHand) {
  ToyGraph g;
  g.Fill(g.Shuffle("q", 50, 10), g.Count("count", 0, 100));
  g.Dequeue("next", "q");
  const auto by_hand = g.Open();
  Numbers expected;
  for (int i = 0; i < 100; ++i) {
    ASSERT_OK(by_hand->Run({}, {}, {"q/fill"}));
    if (i >= 10) expected.push_back(Must(Fetch(*by_hand, "next"))[0]);
  }
  ASSERT_OK(by_hand->Run({}, {}, {"q/close"}));
  EXPECT_TRUE(Fails(Drain(*by_hand, "next", expected), kOutOfRange));
  EXPECT_EQ(DrainAll(*g.Start({.deterministic = true}), "next"), expected);
}

TEST(Determinism, ACallerThatSharesASourceJoinsTheScheduleOrIsRefused) {
  ToyGraph g;
  g.Fill(g.Fifo("q", 50), g.Count("count", 0, 100));
  g.Dequeue("next", "q");
  const auto from_the_start = g.Start({.deterministic = true});
  for (int64_t i = 0; i < 20; i += 2) {
    EXPECT_EQ(Must(from_the_start->Run({}, {"count", "next"})),
              (TensorList{Tensor::Scalar(i), Tensor::Scalar(i + 1)}));
  }
  const auto too_late = g.Start({.deterministic = true});
  ASSERT_OK(Fetch(*too_late, "next"));
  EXPECT_TRUE(
      Fails(Fetch(*too_late, "count"), kFailedPrecondition, {"'count'", "depend on timing"}));
}

TEST(Snapshots, KeepADeferredError) {
  ToyGraph g;
  g.Fill(g.Fifo("q", 2), g.Jitter("x", g.Count("count", 0, 99), 6));
  g.Dequeue("next", "q");
  std::string snapshot;
  for (int64_t i = 0; i < 6; ++i) {
    const auto session = g.Start({}, snapshot);
    EXPECT_EQ(Must(Fetch(*session, "next")), Numbers{i});
    snapshot = Must(session->Snapshot());
  }
  EXPECT_EQ(Fetch(*g.Start({}, snapshot), "next").status(),
            errors::DataLoss("number 6: a bad number [node 'x' (ToyJitter)]"));
}

TEST(Snapshots, KeepHandlesThatLieInQueues) {
  ToyGraph g;
  const AttrList handles = {{"component_types", DataTypeList{DT_RESOURCE}},
                            {"Tcomponents", DataTypeList{DT_RESOURCE}}};
  g.Fill(g.Fifo("numbers", 2), g.Count("count", 0, 9));
  g.Add("put", "QueueEnqueueV2", {g.Add("handles", "FIFOQueueV2", {}, handles), "numbers"},
        handles);
  g.Dequeue("next", g.Add("handle", "QueueDequeueV2", {"handles"}, handles));
  const auto session = g.Start();
  ASSERT_OK(session->Run({}, {}, {"put"}));
  EXPECT_EQ(Must(Fetch(*g.Start({}, Must(session->Snapshot())), "next")), Numbers{0});
}

TEST(Snapshots, RefuseARunThatStaysHalfDone) {
  ToyGraph g;
  g.Sum("sum", g.Count("count", 0, 9), g.Dequeue("never", g.Fifo("q", 2)));
  const auto session = g.Open();
  auto stuck = std::async(std::launch::async, [&] { return Fetch(*session, "sum").status(); });
  while (session->Stats().queues.empty() || session->Stats().queues[0].starved_seconds == 0) {
    std::this_thread::yield();
  }
  EXPECT_TRUE(Fails(session->Snapshot(), kUnavailable, {"half done", "'q'"}));
  session->Close();
  EXPECT_TRUE(Fails(stuck.get(), kCancelled));
}

TEST(Snapshots, ThatAreRefusedLeaveTheSessionAsItWas) {
  ToyGraph g;
  Straight(g);
  const auto source = g.Start();
  ASSERT_OK(Fetch(*source, "batch"));
  const std::string snapshot = Must(source->Snapshot());
  EXPECT_TRUE(Fails(source->Restore(snapshot), kFailedPrecondition, {"before the queue runners"}));

  ToyGraph other;
  Joined(other);
  EXPECT_TRUE(Fails(other.Open()->Restore(snapshot), kFailedPrecondition, {"another graph"}));

  const auto session = g.Open();
  const auto count = Must(session->Prepare({.fetches = {"count"}}));
  ASSERT_EQ(Must(Fetch(*session, "count")), Numbers{0});
  EXPECT_TRUE(
      Fails(session->Restore(snapshot.substr(0, snapshot.size() / 2)), kDataLoss, {"cut short"}));
  EXPECT_EQ(Must(Fetch(*session, "count")), Numbers{1});

  ASSERT_OK(session->Restore(snapshot));
  TensorList fetched;
  const Status status = session->Run(*count, {}, fetched, {});
  EXPECT_TRUE(absl::IsOutOfRange(status) || fetched.at(0).scalar<int64_t>() >= 32)
      << "an older callable follows";
}

TEST(Snapshots, NeverHoldPartOfACallersEnqueue) {
  ToyGraph g;
  g.EnqueueMany("put", g.Fifo("q", 2), g.Constant("rows", Tensor::Vector<int64_t>(Iota(0, 5))));
  g.DequeueMany("some", "q", 3);
  const auto session = g.Open();
  auto feeder = std::async(std::launch::async, [&] { return session->Run({}, {}, {"put"}); });
  while (session->Stats().queues.empty() || session->Stats().queues[0].full_seconds == 0) {
    std::this_thread::yield();
  }
  EXPECT_TRUE(Fails(session->Snapshot(), kUnavailable, {"half done", "'q'"}));
  EXPECT_EQ(Must(Fetch(*session, "some")), Iota(0, 3));
  EXPECT_OK(feeder.get());
  EXPECT_OK(session->Snapshot());
}

}  // namespace
}  // namespace feedline
