// What is particular to one kind of queue or one kind of row.
#include <random>

#include "feedline/tests/queues/queue_driver.h"

namespace feedline {
namespace {

using enum StatusCode;

Status Put(Queue& queue, const Tensor& value, EnqueueMode mode = EnqueueMode::kOne) {
  return queue.Enqueue(std::array{&value}, mode, nullptr);
}

Tensor Take(Queue& queue, int64_t n, DequeueMode mode) {
  Call call = Call::Dequeue(queue, n, mode);
  EXPECT_OK(call.Await());
  return call.outputs()[0];
}

TEST(QueueSpec, IsChecked) {
  EXPECT_TRUE(Fails(Queue::Create({QueueKind::kFifo, {DT_FLOAT}, {PartialShape{-1}}}),
                    kInvalidArgument, {"[?]"}));
  EXPECT_TRUE(Fails(Queue::Create({QueueKind::kPaddingFifo, {DT_FLOAT}}), kInvalidArgument,
                    {"a shape for each"}));
  EXPECT_TRUE(
      Fails(Queue::Create({QueueKind::kPriority, {DT_FLOAT}}), kInvalidArgument, {"int64"}));
  EXPECT_TRUE(Fails(Queue::Create({QueueKind::kRandomShuffle, {DT_FLOAT}, {}, 5, 5}),
                    kInvalidArgument, {"min_after_dequeue"}));
}

TEST(PaddingQueue, PadsEachBatchToItsOwnLargestRow) {
  const auto queue =
      Must(Queue::Create({QueueKind::kPaddingFifo, {DT_STRING}, {PartialShape{-1}}}));
  for (const Keys& keys : {Keys{0}, Keys{0, 0}, Keys{}, Keys{0, 0, 0}})
    ASSERT_OK(Put(*queue, TextFor(keys)));
  EXPECT_EQ(Take(*queue, 3, DequeueMode::kMany),
            Tensor::Of<std::string_view>({3, 2}, {"0", "", "0", "0", "", ""}));
  EXPECT_EQ(Take(*queue, 0, DequeueMode::kMany).shape(), (Shape{0, 0}));
  EXPECT_EQ(Take(*queue, 1, DequeueMode::kOne), TextFor({0, 0, 0}));
}

TEST(ShuffleQueue, HoldsBackItsMinimumUntilClosed) {
  const auto queue = KeyQueue(QueueKind::kRandomShuffle, 9, 3);
  ASSERT_OK(Call::Enqueue(*queue, {1, 2, 3, 4}).Await());
  Call batch = Call::Dequeue(*queue, 2);
  EXPECT_TRUE(batch.waiting());
  EXPECT_EQ(queue->size(), 3);
  queue->CloseAndCancel();
  EXPECT_EQ(batch.keys().size(), 2);
}

TEST(ShuffleQueue, DoesNotPinTheChunkThatALargeRowCameIn) {
  const auto queue =
      Must(Queue::Create({QueueKind::kRandomShuffle, {DT_UINT8}, {PartialShape{100'000}}}));
  const Tensor chunk = Must(Tensor::Zeros(DT_UINT8, {4, 100'000}));
  ASSERT_OK(Put(*queue, chunk, EnqueueMode::kMany));
  EXPECT_TRUE(chunk.IsSoleOwner());
}

TEST(PriorityQueue, KeepsItsOrderAmongTiesAcrossARestore) {
  const QueueSpec spec{QueueKind::kPriority, {DT_INT64, DT_INT64}, {Shape(), Shape()}};
  const auto original = Must(Queue::Create(spec));
  for (int64_t i = 0; i < 40; ++i) {
    const Tensor priority = Tensor::Scalar(i % 3);
    const Tensor value = Tensor::Scalar(i);
    ASSERT_OK(original->Enqueue(std::array{&priority, &value}, EnqueueMode::kOne, nullptr));
  }
  Take(*original, 5, DequeueMode::kMany);
  const auto restored = Must(Queue::Create(spec));
  ASSERT_OK(restored->Restore(Must(original->Save())));
  EXPECT_EQ(Call::Dequeue(*restored, 35).outputs(), Call::Dequeue(*original, 35).outputs());
}

// Rows of a declared shape are packed into slots. Their plain twin is a queue with no shapes, which
// holds each as a tensor.
TEST(Rows, PackedAndUnpackedAgreeForEveryTypeAndSize) {
  std::mt19937 random(3);
  for (const DataType dtype : {DT_UINT8, DT_HALF, DT_FLOAT, DT_INT64, DT_COMPLEX128}) {
    for (const Shape& shape : {Shape(), Shape{0}, Shape{3, 5}, Shape{70'000}}) {
      const int64_t count = shape.num_elements() > 100 ? 2 : 70;
      Tensor rows = Must(Tensor::Zeros(dtype, shape.WithLeading(count)));
      for (size_t i = 0; i < rows.byte_size(); i += 1 + i / 1000)
        rows.mutable_data()[i] = static_cast<char>(random());
      const auto packed = Must(Queue::Create({QueueKind::kFifo, {dtype}, {shape}}));
      const auto plain = Must(Queue::Create({QueueKind::kFifo, {dtype}}));
      ASSERT_OK(Put(*packed, rows, EnqueueMode::kMany));
      ASSERT_OK(Put(*plain, rows, EnqueueMode::kMany));
      const auto restored = Must(Queue::Create(packed->spec()));
      ASSERT_OK(restored->Restore(Must(packed->Save())));
      const Tensor batch = Take(*restored, count, DequeueMode::kMany);
      for (int64_t i = 0; i < count; ++i)
        ASSERT_EQ(batch.Row(i), Take(*plain, 1, DequeueMode::kOne));
      EXPECT_TRUE(
          Fails(Call::Dequeue(*plain, 1).Await(), kInvalidArgument, {"no declared shapes"}));
    }
  }
}

}  // namespace
}  // namespace feedline
