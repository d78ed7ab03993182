#include "feedline/runtime/executor/runners/scheduler.h"

#include <algorithm>
#include <utility>

#include "feedline/base/meter.h"

namespace feedline {
namespace {

using Clock = std::chrono::steady_clock;

// After this many jobs a worker goes to the back of the pool's line, so that other tasks get a
// turn.
constexpr int kJobsInOneTurn = 32;
// A caller that is back this soon has most likely been computing, and not sleeping.
constexpr std::chrono::milliseconds kCoreKeptFor{1};
constexpr std::chrono::microseconds kLongestLinger{100};

Job* PopFront(std::vector<Job*>& jobs) {
  Job* const job = jobs.front();
  jobs.erase(jobs.begin());
  return job;
}

}  // namespace

void Job::Wake(std::atomic<bool>& flag) {
  Lock lock = scheduler_.Acquire();
  flag.store(true, std::memory_order_release);
  scheduler_.Wake(*this, lock);
  scheduler_.Recruit(lock);
}

bool Job::IsInTheWay() {
  if (scheduler_.paused()) return true;
  const auto* const check = runs_on_ == RunsOn::kDriver ? scheduler_.driver_check_ : nullptr;
  return check != nullptr && !(*check)().ok();
}

// A job of the one-thread schedule is on the thread of a caller, who has to be free to go.
Status Job::StandAside() {
  if (!IsInTheWay()) return OkStatus();
  if (runs_on_ == RunsOn::kDriver) {
    called_off = true;
    return errors::Cancelled("the wait was called off");
  }
  const Lock lock = scheduler_.Acquire();
  if (!scheduler_.paused() || stopping || aside_in_ == scheduler_.pauses_ended_) return OkStatus();
  aside_in_ = scheduler_.pauses_ended_;
  ++scheduler_.aside_;
  --scheduler_.active_;
  scheduler_.NoteProgress();
  return OkStatus();
}

void Job::Rejoin() {
  Lock lock = scheduler_.Acquire();
  scheduler_.changed_.wait(lock, [this] { return aside_in_ != scheduler_.pauses_ended_; });
}

void Scheduler::Admit(Lock& /*lock*/) {
  const size_t jobs = jobs_ + 1;
  if (ready_for_driver_.capacity() < jobs) {
    ready_.reserve(2 * jobs);
    ready_for_driver_.reserve(2 * jobs);
  }
  ++jobs_;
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
  activations_.store(activations_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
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
  --active_;
  NoteProgress();
}

void Scheduler::NoteProgress() {
  if (awaiting_rest_ > 0) changed_.notify_all();
}

void Scheduler::Enter(Lock& lock) {
  changed_.wait(lock, [this] { return !paused(); });
  ++active_;
}

bool Scheduler::CoreIsKept() const {
  return helper_is_of_use_ && (helper_ != nullptr || Clock::now() < core_kept_until_);
}

int Scheduler::Width() const {
  return std::clamp(std::max(cores_, blocking_ + 1) - (CoreIsKept() ? 1 : 0), 1, threads_);
}

// Waking a core that has gone to sleep takes about as long as a chunk of work. So while the caller
// is waiting for rows and each thread has a core, one that runs out of work spins for a moment.
// Returns whether it did, which it does once for each job that becomes active.
bool Scheduler::Linger(unsigned& lingered_at, Lock& lock) {
  if (!CoreIsKept() || recruited_ >= cores_ || recruited_ - busy_ > 1) return false;
  const unsigned seen = activations_.load(std::memory_order_relaxed);
  if (std::exchange(lingered_at, seen) == seen) return false;
  const auto changed = [&] { return activations_.load(std::memory_order_relaxed) != seen; };
  const Clock::time_point end = Clock::now() + kLongestLinger;
  lock.unlock();
  const ScopedActivity activity(Activity::kIdle);
  while (!(changed() && lock.try_lock()) && Clock::now() < end) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  if (!lock) lock.lock();
  return true;
}

void Scheduler::Recruit(Lock& /*lock*/) {
  const auto is_short_of_hands = [this] { return recruited_ - busy_ < std::ssize(ready_); };
  if (!is_short_of_hands() || frozen_) return;
  for (const int width = Width(); recruited_ < width && is_short_of_hands(); ++recruited_) {
    no_worker_ = workers_.Post([this] { Work(); }, width);
    if (no_worker_.ok()) continue;
    NoteProgress();
    break;
  }
  // It is of no use to wake it for a job that it has to leave, unless it holds a core back.
  if (helper_ != nullptr && is_short_of_hands() && (helper_is_of_use_ || ready_.front()->brief)) {
    helper_->notify_one();
  }
}

Status Scheduler::CheckAble(Lock& lock) {
  if (!broken_.ok() || no_worker_.ok() || frozen_) return broken_;
  Recruit(lock);
  return recruited_ == 0 && !ready_.empty() ? no_worker_ : OkStatus();
}

void Scheduler::Work() {
  const ScopedActivity activity(Activity::kDecoding);
  Lock lock = Acquire();
  for (int done = 0; done < kJobsInOneTurn && recruited_ <= Width(); ++done) {
    if (ready_.empty() && !Linger(worker_lingered_at_, lock)) break;
    if (frozen_) break;
    if (ready_.empty()) continue;
    Job* job = PopFront(ready_);
    ++busy_;
    Recruit(lock);
    job->on_caller_ = false;
    job->Resume(lock);
    --busy_;
  }
  --recruited_;
  Recruit(lock);
}

bool Scheduler::BeginHelp(std::condition_variable& woken, Lock& /*lock*/) {
  if (helper_ != nullptr || threads_ < cores_) return false;
  helper_ = &woken;
  return true;
}

bool Scheduler::Help(Lock& lock) {
  if (frozen_) return false;
  if (ready_.empty()) return Linger(helper_lingered_at_, lock);
  Job* job = ready_.front();
  helper_is_of_use_ = job->brief;
  if (job->brief) {
    PopFront(ready_);
    job->on_caller_ = true;
    job->Resume(lock);
    return true;
  }
  Recruit(lock);
  return false;
}

void Scheduler::EndHelp(Lock& lock) {
  helper_ = nullptr;
  core_kept_until_ = Clock::now() + kCoreKeptFor;
  Recruit(lock);
}

void Scheduler::LeaveToWorkers(Job& job, Lock& lock) {
  job.brief = false;
  ready_.insert(ready_.begin(), &job);
  NoteProgress();
  Recruit(lock);
}

bool Scheduler::Drive(absl::FunctionRef<Status()> check, Lock& lock) {
  if (driving_ || ready_for_driver_.empty() || frozen_ || (stalled_ && paused())) return false;
  driving_ = true;
  stalled_ = false;
  driver_check_ = &check;
  while (!ready_for_driver_.empty() && !stalled_) PopFront(ready_for_driver_)->Resume(lock);
  driver_check_ = nullptr;
  driving_ = false;
  NoteProgress();
  return true;
}

void Scheduler::Stall(Job& job, Lock& /*lock*/) {
  ready_for_driver_.insert(ready_for_driver_.begin(), &job);
  stalled_ = true;
}

int64_t Scheduler::OrderOf(const Job& job) const {
  if (job.parked()) return job.park_order;
  return clock_ + (std::ranges::find(ready_for_driver_, &job) - ready_for_driver_.begin());
}

// Jobs that are ready need not run first if the threads for them may never come.
bool Scheduler::IsStill() const {
  const int64_t for_workers = aside_ > 0 || recruited_ == 0 ? std::ssize(ready_) : 0;
  const int64_t for_driver = stalled_ ? std::ssize(ready_for_driver_) : 0;
  return active_ == for_workers + for_driver;
}

void Scheduler::Pause(Lock& lock) {
  changed_.wait(lock, [this] { return !paused(); });
  paused_ = true;
  Recruit(lock);
  ++awaiting_rest_;
  while (!IsStill()) {
    if (!Drive(kUninterrupted, lock)) changed_.wait(lock);
  }
  --awaiting_rest_;
  frozen_ = true;
}

void Scheduler::Unpause(Lock& /*lock*/) {
  paused_ = frozen_ = false;
  active_ += std::exchange(aside_, 0);
  ++pauses_ended_;
  changed_.notify_all();
}

void Scheduler::AwaitThaw(Lock& lock) {
  changed_.wait(lock, [this] { return !frozen_; });
}

void Scheduler::Recall(Job& job, Lock& /*lock*/) {
  if (std::exchange(job.aside_in_, -1) != pauses_ended_) return;
  --aside_;
  ++active_;
  changed_.notify_all();
}

void Scheduler::ClearAway(absl::FunctionRef<bool()> done, Lock& lock) {
  const auto take_from = [](std::vector<Job*>& jobs) -> Job* {
    const auto found = std::ranges::find(jobs, true, &Job::stopping);
    if (found == jobs.end()) return nullptr;
    Job* const job = *found;
    jobs.erase(found);
    return job;
  };
  ++awaiting_rest_;
  while (!done()) {
    Job* job = take_from(ready_);
    if (job == nullptr) job = take_from(ready_for_driver_);
    job != nullptr ? job->Resume(lock) : changed_.wait(lock);
  }
  --awaiting_rest_;
  if (ready_for_driver_.empty()) stalled_ = false;
}

Status Scheduler::CheckOpen() const {
  return closed() ? errors::Cancelled("the session is closed") : OkStatus();
}

void Scheduler::Close(Lock& /*lock*/) { closed_.store(true, std::memory_order_relaxed); }

}  // namespace feedline
