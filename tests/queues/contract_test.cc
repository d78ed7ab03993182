// What holds for all four kinds of queue.
#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "feedline/runtime/resource/philox.h"
#include "feedline/tests/queues/queue_driver.h"

namespace feedline {
namespace {

using enum StatusCode;
using enum DequeueMode;

Keys Sorted(Keys keys) {
  std::ranges::sort(keys);
  return keys;
}

class AnyQueue : public testing::TestWithParam<QueueKind> {
 protected:
  Status Put(const Keys& keys) { return Call::Enqueue(*queue, keys).Await(); }
  Keys Take(int64_t n, DequeueMode mode = kMany) {
    return Sorted(Call::Dequeue(*queue, n, mode).keys());
  }

  // As a runner does: without waiting.
  Status Post(const Keys& keys) {
    const Tensor first = Tensor::Vector<int64_t>(keys);
    const Tensor second = TextFor(keys);
    return queue->Enqueue(std::array{&first, &second}, EnqueueMode::kSteps, nullptr);
  }

  void MoveThroughSavedState() {
    const State state = Must(queue->Save());
    queue = Must(Queue::Create(queue->spec()));
    ASSERT_OK(queue->Restore(state));
  }

  std::shared_ptr<Queue> queue = KeyQueue(GetParam(), 3);
};

INSTANTIATE_TEST_SUITE_P(EachKind, AnyQueue, testing::ValuesIn(kAllKinds));

TEST_P(AnyQueue, RejectsRowsThatDoNotFitAndTakesNone) {
  const auto enqueue = [&](const TensorList& values, EnqueueMode mode) {
    std::vector<const Tensor*> components;
    for (const Tensor& value : values) components.push_back(&value);
    return queue->Enqueue(components, mode, nullptr);
  };
  const Tensor key = Tensor::Scalar(int64_t{1});
  EXPECT_TRUE(Fails(enqueue({key}, EnqueueMode::kOne), kInvalidArgument, {"2 components"}));
  EXPECT_TRUE(Fails(enqueue({key, key}, EnqueueMode::kOne), kInvalidArgument, {"string", "int64"}));
  EXPECT_TRUE(
      Fails(enqueue({key, TextFor({1})}, EnqueueMode::kOne), kInvalidArgument, {"[]", "[1]"}));
  EXPECT_TRUE(Fails(enqueue({key.Reshaped({1}), TextFor({1, 2})}, EnqueueMode::kMany),
                    kInvalidArgument, {"rows"}));
  EXPECT_TRUE(Fails(Call::Dequeue(*queue, -1).Await(), kInvalidArgument));
  EXPECT_EQ(queue->size(), 0);
}

TEST_P(AnyQueue, ServesWaitingDequeuesInOrder) {
  Call first = Call::Dequeue(*queue, 2);
  Call second = Call::Dequeue(*queue, 1, kOne);
  ASSERT_OK(Put({1}));
  EXPECT_TRUE(first.waiting() && second.waiting());
  ASSERT_OK(Put({2}));
  EXPECT_EQ(Sorted(first.keys()), (Keys{1, 2}));
  ASSERT_OK(Put({3}));
  EXPECT_EQ(second.keys(), Keys{3});
}

TEST_P(AnyQueue, AdmitsWaitingEnqueuesInOrderAndClosesBehindThem) {
  Call first = Call::Enqueue(*queue, {1, 2, 3, 4, 5, 6});
  Call second = Call::Enqueue(*queue, {7});
  Call close = Call::Close(*queue);
  Call late = Call::Enqueue(*queue, {8});
  EXPECT_EQ(Take(3), (Keys{1, 2, 3}));
  EXPECT_OK(first.Await());
  EXPECT_TRUE(second.waiting() && close.waiting() && !queue->closed());
  EXPECT_EQ(Take(3), (Keys{4, 5, 6}));
  EXPECT_OK(close.Await());
  EXPECT_TRUE(Fails(late.Await(), kCancelled));
  EXPECT_EQ(Take(3, kUpTo), Keys{7});
}

TEST_P(AnyQueue, CloseFailsAShortBatchAndKeepsItsRows) {
  ASSERT_OK(Put({1, 2}));
  Call batch = Call::Dequeue(*queue, 3);
  ASSERT_OK(Call::Close(*queue).Await());
  EXPECT_TRUE(Fails(batch.Await(), kOutOfRange, {"2 rows", "3 asked"}));
  EXPECT_TRUE(Fails(Call::Close(*queue).Await(), kCancelled));
  EXPECT_TRUE(Fails(Put({3}), kCancelled));
  EXPECT_OK(Put({}));
  EXPECT_EQ(Take(3, kUpTo), (Keys{1, 2}));
  EXPECT_EQ(Take(0), Keys{});
  EXPECT_TRUE(Fails(Call::Dequeue(*queue, 3, kUpTo).Await(), kOutOfRange));
}

TEST_P(AnyQueue, CancellingKeepsTheRowsThatHadEntered) {
  Call enqueue = Call::Enqueue(*queue, {1, 2, 3, 4});
  queue->CloseAndCancel();
  EXPECT_TRUE(Fails(enqueue.Await(), kCancelled));
  EXPECT_EQ(Take(9, kUpTo), (Keys{1, 2, 3}));
}

TEST_P(AnyQueue, AWithdrawnCallLosesAndAddsNothing) {
  ASSERT_OK(Put({1, 2}));
  EXPECT_TRUE(Fails(Call::Dequeue(*queue, 3).Await(), kDeadlineExceeded));
  EXPECT_EQ(queue->size(), 2);
  EXPECT_TRUE(Fails(Put({3, 4}), kDeadlineExceeded));
  EXPECT_EQ(Take(3), (Keys{1, 2, 3}));
  EXPECT_EQ(queue->size(), 0);
}

TEST_P(AnyQueue, ARunnersFailureComesAfterItsBacklog) {
  ASSERT_OK(Post({1, 2, 3, 4}));
  Call room([&](WaitSite& site, TensorList&) {
    queue->AwaitRoom(0, site);
    return OkStatus();
  });
  EXPECT_TRUE(room.waiting());
  room.Await().IgnoreError();
  queue->Finish(errors::NotFound("no such file"));
  EXPECT_TRUE(Fails(Post({5}), kCancelled));
  MoveThroughSavedState();
  EXPECT_EQ(Take(3), (Keys{1, 2, 3}));
  EXPECT_EQ(Call::Dequeue(*queue, 3).Await(), errors::NotFound("no such file"));
  EXPECT_EQ(Take(3, kUpTo), Keys{4});
}

TEST_P(AnyQueue, AChunkEqualsSingleDequeues) {
  const auto fill = [&] {
    queue = KeyQueue(GetParam(), 9, 4);
    queue->AdmitOnDemand();
    EXPECT_OK(Post({9, 3, 7, 1, 8, 2, 6, 4, 5, 12, 11, 10}));
    queue->Finish(OkStatus());
  };
  fill();
  Keys singles;
  for (int i = 0; i < 12; ++i) singles.push_back(Call::Dequeue(*queue, 1, kOne).keys().at(0));
  fill();
  EXPECT_EQ(Call::Dequeue(*queue, 50, kSteps).keys(), singles);
}

// The next key, as each kind's definition says.
int64_t DrawFromModel(QueueKind kind, Keys& held, Philox& random) {
  auto chosen = kind == QueueKind::kPriority ? std::ranges::min_element(held) : held.begin();
  if (kind == QueueKind::kRandomShuffle) {
    std::swap(held[random.NextUint32() % held.size()], held.back());
    chosen = held.end() - 1;
  }
  const int64_t key = *chosen;
  held.erase(chosen);
  return key;
}

TEST_P(AnyQueue, FollowsAModelThroughSavesAndRestores) {
  queue = KeyQueue(GetParam(), -1);
  std::mt19937 random(11);
  Philox draws(3, 4);
  Keys held;
  for (int round = 0; round < 300; ++round) {
    Keys added(random() % 70);
    for (int64_t& key : added) key = random() % 1000;
    ASSERT_OK(Put(added));
    held.insert(held.end(), added.begin(), added.end());
    if (round % 7 == 0) MoveThroughSavedState();
    Keys expected(random() % (held.size() + 1));
    for (int64_t& key : expected) key = DrawFromModel(GetParam(), held, draws);
    ASSERT_EQ(Call::Dequeue(*queue, std::ssize(expected)).keys(), expected);
    ASSERT_EQ(queue->size(), held.size());
  }
}

// Single rows either enter or do not, so the producers know exactly which did.
TEST_P(AnyQueue, LosesAndRepeatsNothingUnderStress) {
  constexpr int kThreads = 4;
  for (unsigned seed = 0; seed < 6; ++seed) {
    queue = KeyQueue(GetParam(), 8, 3);
    std::vector<Keys> sent(kThreads);
    std::vector<Keys> received(kThreads);
    std::atomic<int64_t> next_key{0};
    const auto produce = [&](int id) {
      std::mt19937 random(seed * 100 + id);
      for (Status status; !absl::IsCancelled(status);) {
        const int64_t key = next_key++;
        status = Call::Enqueue(*queue, {key}).Await(std::chrono::microseconds(random() % 200));
        if (status.ok()) sent[id].push_back(key);
        if (key < 800) continue;
        if (seed % 2 == 0) queue->CloseAndCancel();
        Call::Close(*queue).Await(std::chrono::microseconds(random() % 200)).IgnoreError();
      }
    };
    const auto consume = [&](int id) {
      std::mt19937 random(seed * 100 + kThreads + id);
      for (bool ended = false; !ended;) {
        const DequeueMode mode = std::array{kOne, kMany, kUpTo, kSteps}[random() % 4];
        Call call = Call::Dequeue(*queue, 1 + random() % 8, mode);
        const Status status = call.Await(std::chrono::microseconds(random() % 200));
        if (status.ok()) std::ranges::copy(call.keys(), std::back_inserter(received[id]));
        ended = absl::IsOutOfRange(status) && mode != kMany;
      }
    };
    {
      std::vector<std::jthread> threads;
      for (int id = 0; id < kThreads; ++id) {
        threads.emplace_back(produce, id);
        threads.emplace_back(consume, id);
      }
    }
    const auto all = [](const std::vector<Keys>& parts) {
      Keys keys;
      for (const Keys& part : parts) keys.insert(keys.end(), part.begin(), part.end());
      return Sorted(keys);
    };
    ASSERT_FALSE(all(sent).empty());
    ASSERT_EQ(all(received), all(sent)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace feedline
