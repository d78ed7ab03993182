#include "feedline/datasets/dataset.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <random>
#include <thread>

#include "feedline/formats/tfrecord.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using Numbers = std::vector<int64_t>;

int64_t NumberIn(const TensorList& element) { return element[0].scalar<int64_t>(); }

Numbers Drain(DatasetIterator& iterator) {
  Numbers numbers;
  for (TensorList element; Must(iterator.Next(element));) {
    const std::span<const int64_t> values = element[0].flat<int64_t>();
    numbers.insert(numbers.end(), values.begin(), values.end());
  }
  return numbers;
}

Numbers Drain(const Dataset& dataset, int threads = 2) {
  return Drain(*Must(dataset.MakeIterator({threads})));
}

// Strings as they are, and an error as its code.
std::vector<std::string> Texts(const Dataset& dataset) {
  std::vector<std::string> texts;
  for (const StatusOr<TensorList>& element : dataset) {
    texts.emplace_back(element.ok() ? (*element)[0].scalar<std::string_view>()
                                    : absl::StatusCodeToString(element.status().code()));
  }
  return texts;
}

std::string FileWith(std::string_view name, std::string_view contents) {
  std::string path = Cat(testing::TempDir(), '/', name);
  EXPECT_OK(WriteFileAtomically(*LocalFileSystem(), path, contents));
  return path;
}

StatusOr<TensorList> Tripled(const TensorList& element) {
  return TensorList{Tensor::Scalar(NumberIn(element) * 3)};
}

// A random pipeline and, unless it shuffles, what plain vectors make of it.
struct Pipeline {
  Pipeline(int seed, bool shuffles) {
    std::mt19937 random(seed);
    for (int64_t i = 0, size = random() % 25; i < size; ++i) model.push_back(i);
    dataset = RangeDataset(0, std::ssize(model));
    for (int i = 0; i < 6; ++i) Extend(random() % (shuffles ? 9 : 7), random() % 3 + 1);
    if (random() % 2 == 0) dataset = dataset.Batch(4).Prefetch(2);
  }

  void Extend(size_t kind, int64_t n) {
    const Numbers before = model;
    const auto keep = [&](auto wanted) {
      model.clear();
      for (int64_t i = 0; i < std::ssize(before); ++i) {
        if (wanted(i)) model.push_back(before[i]);
      }
    };
    if (kind == 0) {
      dataset = dataset.Shard(n, n / 2);
      keep([&](int64_t i) { return i % n == n / 2; });
    } else if (kind == 1) {
      dataset = dataset.Take(n * 4);
      keep([&](int64_t i) { return i < n * 4; });
    } else if (kind == 2) {
      dataset = dataset.Skip(n);
      keep([&](int64_t i) { return i >= n; });
    } else if (kind == 3) {
      dataset =
          dataset.Filter([](const TensorList& element) { return NumberIn(element) % 4 != 1; });
      keep([&](int64_t i) { return before[i] % 4 != 1; });
    } else if (kind == 4) {
      dataset = dataset.Repeat(n);
      while (--n > 0) model.insert(model.end(), before.begin(), before.end());
    } else if (kind == 5) {
      dataset = dataset.Map(Tripled, dataset.spec(), static_cast<int>(n));
      for (int64_t& value : model) value *= 3;
    } else if (kind == 6) {
      dataset = dataset.Prefetch(n * n - 1);
    } else {
      dataset = dataset.Shuffle(n * 3, n).Repeat(2);
    }
  }

  Dataset dataset = RangeDataset(0, 0);
  Numbers model;
};

TEST(Dataset, RandomPipelinesMatchAModel) {
  for (int seed = 0; seed < 200; ++seed) {
    const Pipeline pipeline(seed, false);
    EXPECT_EQ(Drain(pipeline.dataset), pipeline.model) << "seed " << seed;
  }
}

TEST(Dataset, ResumesAfterEveryElementOnAnyThreadCount) {
  for (int seed = 0; seed < 40; ++seed) {
    const Dataset dataset = Pipeline(seed, true).dataset.Take(40);
    auto iterator = Must(dataset.MakeIterator({1}));
    Numbers joined;
    for (TensorList element; Must(iterator->Next(element));) {
      for (const int64_t value : element[0].flat<int64_t>()) joined.push_back(value);
      const std::string state = Must(iterator->Save());
      iterator = Must(dataset.MakeIterator({static_cast<int>(joined.size() % 3) + 1}));
      ASSERT_OK(iterator->Restore(state));
    }
    EXPECT_EQ(joined, Drain(dataset, 4)) << "seed " << seed;
  }
}

TEST(Dataset, NeitherStateNorOrderDependsOnHowFarAPrefetchGot) {
  const Dataset dataset = RangeDataset(0, 4).Shuffle(4, 1).Repeat().Prefetch(30).Take(3).Repeat(5);
  const auto run = [&](std::chrono::milliseconds pause) {
    const auto iterator = Must(dataset.MakeIterator());
    TensorList element;
    for (int i = 0; i < 5; ++i) {
      EXPECT_TRUE(Must(iterator->Next(element)));
      std::this_thread::sleep_for(pause);
    }
    std::string state = Must(iterator->Save());
    return std::pair(std::move(state), Drain(*iterator));
  };
  EXPECT_EQ(run(std::chrono::milliseconds(0)), run(std::chrono::milliseconds(10)));
}

TEST(Dataset, ShufflesAsTensorFlowDoes) {
  // From TensorFlow 2.19's ShuffleDataset with seeds 7 and 0.
  const Numbers order = Drain(RangeDataset(0, 10).Shuffle(10, 7));
  EXPECT_EQ(Numbers(order.begin(), order.begin() + 8), (Numbers{7, 3, 9, 0, 6, 1, 8, 2}));
}

TEST(Dataset, ARepeatOfOneOrOfAShuffleDrawsNoSeedsOfItsOwn) {
  const Dataset shuffled = RangeDataset(0, 9).Shuffle(9, 1);
  EXPECT_EQ(Drain(shuffled.Repeat(2).Repeat(1).Repeat(1)), Drain(shuffled.Repeat(2)));
  EXPECT_EQ(Drain(shuffled.Repeat(2).Repeat(2)), Drain(shuffled.Repeat(4)));
  EXPECT_EQ(Drain(shuffled.Take(9).Repeat(1).Repeat(2)), Drain(shuffled.Repeat(2)));
}

TEST(Dataset, SeedZeroIsASeedAndNoSeedIsNot) {
  const Dataset numbers = RangeDataset(0, 100);
  EXPECT_EQ(Drain(numbers.Shuffle(100, 0)), Drain(numbers.Shuffle(100, 0)));
  EXPECT_NE(Drain(numbers.Shuffle(100)), Drain(numbers.Shuffle(100)));
}

TEST(Dataset, RangesReachTheEndsOfInt64) {
  EXPECT_EQ(Drain(RangeDataset(INT64_MIN, INT64_MAX, INT64_MAX)),
            (Numbers{INT64_MIN, -1, INT64_MAX - 1}));
  EXPECT_EQ(Drain(RangeDataset(INT64_MAX, INT64_MIN, INT64_MIN)), (Numbers{INT64_MAX, -1}));
}

TEST(Dataset, KnowsItsTypesAndShapes) {
  const Dataset rows =
      TensorSliceDataset({Tensor::Of<float>({2, 1}, {1, 2}), Tensor::Vector<int32_t>({1, 2})});
  EXPECT_EQ(ToString(rows.spec()), "(float[1], int32[])");
  EXPECT_EQ(ToString(rows.Batch(2).Batch(3, true).spec()), "(float[3,?,1], int32[3,?])");
}

TEST(Dataset, PadsBatches) {
  const Dataset uneven = RangeDataset(1, 6).Batch(3);
  EXPECT_EQ(Drain(uneven.PaddedBatch(2)), (Numbers{1, 2, 3, 4, 5, 0}));
  EXPECT_EQ(Drain(uneven.PaddedBatch(2, {{4}}, {Tensor::Scalar<int64_t>(9)})),
            (Numbers{1, 2, 3, 9, 4, 5, 9, 9}));
  EXPECT_TRUE(Fails(*uneven.PaddedBatch(2, {{2}}).begin(), StatusCode::kDataLoss));
  EXPECT_TRUE(Fails(*uneven.Batch(2).begin(), StatusCode::kInvalidArgument, {"[2]", "[3]"}));
}

TEST(Dataset, AWrongArgumentReachesTheEndOfTheChain) {
  const Dataset broken = RangeDataset(0, 3).Shard(2, 2).Map(Tripled).Batch(2);
  EXPECT_TRUE(Fails(broken.MakeIterator(), StatusCode::kInvalidArgument, {"Shard", "found 2"}));
  EXPECT_EQ(Texts(broken), std::vector<std::string>{"INVALID_ARGUMENT"});
  Dataset deep = RangeDataset(0, 3);
  for (int i = 0; i < 200; ++i) deep = deep.Transform([](const Dataset& d) { return d.Skip(0); });
  EXPECT_TRUE(Fails(deep.status(), StatusCode::kResourceExhausted, {"stages"}));
}

TEST(Dataset, MapsSeveralElementsAtOnce) {
  std::latch together(3);
  const Dataset dataset = RangeDataset(0, 3).Map([&](const TensorList& element) {
    together.arrive_and_wait();
    return Tripled(element);
  });
  EXPECT_EQ(Drain(dataset, 3), (Numbers{0, 3, 6}));
}

TEST(Dataset, AFailedMapIsNeitherTheEndNorPassedOver) {
  const auto iterator =
      Must(RangeDataset(0, 9)
               .Map([](const TensorList& element) {
                 return NumberIn(element) == 1 ? errors::OutOfRange("one") : Tripled(element);
               })
               .Prefetch(4)
               .MakeIterator());
  TensorList element;
  EXPECT_TRUE(Must(iterator->Next(element)));
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(Fails(iterator->Next(element), StatusCode::kInvalidArgument, {"one"}));
    ASSERT_OK(iterator->Restore(Must(iterator->Save())));
  }
  EXPECT_TRUE(Fails(*RangeDataset(0, 1).Map(Tripled, {{DT_FLOAT}, {Shape()}}).begin(),
                    StatusCode::kInvalidArgument, {"float", "int64"}));
}

TEST(Dataset, AnInterruptionLosesNothing) {
  const Dataset dataset = RangeDataset(0, 9000).Shard(2, 1).Shuffle(900, 1).Map(Tripled).Batch(700);
  const auto iterator = Must(dataset.MakeIterator());
  Numbers joined;
  int interruptions = 0;
  for (TensorList element;;) {
    const StatusOr<bool> found = iterator->Next(element, [] { return true; });
    interruptions += absl::IsCancelled(found.status()) ? 1 : 0;
    if (absl::IsCancelled(found.status())) continue;
    if (!Must(found)) break;
    for (const int64_t value : element[0].flat<int64_t>()) joined.push_back(value);
  }
  EXPECT_GT(interruptions, 10);
  EXPECT_EQ(joined, Drain(dataset));
}

TEST(Dataset, DestroyingAnIteratorStopsAnEndlessPrefetch) {
  const Dataset dataset =
      RangeDataset(0, INT64_MAX)
          .Filter([](const TensorList& element) { return NumberIn(element) < 1; })
          .Prefetch(2);
  EXPECT_EQ(Drain(dataset.Take(1)), Numbers{0});
}

TEST(Dataset, ReadsEachKindOfFile) {
  using Strings = std::vector<std::string>;
  const std::string lines = FileWith("lines", "ab\r\ncd\n");
  EXPECT_EQ(Texts(TextLineDataset({lines, lines + ".absent"}).Prefetch(9)),
            (Strings{"ab", "cd", "NOT_FOUND"}));
  EXPECT_EQ(Texts(FixedLengthRecordDataset({lines}, 2, 1, 2)), (Strings{"b\r", "\nc"}));
  EXPECT_EQ(Texts(FixedLengthRecordDataset({lines}, 2)), Strings{"INVALID_ARGUMENT"});
  const std::string frames = tfrecord::Frame("x") + tfrecord::Frame("y");
  EXPECT_EQ(Texts(TFRecordDataset({FileWith("cut", frames + "abc")})),
            (Strings{"x", "y", "DATA_LOSS"}));
}

TEST(Dataset, SavesAnErrorThatAPrefetchHolds) {
  const std::string damaged = FileWith("damaged", tfrecord::Frame("x") + "abc");
  const Dataset dataset = TFRecordDataset({damaged}).Prefetch(5);
  const auto first = Must(dataset.MakeIterator());
  const auto second = Must(dataset.MakeIterator());
  TensorList element;
  ASSERT_TRUE(Must(first->Next(element)));
  ASSERT_OK(second->Restore(Must(first->Save())));
  EXPECT_TRUE(Fails(second->Next(element), StatusCode::kDataLoss, {"damaged"}));
}

TEST(Dataset, RefusesTheStateOfAnotherDatasetOrFile) {
  const Dataset lines = TextLineDataset({FileWith("changing", "a\nb\n")});
  const auto iterator = Must(lines.MakeIterator());
  TensorList element;
  ASSERT_TRUE(Must(iterator->Next(element)));
  const std::string state = Must(iterator->Save());
  const auto other = Must(RangeDataset(0, 2).MakeIterator());
  EXPECT_TRUE(Fails(other->Restore(state), StatusCode::kInvalidArgument, {"TextLine", "Range"}));
  EXPECT_EQ(Drain(*other), (Numbers{0, 1}));
  FileWith("changing", "c\nd\n");
  EXPECT_TRUE(Fails(iterator->Restore(state), StatusCode::kFailedPrecondition, {"changing"}));
}

}  // namespace
}  // namespace feedline
