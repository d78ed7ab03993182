#include "feedline/queues/blocking_queue.h"

#include <algorithm>
#include <utility>

namespace feedline {

class BlockingQueue::ParkedRequest final : public Wait {
 public:
  ParkedRequest(BlockingQueue& queue, Request request)
      : queue(queue), request(std::move(request)) {}

  bool Withdraw() override { return queue.Withdraw(request); }
  Channel* channel() const override { return &queue; }
  bool wants_rows() const override { return request.kind == Request::Kind::kDequeue; }
  bool half_done() const override { return request.begun; }

  BlockingQueue& queue;  // The parked step holds its handle.
  Request request;
};

StatusOr<std::shared_ptr<Queue>> Queue::Create(QueueSpec spec) {
  FL_RETURN_IF_ERROR(spec.Validate());
  return std::shared_ptr<Queue>(std::make_shared<BlockingQueue>(std::move(spec)));
}

BlockingQueue::BlockingQueue(QueueSpec spec)
    : spec_(std::move(spec)),
      capacity_(spec_.capacity < 0 ? INT32_MAX : std::min<int64_t>(spec_.capacity, INT32_MAX)),
      pool_(spec_),
      store_(RowStore::For(spec_, pool_)) {}

BlockingQueue::~BlockingQueue() { DropRowsLocked(); }

Status BlockingQueue::Enqueue(std::span<const Tensor* const> components, EnqueueMode mode,
                              WaitSite* site) {
  if (site != nullptr && site->parked()) return TakeRequest(*site).status;
  Arrival arrival;
  FL_RETURN_IF_ERROR(Pack(components, mode, arrival));
  return arrival.rows.empty() ? OkStatus() : Arrive(std::move(arrival), site);
}

StatusOr<std::function<Status()>> BlockingQueue::BeginEnqueue(
    std::span<const Tensor* const> components) {
  const auto release = [this, alive = shared_from_this()](Arrival* unsent) {
    pool_.Release(unsent->rest());
    delete unsent;
  };
  const std::shared_ptr<Arrival> arrival(new Arrival, release);
  FL_RETURN_IF_ERROR(Pack(components, EnqueueMode::kSteps, *arrival));
  return [this, arrival] {
    return arrival->rows.empty() ? OkStatus() : Arrive(std::exchange(*arrival, {}), nullptr);
  };
}

Status BlockingQueue::Pack(std::span<const Tensor* const> components, EnqueueMode mode,
                           Arrival& arrival) {
  const bool stacked = mode != EnqueueMode::kOne;
  const StatusOr<int64_t> count = spec_.CountRows(components, stacked);
  if (!count.ok()) return WithContext(count.status(), ToString(key()));
  arrival.one_by_one = mode == EnqueueMode::kSteps;
  return *count == 0 ? OkStatus() : pool_.Pack(components, stacked, *count, arrival.rows);
}

Status BlockingQueue::Close(WaitSite& site) {
  if (site.parked()) return TakeRequest(site).status;
  return Arrive({.closes = true}, &site);
}

Status BlockingQueue::Arrive(Arrival arrival, WaitSite* site) {
  const std::lock_guard lock(mutex_);
  if (site == nullptr ? ClosingLocked() : closed_) {
    pool_.Release(arrival.rest());
    return ClosedError();
  }
  const int64_t count = std::ssize(arrival.rows);
  counts_.rows_in += count;
  if (arrivals_.empty() && !on_demand_ && !arrival.closes && SizeLocked() + count <= capacity_) {
    store_->Add(arrival.rest());
    if (!dequeues_.empty()) AdvanceLocked();
    return OkStatus();
  }
  Request request;
  if (site != nullptr) {
    arrival.request = &request;
    ++waiting_arrivals_;
  }
  backlog_ += count;
  arrivals_.push_back(std::move(arrival));
  AdvanceLocked();
  if (site != nullptr && !request.done) {
    arrivals_.back().request = ParkLocked(request, *site);
    return OkStatus();
  }
  return request.status;
}

Status BlockingQueue::Dequeue(int64_t n, DequeueMode mode, WaitSite& site,
                              std::span<Tensor> components) {
  if (site.parked()) {
    Request request = TakeRequest(site);
    return Deliver(request, components);
  }
  if (mode == DequeueMode::kOne) {
    n = 1;
  } else if (n < 0) {
    return errors::InvalidArgument("cannot take ", n, " rows from ", key());
  } else if (spec_.shapes.empty()) {
    return errors::InvalidArgument(key(), " has no declared shapes, so it cannot give batches");
  }
  Request request{.kind = Request::Kind::kDequeue, .count = n, .mode = mode};
  if (n > 0) {
    const std::lock_guard lock(mutex_);
    if (destroyed()) return ClosedError();
    ++fill_samples_;
    fill_sum_ += std::min(SizeLocked() + backlog_, capacity_);
    dequeues_.push_back(&request);
    AdvanceLocked();
    if (!request.done) {
      dequeues_.back() = ParkLocked(request, site);
      return OkStatus();
    }
  }
  return Deliver(request, components);
}

Status BlockingQueue::Deliver(Request& request, std::span<Tensor> components) {
  FL_RETURN_IF_ERROR(request.status);
  const RowSpan rows = SpanOf(request.rows);
  Status status = pool_.Unpack(rows, request.mode != DequeueMode::kOne, components);
  const bool keep = !status.ok() && !destroyed();
  if (keep) {  // A smaller batch may still fit in memory.
    const std::lock_guard lock(mutex_);
    drawn_.insert(drawn_.begin(), rows.begin(), rows.end());
    counts_.rows_out -= std::ssize(rows);
    AdvanceLocked();
  } else {
    pool_.Release(rows);
  }
  return status;
}

void BlockingQueue::AwaitRoom(int64_t slack, WaitSite& site) {
  site.wait.reset();
  const std::lock_guard lock(mutex_);
  if (HasRoomLocked(slack)) return;
  Request request{.kind = Request::Kind::kRoom, .count = slack};
  room_waiters_.push_back(ParkLocked(request, site));
  full_.Set(true);
}

BlockingQueue::Request* BlockingQueue::ParkLocked(Request& request, WaitSite& site) {
  request.waker = site.waker;
  auto parked = std::make_unique<ParkedRequest>(*this, std::move(request));
  Request* moved = &parked->request;
  site.wait = std::move(parked);
  return moved;
}

BlockingQueue::Request BlockingQueue::TakeRequest(WaitSite& site) {
  const std::unique_ptr<Wait> wait = std::move(site.wait);
  Request& request = static_cast<ParkedRequest&>(*wait).request;
  assert(request.done);
  return std::move(request);
}

bool BlockingQueue::Withdraw(Request& request) {
  const std::lock_guard lock(mutex_);
  if (request.done) return false;
  std::erase(dequeues_, &request);
  std::erase(room_waiters_, &request);
  const auto arrival = std::ranges::find(arrivals_, &request, &Arrival::request);
  if (arrival != arrivals_.end()) {
    backlog_ -= std::ssize(arrival->rest());
    counts_.rows_in -= std::ssize(arrival->rest());
    --waiting_arrivals_;
    pool_.Release(arrival->rest());
    arrivals_.erase(arrival);
  }
  AdvanceLocked();
  return true;
}

// The order of admitting and drawing is TensorFlow's, on which a seeded shuffle's output depends.
void BlockingQueue::AdvanceLocked() {
  if (!LazyLocked()) AdmitLocked();
  while (!dequeues_.empty()) {
    Request& first = *dequeues_.front();
    if (DrawLocked(first)) continue;
    RelayLocked(first);
    if (AdmitLocked()) continue;
    if (first.mode != DequeueMode::kSteps || drawn_.empty()) break;
    FinishDequeueLocked(OkStatus());
  }
  if (!LazyLocked()) AdmitLocked();
  std::erase_if(room_waiters_, [this](Request* waiter) {
    if (!HasRoomLocked(waiter->count)) return false;
    CompleteLocked(*waiter, OkStatus());
    return true;
  });
  starved_.Set(!dequeues_.empty());
  full_.Set(!room_waiters_.empty() || waiting_arrivals_ > 0);
}

// Moves rows from the arrivals to the store: all that fit or, on demand, those of one step.
bool BlockingQueue::AdmitLocked() {
  bool moved = false;
  while (!arrivals_.empty() && !(moved && LazyLocked())) {
    Arrival& first = arrivals_.front();
    if (!first.closes) {
      const int64_t most = first.one_by_one && LazyLocked() ? 1 : std::ssize(first.rest());
      const int64_t count = std::min(most, capacity_ - SizeLocked());
      if (count <= 0) break;
      store_->Add(first.rest().first(count));
      first.admitted += count;
      if (first.request != nullptr) first.request->begun = true;
      backlog_ -= count;
    }
    moved = true;
    if (!first.rest().empty()) continue;
    const bool closes = first.closes;
    if (first.request != nullptr) {
      --waiting_arrivals_;
      CompleteLocked(*first.request, OkStatus());
    }
    arrivals_.pop_front();
    if (closes) CloseLocked();
  }
  return moved;
}

// On demand, a dequeue that cannot go on admits a row and draws one, again and again. This does all
// but the last of those rounds without their checks.
void BlockingQueue::RelayLocked(const Request& request) {
  if (!LazyLocked() || arrivals_.empty() || store_->sorted()) return;
  Arrival& first = arrivals_.front();
  if (!first.one_by_one || store_->size() != spec_.min_after_dequeue || capacity_ == 0) return;
  const int64_t rounds = std::min(std::ssize(first.rest()), request.count - std::ssize(drawn_)) - 1;
  store_->Exchange(first.rest().first(rounds), drawn_);
  first.admitted += rounds;
  backlog_ -= rounds;
}

// Draws what it can for the first dequeue, and returns whether that has ended.
bool BlockingQueue::DrawLocked(Request& request) {
  const int64_t stored = store_->size();
  int64_t wanted = request.count - std::ssize(drawn_);
  if (closed_ && stored < wanted) {
    if (request.mode != DequeueMode::kSteps) {
      store_->PutBack(drawn_);
      drawn_.clear();
    }
    const int64_t left = store_->size() + std::ssize(drawn_);
    if (left == 0 || request.mode == DequeueMode::kMany) {
      counts_.rows_left_behind = left;
      FinishDequeueLocked(!cause_.ok() ? cause_
                                       : errors::OutOfRange(key(), " is closed and has ", left,
                                                            " rows, fewer than the ", request.count,
                                                            " asked for"));
      return true;
    }
    request.count = left;
    wanted = store_->size();
  }
  const int64_t available = closed_ ? store_->size() : stored - spec_.min_after_dequeue;
  // A sorted batch cannot be begun before all of its rows are there.
  const bool whole = store_->sorted() && request.mode != DequeueMode::kSteps;
  if (wanted > 0 && available >= (whole ? wanted : 1)) {
    store_->Draw(std::min(wanted, available), drawn_);
  }
  if (std::ssize(drawn_) < request.count) return false;
  FinishDequeueLocked(OkStatus());
  return true;
}

void BlockingQueue::FinishDequeueLocked(Status status) {
  Request& request = *dequeues_.front();
  dequeues_.erase(dequeues_.begin());
  if (status.ok()) {
    const auto end = drawn_.begin() + std::min(request.count, std::ssize(drawn_));
    request.rows.assign(drawn_.begin(), end);
    drawn_.erase(drawn_.begin(), end);
    counts_.rows_out += std::ssize(request.rows);
  }
  CompleteLocked(request, std::move(status));
}

void BlockingQueue::CompleteLocked(Request& request, Status status) {
  request.status = std::move(status);
  request.done = true;
  if (request.waker != nullptr) request.waker->Wake();
}

void BlockingQueue::CloseLocked() {
  closed_ = true;
  for (const Arrival& arrival : arrivals_) {
    pool_.Release(arrival.rest());
    if (arrival.request != nullptr) CompleteLocked(*arrival.request, ClosedError());
  }
  arrivals_.clear();
  counts_.rows_in -= std::exchange(backlog_, 0);
  waiting_arrivals_ = 0;
}

void BlockingQueue::CloseAndCancel() {
  const std::lock_guard lock(mutex_);
  CloseLocked();
  AdvanceLocked();
}

void BlockingQueue::Finish(const Status& cause) {
  const std::lock_guard lock(mutex_);
  cause_.Update(cause);
  if (!ClosingLocked()) arrivals_.push_back({.closes = true});
  AdvanceLocked();
}

void BlockingQueue::AdmitOnDemand() {
  const std::lock_guard lock(mutex_);
  on_demand_ = true;
}

void BlockingQueue::OnDestroy() {
  const std::lock_guard lock(mutex_);
  while (!dequeues_.empty()) FinishDequeueLocked(ClosedError());
  DropRowsLocked();
  AdvanceLocked();
  pool_.Trim();
}

void BlockingQueue::DropRowsLocked() {
  CloseLocked();
  store_->Draw(store_->size(), drawn_);
  pool_.Release(std::exchange(drawn_, {}));
}

int64_t BlockingQueue::SizeLocked() const {
  return store_->size() + (dequeues_.empty() ? std::ssize(drawn_) : 0);
}

bool BlockingQueue::HasRoomLocked(int64_t slack) const {
  return backlog_ == 0 || SizeLocked() + backlog_ < capacity_ + slack;
}

// A caller's close may yet be withdrawn, so only a runner's counts.
bool BlockingQueue::ClosingLocked() const {
  if (waiting_arrivals_ == 0) return closed_ || (!arrivals_.empty() && arrivals_.back().closes);
  return std::ranges::any_of(arrivals_, [](const Arrival& arrival) {
    return arrival.closes && arrival.request == nullptr;
  });
}

Status BlockingQueue::ClosedError() const {
  if (destroyed()) return errors::Aborted(key(), " is gone: its container was reset");
  return errors::Cancelled(key(), " is closed");
}

int64_t BlockingQueue::size() const {
  const std::lock_guard lock(mutex_);
  return SizeLocked();
}

bool BlockingQueue::closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

}  // namespace feedline
