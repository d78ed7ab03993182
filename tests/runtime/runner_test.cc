// Queue runners: order, errors, starting and stopping.
#include <algorithm>

#include "feedline/tests/runtime/toy_graph.h"

namespace feedline {
namespace {

using enum StatusCode;

const RunnerStats& RunnerNamed(const SessionStats& stats, std::string_view name) {
  return *std::ranges::find(stats.runners, name, &RunnerStats::name);
}

// The fused path and its plain twin, on few and many threads.
class Runners : public testing::TestWithParam<SessionOptions> {};

INSTANTIATE_TEST_SUITE_P(EachWay, Runners,
                         testing::Values(SessionOptions{.threads = 1, .fuse = false},
                                         SessionOptions{.threads = 1}, SessionOptions{},
                                         SessionOptions{.threads = 4, .max_chunk_rows = 7},
                                         SessionOptions{.threads = 3, .deterministic = true}));

TEST_P(Runners, KeepTheOrderThroughChainedQueues) {
  ToyGraph g;
  g.Fill(g.Fifo("a", 3), g.Jitter("x", g.Count("count", 0, 500)));
  g.Fill(g.Fifo("b", 1), g.Jitter("y", g.Dequeue("one", "a")));
  g.Runner(g.Fifo("c", 20),
           {g.EnqueueMany("again", "c", g.Jitter("z", g.DequeueUpTo("some", "b", 6)))});
  g.DequeueUpTo("batch", "c", 32);
  EXPECT_EQ(DrainAll(*g.Start(GetParam()), "batch"), Iota(0, 500));
}

TEST_P(Runners, CloseOnlyWhenAllTheirOpsHaveEnded) {
  ToyGraph g;
  g.Shuffle("q", 30, 20);
  g.Enqueue("few", "q", g.Count("short", 0, 3));
  g.Enqueue("many", "q", g.Jitter("slow", g.Count("long", 3, 400)));
  g.Runner("q", {"few", "many", "many"});
  g.DequeueUpTo("batch", "q", 16);
  EXPECT_EQ(Sorted(DrainAll(*g.Start(GetParam()), "batch")), Iota(0, 400));
}

TEST_P(Runners, DeliverTheRowsBeforeAnErrorAndThenTheErrorItself) {
  ToyGraph g;
  g.Fill(g.Fifo("a", 8), g.Jitter("late", g.Jitter("early", g.Count("count", 0, 900), 140), 137));
  g.Fill(g.Shuffle("b", 60, 50), g.Dequeue("one", "a"));
  g.DequeueUpTo("batch", "b", 10);
  const auto session = g.Start(GetParam());
  Numbers rows;
  const Status error = Drain(*session, "batch", rows);
  EXPECT_EQ(Sorted(rows), Iota(0, 137));
  EXPECT_EQ(error, errors::DataLoss("number 137: a bad number [node 'late' (ToyJitter)]"));
  EXPECT_EQ(Fetch(*session, "batch").status(), error);
  EXPECT_EQ(RunnerNamed(session->Stats(), "a/fill").state, "failed");
}

TEST_P(Runners, RouteRowsThroughBranches) {
  ToyGraph g;
  g.SwitchOnMultiple("third", g.Count("count", 0, 300), 3);
  g.Enqueue("to_thirds", g.Fifo("thirds", 400), g.AddNoise("noisy", "third:1"));
  g.Enqueue("to_rest", g.Fifo("rest", 4), "third:0");
  g.Add("route", "NoOp", {"^to_thirds", "^to_rest"});
  g.Add("close", "NoOp",
        {"^" + g.Add("close_thirds", "QueueCloseV2", {"thirds"}),
         "^" + g.Add("close_rest", "QueueCloseV2", {"rest"})});
  g.graph().queue_runners.push_back({"thirds", {"route"}, "close"});
  g.DequeueUpTo("other_batch", "rest", 9);
  g.DequeueUpTo("third_batch", "thirds", 9);
  const auto session = g.Start(GetParam());
  EXPECT_EQ(DrainAll(*session, "other_batch").size(), 200);

  // The random op saw the live rows only, and in order.
  const auto plain = g.Open();
  Numbers expected;
  for (int64_t i = 0; i < 300; i += 3) {
    expected.push_back(
        Must(plain->Run({{"third:1", Tensor::Scalar(i)}}, {"noisy"}))[0].scalar<int64_t>());
  }
  EXPECT_EQ(DrainAll(*session, "third_batch"), expected);
}

TEST_P(Runners, StopWhenTheSessionClosesOnAnEndlessPipeline) {
  ToyGraph g;
  g.Fill(g.Fifo("a", 1), g.Jitter("x", g.Count("count", 0, INT32_MAX)));
  g.Fill(g.Fifo("b", 1), g.Dequeue("one", "a"));
  g.Dequeue("next", "b");
  for (int fetches = 0; fetches < 20; ++fetches) {
    const auto session = g.Start(GetParam());
    for (int i = 0; i < fetches; ++i) ASSERT_EQ(Must(Fetch(*session, "next")), Numbers{i});
  }
}

TEST_P(Runners, StartAfreshAfterAReset) {
  ToyGraph g;
  g.Fill(g.Fifo("q", 2), g.Count("count", 0, 50));
  g.DequeueUpTo("batch", "q", 5);
  const auto session = g.Start(GetParam());
  ASSERT_EQ(Must(Fetch(*session, "batch")), Iota(0, 5));
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(session->ResetContainer(""));
    EXPECT_EQ(DrainAll(*session, "batch"), Iota(0, 50));
  }
}

TEST_P(Runners, InitializeTheirVariablesAndCountEpochs) {
  ToyGraph g;
  const AttrList int64 = {{"T", DT_INT64}};
  g.Add("epochs", "VariableV2", {}, {{"dtype", DT_INT64}, {"shape", PartialShape(Shape())}});
  g.Add("restore", "Assign", {"epochs", g.Add("saved", "RestoreV2")}, int64);
  g.Add("epochs/Assign", "Assign", {"epochs", g.Constant("zero", Tensor::Scalar(int64_t{0}))},
        int64);
  g.Fill(g.Fifo("q", 2), g.Add("tick", "CountUpTo", {"epochs"}, {int64[0], {"limit", int64_t{5}}}));
  g.Dequeue("next", "q");
  EXPECT_EQ(DrainAll(*g.Start(GetParam()), "next"), Iota(0, 5));
}

TEST(RunnerSet, WorkOnlyOnceAFetchNeedsThem) {
  ToyGraph g;
  g.Fill(g.Fifo("train", 4), g.Count("count", 0, 10));
  g.Fill(g.Fifo("eval", 4), g.Add("unknown", "PyFunc"));
  g.DequeueMany("batch", "train", 4);
  const auto session = g.Start();
  EXPECT_EQ(DrainAll(*session, "batch"), Iota(0, 8));

  const SessionStats stats = session->Stats();
  EXPECT_EQ(RunnerNamed(stats, "eval/fill").state, "idle");
  EXPECT_EQ(RunnerNamed(stats, "train/fill").steps, 10);
  EXPECT_TRUE(RunnerNamed(stats, "train/fill").fused);
  ASSERT_EQ(stats.queues.size(), 1);
  EXPECT_EQ(stats.queues[0].rows_out, 8);
  EXPECT_NE(ToString(stats).find("2 rows were left behind in 'train'"), std::string::npos);
}

TEST(RunnerSet, SayWhyTheyAreNotFusedAndWhichIsSlowest) {
  ToyGraph g;
  g.Fill(g.Fifo("q", 4),
         g.Jitter("slow", g.Sum("sum", g.Count("a", 0, 2000), g.Count("b", 0, 2000))));
  g.DequeueMany("batch", "q", 500);
  const auto session = g.Start();
  DrainAll(*session, "batch");
  const SessionStats stats = session->Stats();
  EXPECT_FALSE(stats.runners[0].fused);
  EXPECT_NE(stats.runners[0].why_not_fused.find("both take rows"), std::string::npos);
  EXPECT_EQ(stats.bottleneck, "q/fill");
}

TEST(RunnerSet, ThatWereNeverStartedAreNamed) {
  ToyGraph g;
  g.Fill(g.Fifo("names", 4), g.Count("count", 0, 10));
  g.Dequeue("next", "names");
  const auto session = g.Open();
  EXPECT_TRUE(Fails(Fetch(*session, "next"), kFailedPrecondition, {"'names'", "never started"}));
  ASSERT_OK(session->StartQueueRunners());
  EXPECT_EQ(DrainAll(*session, "next"), Iota(0, 10));
}

TEST(RunnerSet, AreInferredFromTheEnqueuesThatNeedNoFeed) {
  ToyGraph g;
  g.Enqueue("by_hand", g.Fifo("q", 4), g.Placeholder("x"));
  g.Enqueue("fill", "q", g.Count("count", 0, 10));
  g.Dequeue("next", "q");
  EXPECT_EQ(DrainAll(*g.Start(), "next"), Iota(0, 10));
}

TEST(RunnerSet, AreInferredAsOneWhereBranchesShareTheirRows) {
  ToyGraph g;
  g.Add("even", "ToyIsMultiple", {g.Count("count", 0, 10)}, {{"factor", int64_t{2}}});
  for (const std::string side : {"0", "1"}) {
    g.Add("pick" + side, "Switch", {g.Fifo("q" + side, 9), "even"}, {{"T", DT_RESOURCE}});
    g.Enqueue("put" + side, Cat("pick", side, ':', side), "count");
    g.Dequeue("next" + side, "q" + side);
  }
  g.Add("both", "NoOp", {"^put0", "^put1"});
  const auto session = g.Start();
  EXPECT_EQ(DrainAll(*session, "next0"), (Numbers{1, 3, 5, 7, 9}));
  EXPECT_EQ(DrainAll(*session, "next1"), (Numbers{0, 2, 4, 6, 8}));
}

TEST(Stalls, AFullSideQueueFailsTheRunAndLosesNothing) {
  ToyGraph g;
  g.Enqueue("to_side", g.Fifo("side", 2), g.Count("count", 0, 100));
  g.Runner(g.Fifo("main", 200),
           {g.Add("both", "NoOp", {"^to_side", "^" + g.Enqueue("to_main", "main", "count")})});
  g.DequeueMany("batch", "main", 50);
  g.DequeueMany("side_batch", "side", 50);
  const auto session = g.Start({.fuse = false});
  EXPECT_TRUE(Fails(Fetch(*session, "batch"), kFailedPrecondition,
                    {"never progress", "'main'", "'side', which is full"}));
  EXPECT_EQ(Must(Fetch(*session, "side_batch")), Iota(0, 50));
  EXPECT_EQ(Must(Fetch(*session, "batch")), Iota(0, 50));
}

TEST(Stalls, ATimeoutExplainsACycle) {
  ToyGraph g;
  g.Fill(g.Fifo("a", 2), g.Dequeue("from_b", g.Fifo("b", 2)));
  g.Fill("b", g.Dequeue("from_a", "a"));
  g.Dequeue("next", "a");
  const auto session = g.Start({.deterministic = true});
  EXPECT_TRUE(Fails(session->Run({}, {"next"}, {}, {.timeout = std::chrono::milliseconds(300)}),
                    kDeadlineExceeded, {"waits for it in turn"}));
}

TEST(LateRunners, AreRefusedAndNotWaitedFor) {
  ToyGraph g;
  g.Fill(g.Fifo("a", 4), g.Count("count", 0, 9));
  g.Dequeue("one", "a");
  const auto session = g.Start();
  g.Fill(g.Fifo("b", 4), "one");
  EXPECT_TRUE(
      Fails(Fetch(*session, g.Dequeue("late", "b")), kFailedPrecondition, {"'b'", "added after"}));
  EXPECT_EQ(DrainAll(*session, "one"), Iota(0, 9));
}

TEST(RunnersVariables, MayShareTheirNameWithAQueue) {
  ToyGraph g;
  const AttrList int64 = {{"T", DT_INT64}};
  g.Fifo("q", 4, {{"shared_name", std::string("same")}});
  g.Add("v", "VariableV2", {},
        {{"dtype", DT_INT64},
         {"shape", PartialShape(Shape())},
         {"shared_name", std::string("same")}});
  g.Add("v/Assign", "Assign", {"v", g.Constant("zero", Tensor::Scalar<int64_t>(0))}, int64);
  g.Fill("q", g.Add("next", "CountUpTo", {"v"}, {{"T", DT_INT64}, {"limit", int64_t{3}}}));
  g.Dequeue("one", "q");
  EXPECT_EQ(DrainAll(*g.Start(), "one"), Iota(0, 3));
}

}  // namespace
}  // namespace feedline
