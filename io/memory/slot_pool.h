// Objects that are used again and again, for the memory that they hold.
#ifndef FEEDLINE_IO_MEMORY_SLOT_POOL_H_
#define FEEDLINE_IO_MEMORY_SLOT_POOL_H_

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace feedline {

// One thread at a time takes slots, and any thread may give them back. A slot comes as its last
// user left it. All of them live as long as the pool or any of its leases.
template <typename Slot>
class SlotPool {
 public:
  // The span is valid until the next call.
  std::span<Slot* const> Take(size_t count) {
    const std::lock_guard lock(shared_->mutex);
    std::vector<Slot*>& free = shared_->free;
    const size_t most = shared_->all.size() + count;
    if (free.capacity() < most) free.reserve(2 * most);
    while (free.size() < count) free.push_back(&shared_->all.emplace_back());
    taken_.assign(free.end() - static_cast<ptrdiff_t>(count), free.end());
    free.resize(free.size() - count);
    return taken_;
  }

  // It takes no memory, so it cannot fail.
  void GiveBack(std::span<Slot* const> slots) { shared_->GiveBack(slots); }

  // An owner that gives the slots back when it is dropped.
  std::shared_ptr<const void> Lease(std::vector<Slot*> slots) {
    return std::make_shared<Lent>(shared_, std::move(slots));
  }

 private:
  struct Shared {
    void GiveBack(std::span<Slot* const> slots) {
      const std::lock_guard lock(mutex);
      free.insert(free.end(), slots.begin(), slots.end());
    }

    std::mutex mutex;
    std::deque<Slot> all;
    std::vector<Slot*> free;  // It has room for all.
  };

  struct Lent {
    Lent(std::shared_ptr<Shared> pool, std::vector<Slot*> slots)
        : pool(std::move(pool)), slots(std::move(slots)) {}
    ~Lent() { pool->GiveBack(slots); }

    const std::shared_ptr<Shared> pool;
    const std::vector<Slot*> slots;
  };

  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::vector<Slot*> taken_;
};

}  // namespace feedline

#endif  // FEEDLINE_IO_MEMORY_SLOT_POOL_H_
