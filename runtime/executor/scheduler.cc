#include "feedline/runtime/executor/scheduler.h"

#include <algorithm>
#include <utility>

namespace feedline {
namespace {

// After this many jobs a worker goes to the back of the pool's line, so that other tasks get a
// turn.
constexpr int kJobsInOneTurn = 32;

}  // namespace

void Job::Wake(std::atomic<bool>& flag) {
  Lock lock = scheduler_.Acquire();
  flag.store(true, std::memory_order_release);
  scheduler_.Wake(*this, lock);
  scheduler_.Recruit(lock);
}

void Scheduler::Start(Job& job, Lock& lock) {
  job.woken_early_ = false;
  Activate(job, lock, false);
}

void Scheduler::Wake(Job& job, Lock& lock) {
  if (!std::exchange(job.parked_, false)) {
    job.woken_early_ = true;
    return;
  }
  // It is older than any that has yet to start, and those may be waiting for it.
  Activate(job, lock, true);
  if (job.runs_on_ == Job::RunsOn::kCaller) job.Resume(lock);
}

void Scheduler::Activate(Job& job, Lock& /*lock*/, bool first_in_line) {
  ++active_;
  if (job.runs_on_ == Job::RunsOn::kDriver) ready_for_driver_.push_back(&job);
  if (job.runs_on_ == Job::RunsOn::kWorkers) {
    ready_.insert(first_in_line ? ready_.begin() : ready_.end(), &job);
  }
}

bool Scheduler::Park(Job& job, Lock& lock) {
  if (std::exchange(job.woken_early_, false)) return false;
  job.parked_ = true;
  job.park_order = clock_;
  Finish(lock);
  return true;
}

void Scheduler::Finish(Lock& /*lock*/) {
  ++clock_;
  if (--active_ == 0 && awaiting_rest_ > 0) changed_.notify_all();
}

void Scheduler::Recruit(Lock& /*lock*/) {
  const int width = std::min(threads_, std::max(cores_, blocking_ + 1));
  while (recruited_ < width && recruited_ - busy_ < std::ssize(ready_)) {
    ++recruited_;
    workers_.Post([this] { Work(); }, width);
  }
}

void Scheduler::Work() {
  Lock lock = Acquire();
  for (int done = 0; done < kJobsInOneTurn && !ready_.empty(); ++done) {
    Job* job = ready_.front();
    ready_.pop_front();
    ++busy_;
    Recruit(lock);
    job->Resume(lock);
    --busy_;
  }
  --recruited_;
  Recruit(lock);
}

bool Scheduler::Drive(Lock& lock) {
  if (driving_ || ready_for_driver_.empty()) return false;
  driving_ = true;
  while (!ready_for_driver_.empty()) {
    Job* job = ready_for_driver_.front();
    ready_for_driver_.pop_front();
    job->Resume(lock);
  }
  driving_ = false;
  return true;
}

void Scheduler::Pause(Lock& lock) {
  changed_.wait(lock, [this] { return !paused_; });
  paused_ = true;
  AwaitRest(lock);
}

void Scheduler::Unpause(Lock& /*lock*/) {
  paused_ = false;
  changed_.notify_all();
}

void Scheduler::AwaitRest(Lock& lock) {
  Recruit(lock);
  Drive(lock);
  ++awaiting_rest_;
  changed_.wait(lock, [this] { return active_ == 0; });
  --awaiting_rest_;
}

Status Scheduler::CheckOpen() const {
  return closed() ? errors::Cancelled("the session is closed") : OkStatus();
}

void Scheduler::Close(Lock& /*lock*/) { closed_.store(true, std::memory_order_relaxed); }

}  // namespace feedline
