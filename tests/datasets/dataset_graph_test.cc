#include "feedline/client/dataset_graph.h"

#include "feedline/client/client_session.h"
#include "feedline/ops/builder/ops.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using Numbers = std::vector<int64_t>;

Numbers Take(ClientSession& session, const OutputList& next, size_t most = SIZE_MAX) {
  Numbers numbers;
  while (numbers.size() < most) {
    const StatusOr<TensorList> element = session.Run(next);
    if (absl::IsOutOfRange(element.status())) break;
    numbers.push_back(Must(element)[0].scalar<int64_t>());
  }
  return numbers;
}

Dataset Squares(int64_t count) {
  return RangeDataset(0, count).Transform(
      MapOps([](const Scope& scope, const OutputList& element) -> OutputList {
        return {ops::Mul(scope, element[0], element[0])};
      }));
}

TEST(DatasetGraph, IteratorsWithOneNameAreOne) {
  const Scope scope = Scope::NewRootScope();
  const InitializableIterator first = MakeInitializableIterator(scope, Squares(4), "shared");
  const InitializableIterator second = MakeInitializableIterator(scope, Squares(4), "shared");
  ClientSession session(scope);
  EXPECT_TRUE(Fails(session.Run(first.next), StatusCode::kFailedPrecondition, {"shared"}));
  ASSERT_OK(session.Run({}, {}, {first.initializer}));
  EXPECT_EQ(Take(session, first.next, 2), (Numbers{0, 1}));
  EXPECT_EQ(Take(session, second.next), (Numbers{4, 9}));
}

TEST(DatasetGraph, ASnapshotResumesADatasetWithFunctionsInAGraphBuiltAgain) {
  const auto build = [](const Scope& scope) {
    return MakeInitializableIterator(scope, Squares(50).Shuffle(10).Prefetch(3));
  };
  const Scope scope = Scope::NewRootScope();
  const InitializableIterator iterator = build(scope);
  ClientSession session(scope);
  ASSERT_OK(session.Run({}, {}, {iterator.initializer}));
  Take(session, iterator.next, 7);
  const std::string snapshot = Must(session.Snapshot());

  const Scope again = Scope::NewRootScope();
  const InitializableIterator rebuilt = build(again);
  ClientSession resumed(again);
  ASSERT_OK(resumed.Restore(snapshot));
  const Numbers rest = Take(resumed, rebuilt.next);
  EXPECT_EQ(rest.size(), 43);
  EXPECT_EQ(rest, Take(session, iterator.next));
}

TEST(DatasetGraph, DatasetOpsTakeAHandleAndGiveADataset) {
  const Scope scope = Scope::NewRootScope();
  const Output skipped =
      ops::SkipDataset(scope, DatasetHandle(scope, Squares(4)), 3, {DT_INT64}, {Shape()});
  const Dataset dataset(Must(ClientSession(scope).Run({skipped}))[0]);
  EXPECT_EQ(Must(*dataset.begin())[0], Tensor::Scalar<int64_t>(9));
}

TEST(DatasetGraph, ARunThatTimesOutLeavesTheIteratorUsable) {
  const Scope scope = Scope::NewRootScope();
  const InitializableIterator iterator =
      MakeInitializableIterator(scope, RangeDataset(0, INT64_MAX).Skip(INT64_MAX).Prefetch(1));
  ClientSession session(scope);
  ASSERT_OK(session.Run({}, {}, {iterator.initializer}));
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(
        Fails(session.Run({}, iterator.next, {}, {.timeout = std::chrono::milliseconds(20)}),
              StatusCode::kDeadlineExceeded));
  }
}

TEST(DatasetGraph, RefusesStatefulOpsInAMap) {
  const Dataset noisy =
      RangeDataset(0, 1).Transform(MapOps([](const Scope& scope, const OutputList&) -> OutputList {
        return {ops::RandomUniform(scope, {1}, DT_FLOAT)};
      }));
  const Scope scope = Scope::NewRootScope();
  MakeInitializableIterator(scope, noisy);
  EXPECT_TRUE(Fails(scope.status(), StatusCode::kInvalidArgument, {"RandomUniform"}));
}

}  // namespace
}  // namespace feedline
