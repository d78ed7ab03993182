// Mixes the records of a loader as a RandomShuffleQueue would.
#ifndef FEEDLINE_LOADERS_ORDER_SHUFFLE_POOL_H_
#define FEEDLINE_LOADERS_ORDER_SHUFFLE_POOL_H_

#include <memory>
#include <vector>

#include "feedline/io/memory/slot_pool.h"
#include "feedline/loaders/recipe.h"
#include "feedline/queues/shuffle_draws.h"

namespace feedline::loaders {

// A record is copied once, into a slot, and is decoded there; one that has a buffer to itself stays
// in that. The slot is used again once the rows that it was drawn for have been dropped, on any
// thread. Used by one thread at a time.
class ShufflePool {
 public:
  ShufflePool(size_t capacity, bool has_keys, Philox random);

  size_t size() const { return draws_.items.size(); }
  // How many records it takes before one comes out.
  size_t room() const { return capacity_ - 1 - std::min(capacity_ - 1, size()); }
  Philox& random() { return draws_.random; }
  std::vector<Origin> origins() const;

  // Takes in `records`. Each one that fills the pool has one drawn for `out`.
  void Exchange(const RecordRows& records, RecordRows& out);
  // Draws `count` records, which must be there.
  void Draw(size_t count, RecordRows& out);

  // To take up a saved place: makes a slot for each origin, whose record is then to be set.
  void Reserve(std::span<const Origin> origins);
  void Set(size_t place, std::string_view value, std::string_view key);

 private:
  struct Slot;

  void Lend(std::vector<Slot*> drawn, RecordRows& out);

  const size_t capacity_;
  const bool has_keys_;
  SlotPool<Slot> slots_;
  ShuffleDraws<Slot*> draws_;
};

}  // namespace feedline::loaders

#endif  // FEEDLINE_LOADERS_ORDER_SHUFFLE_POOL_H_
