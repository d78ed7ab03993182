// How an op waits without holding a thread.
//
// An op that cannot finish leaves a Wait in its WaitSite and returns OK with no outputs: it has
// parked. The resource later calls the site's Waker, exactly once, and the executor runs the op
// again with the same inputs and the same site. The op finds its Wait there and takes it out, then
// finishes or parks anew.
//
// A parked op holds nothing that a snapshot would need. What it has drawn so far stays with the
// resource, so after a restore the op is simply run from the start.
#ifndef FEEDLINE_RUNTIME_RESOURCE_WAIT_H_
#define FEEDLINE_RUNTIME_RESOURCE_WAIT_H_

#include <memory>

namespace feedline {

class Channel;

class Waker {
 public:
  // Call it while holding the lock that Withdraw takes. It is quick and never calls a resource.
  virtual void Wake() = 0;

 protected:
  ~Waker() = default;
};

class Wait {
 public:
  virtual ~Wait() = default;

  // Gives up, on a timeout or a cancellation. If true, the waker will not be called and no row has
  // been taken. If false, it has been called already and the op must be run again, so that what
  // it was given is not lost.
  virtual bool Withdraw() = 0;

  // The queue that has to change for this wait to end.
  virtual Channel* channel() const = 0;
  // True if that queue has to gain rows, false if it has to lose some.
  virtual bool wants_rows() const = 0;
  // With no step running: whether part of the op has taken effect, and would stay if it gave up.
  virtual bool half_done() const { return false; }
};

struct WaitSite {
  Waker* waker = nullptr;
  std::unique_ptr<Wait> wait;

  bool parked() const { return wait != nullptr; }
};

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_RESOURCE_WAIT_H_
