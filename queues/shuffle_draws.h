// Items that come out at random, with the draws of TensorFlow's RandomShuffleQueue.
#ifndef FEEDLINE_QUEUES_SHUFFLE_DRAWS_H_
#define FEEDLINE_QUEUES_SHUFFLE_DRAWS_H_

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "feedline/io/memory/prefetch.h"
#include "feedline/runtime/resource/philox.h"

namespace feedline {

template <typename Item>
struct ShuffleDraws {
  // Moves `count` items, which must be there, to the end of `drawn`.
  void Draw(size_t count, std::vector<Item>& drawn) {
    ForEachDraw(count, items.size(), /*shrinks=*/true, [&](uint32_t chosen) {
      drawn.push_back(std::exchange(items[chosen], items.back()));
      items.pop_back();
    });
  }

  // Adds each item and draws one after it. The new one would be the last, and so either is drawn
  // itself or fills the hole.
  void Exchange(std::span<const Item> added, std::vector<Item>& drawn) {
    auto next = added.begin();
    ForEachDraw(added.size(), items.size() + 1, /*shrinks=*/false, [&](uint32_t chosen) {
      const Item item = *next++;
      drawn.push_back(chosen < items.size() ? std::exchange(items[chosen], item) : item);
    });
  }

  // Places are drawn ahead of their use, since another core has most likely written them last.
  template <typename Use>
  void ForEachDraw(size_t count, uint32_t choices, bool shrinks, Use use) {
    std::array<uint32_t, 32> places;
    while (count > 0) {
      const std::span some = std::span(places).first(std::min(count, places.size()));
      for (uint32_t& place : some) {
        place = random.NextUint32() % choices;
        PrefetchForWriting(items.data() + place);
        if (shrinks) --choices;
      }
      for (const uint32_t place : some) use(place);
      count -= some.size();
    }
  }

  Philox random;
  std::vector<Item> items = {};
};

}  // namespace feedline

#endif  // FEEDLINE_QUEUES_SHUFFLE_DRAWS_H_
