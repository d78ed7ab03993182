// Calls a queue as an executor would, with no session.
#ifndef FEEDLINE_TESTS_QUEUES_QUEUE_DRIVER_H_
#define FEEDLINE_TESTS_QUEUES_QUEUE_DRIVER_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "feedline/queues/queue.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {

using Keys = std::vector<int64_t>;

inline constexpr QueueKind kAllKinds[] = {QueueKind::kFifo, QueueKind::kPaddingFifo,
                                          QueueKind::kPriority, QueueKind::kRandomShuffle};

// Its rows are a key, which is also the priority, and a string that follows from the key.
inline std::shared_ptr<Queue> KeyQueue(QueueKind kind, int64_t capacity,
                                       int64_t min_after_dequeue = 0) {
  return Must(Queue::Create({kind,
                             {DT_INT64, DT_STRING},
                             {Shape(), Shape()},
                             capacity,
                             kind == QueueKind::kRandomShuffle ? min_after_dequeue : 0,
                             3,
                             4}));
}

inline Tensor TextFor(const Keys& keys) {
  std::vector<std::string> texts;
  for (int64_t key : keys) texts.push_back(Cat(std::string(key % 50, '-'), key));
  return Tensor::Strings(texts);
}

// One call, which starts at once and may park.
class Call final : private Waker {
 public:
  using Body = std::function<Status(WaitSite& site, TensorList& outputs)>;

  static Call Enqueue(Queue& queue, const Keys& keys) {
    return Call([&queue, first = Tensor::Vector<int64_t>(keys), second = TextFor(keys)](
                    WaitSite& site, TensorList&) {
      return queue.Enqueue(std::array{&first, &second}, EnqueueMode::kMany, &site);
    });
  }
  static Call Dequeue(Queue& queue, int64_t n, DequeueMode mode = DequeueMode::kMany) {
    return Call([&queue, n, mode](WaitSite& site, TensorList& outputs) {
      outputs.resize(queue.spec().dtypes.size());
      return queue.Dequeue(n, mode, site, outputs);
    });
  }
  static Call Close(Queue& queue) {
    return Call([&queue](WaitSite& site, TensorList&) { return queue.Close(site); });
  }

  explicit Call(Body body) : body_(std::move(body)) {
    site_.waker = this;
    status_ = body_(site_, outputs_);
  }
  ~Call() { Await({}).IgnoreError(); }

  bool waiting() {
    const std::lock_guard lock(mutex_);
    return site_.parked() && !woken_;
  }

  // The outcome, or DEADLINE_EXCEEDED if it had to be withdrawn.
  Status Await(std::chrono::microseconds patience = {}) {
    if (!site_.parked()) return status_;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience, [this] { return woken_; });
    lock.unlock();
    if (!site_.wait->Withdraw()) return status_ = body_(site_, outputs_);
    site_.wait.reset();
    return status_ = errors::DeadlineExceeded("withdrawn");
  }

  const TensorList& outputs() const { return outputs_; }

  // Of a dequeue from a KeyQueue that has succeeded.
  Keys keys() {
    EXPECT_OK(Await());
    if (!status_.ok()) return {};
    Keys found(outputs_[0].flat<int64_t>().begin(), outputs_[0].flat<int64_t>().end());
    EXPECT_EQ(outputs_[1].Reshaped({std::ssize(found)}), TextFor(found));
    return found;
  }

 private:
  void Wake() override {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    changed_.notify_one();
  }

  const Body body_;
  WaitSite site_;
  TensorList outputs_;
  Status status_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
};

}  // namespace feedline

#endif  // FEEDLINE_TESTS_QUEUES_QUEUE_DRIVER_H_
