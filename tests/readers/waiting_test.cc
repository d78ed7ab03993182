// Several reads of one reader that wait for names.
#include <algorithm>
#include <thread>

#include "feedline/runtime/resource/resource_manager.h"
#include "feedline/tests/readers/reader_testing.h"

namespace feedline {
namespace {

class Waiting : public testing::Test {
 protected:
  Waiting() {
    files_.Put("one", "1\n");
    files_.Put("two", "2\n3\n");
    Must(resources_.FindOrCreate({"reader", "", "r"}, "r", [&] { return reader_; }));
    for (ReadStep& step : steps_) {
      EXPECT_EQ(Must(Run(step)), Strings{});
      EXPECT_EQ(step.site.wait->channel(), names_.get());
    }
  }

  StatusOr<Strings> Run(ReadStep& step) { return step.Run(*reader_, *names_); }
  // Runs a step again, which must be the only one that has been woken.
  StatusOr<Strings> Resume(int index) {
    for (int i = 0; i < 3; ++i) EXPECT_EQ(steps_[i].TakeWake(), i == index) << i;
    return Run(steps_[index]);
  }
  void Withdraw(int index) {
    EXPECT_TRUE(steps_[index].site.wait->Withdraw());
    steps_[index].site.wait = nullptr;
  }

  FakeFiles files_;
  ResourceManager resources_;
  const std::shared_ptr<Reader> reader_ = std::make_shared<Reader>(TextLineFormat(), files_);
  const std::shared_ptr<Queue> names_ = OpenQueue();
  std::array<ReadStep, 3> steps_;
};

TEST_F(Waiting, ReadsAreServedInOrderAndTakeOneNameAtATime) {
  AddName(*names_, "two");
  AddName(*names_, "one");
  EXPECT_EQ(Must(Resume(0)), Strings{"2"});
  EXPECT_EQ(Must(Resume(1)), Strings{"3"});
  EXPECT_EQ(names_->size(), 1);
  EXPECT_EQ(Must(Resume(2)), Strings{"1"});
}

TEST_F(Waiting, AReadThatWithdrawsPassesItsTurnOn) {
  Withdraw(1);
  Withdraw(0);
  EXPECT_EQ(Must(Resume(2)), Strings{});
  AddName(*names_, "one");
  EXPECT_FALSE(steps_[2].site.wait->Withdraw());
  EXPECT_EQ(Must(Resume(2)), Strings{"1"});
}

TEST_F(Waiting, AFailureReachesOneReadAndTheEndReachesAll) {
  AddName(*names_, "absent");
  names_->Finish(OkStatus());
  EXPECT_TRUE(Fails(Resume(0), StatusCode::kNotFound));
  EXPECT_TRUE(Fails(Resume(1), StatusCode::kOutOfRange));
  EXPECT_TRUE(Fails(Resume(2), StatusCode::kOutOfRange));
}

TEST_F(Waiting, ANameThatArrivesAfterARestoreIsKeptAndSaved) {
  const auto other = std::make_shared<Reader>(TextLineFormat(), files_);
  ASSERT_OK(ReadStep().Run(*other, *ClosedQueue({"two"})));
  ASSERT_OK(reader_->Deserialize(Must(other->Serialize())));
  AddName(*names_, "one");
  EXPECT_EQ(Must(Resume(0)), Strings{"3"});

  const auto restored = std::make_shared<Reader>(TextLineFormat(), files_);
  ASSERT_OK(restored->Restore(Must(reader_->Save())));
  EXPECT_EQ(Drain(*restored, *ClosedQueue({})).records, Strings{"1"});
  EXPECT_EQ(Must(Resume(1)), Strings{"1"});
}

TEST_F(Waiting, DestroyingTheReaderFailsEveryRead) {
  resources_.ResetAll();
  for (ReadStep& step : steps_) {
    ASSERT_TRUE(step.TakeWake());
    EXPECT_TRUE(Fails(Run(step), StatusCode::kCancelled));
  }
  AddName(*names_, "one");
  EXPECT_EQ(names_->size(), 1);
}

TEST(ManyThreads, LoseAndRepeatNothingWhileTheyWithdraw) {
  constexpr int kFiles = 1500;
  FakeFiles files;
  Strings expected;
  for (int file = 0; file < kFiles; ++file) {
    std::string text;
    for (int line = 0; line < file % 4; ++line)
      text += expected.emplace_back(Cat(file, '.', line)) + "\n";
    files.Put(Cat(file), text);
  }
  const auto reader = std::make_shared<Reader>(TextLineFormat(), files);
  const auto names = OpenQueue();
  std::array<Strings, 4> found;
  {
    std::vector<std::jthread> threads;
    for (size_t thread = 0; thread < found.size(); ++thread) {
      threads.emplace_back([&, thread] {
        ReadStep step;
        for (size_t round = thread;; ++round) {
          const StatusOr<Strings> values =
              step.Run(*reader, *names, 1 + round % 2, ReadMode::kAtHand);
          if (!values.ok()) return;
          found[thread].insert(found[thread].end(), values->begin(), values->end());
          if (!step.site.parked()) continue;
          if (round % 3 == 0 && step.site.wait->Withdraw()) {
            step.site.wait = nullptr;
          } else {
            step.AwaitWake();
          }
        }
      });
    }
    for (int file = 0; file < kFiles; ++file) {
      AddName(*names, Cat(file));
      if (file % 4 == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    names->Finish(OkStatus());
  }
  Strings all;
  for (const Strings& part : found) all.insert(all.end(), part.begin(), part.end());
  std::ranges::sort(all);
  std::ranges::sort(expected);
  EXPECT_TRUE(all == expected);
  EXPECT_EQ(reader->files_completed(), kFiles);
  EXPECT_EQ(files.open_files(), 0);
}

}  // namespace
}  // namespace feedline
