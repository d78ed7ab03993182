#include "feedline/formats/example/key_table.h"

#include <algorithm>
#include <bit>

namespace feedline::wire {
namespace {

constexpr uint64_t kNoSize = UINT64_MAX;

}  // namespace

KeyTable::KeyTable(std::span<const std::string> names) : size_(names.size()) {
  for (const std::string& name : names) {
    if (name.size() <= kMostBytes) words_ = std::max(words_, (name.size() + 7) / 8);
  }
  keys_.resize((size_ + 1) * (words_ + 1));
  keys_.back() = kNoSize;
  for (size_t number = 0; number < size_; ++number) {
    const std::string& name = names[number];
    uint64_t* const key = &keys_[number * (words_ + 1)];
    if (name.size() > kMostBytes) {
      long_names_.emplace(name, number);
      key[words_] = kNoSize;
    } else {
      key[words_] = name.copy(reinterpret_cast<char*>(key), name.size());
    }
  }

  constexpr size_t kBucketsPerName = 8;
  shift_ = 64 - static_cast<int>(std::bit_width(kBucketsPerName * (size_ + 1)));
  // Large sets always have some collisions, so there is little to gain from more tries.
  const int tries = size_ <= 256 ? 64 : 8;
  uint64_t best = 0;
  size_t fewest_probes = SIZE_MAX;
  for (int i = 0; i < tries && fewest_probes > 0; ++i) {
    multiplier_ = (multiplier_ * 0x5851f42d4c957f2d + 0x9e3779b97f4a7c15) | 1;
    if (const size_t probes = Place(); probes < fewest_probes) {
      fewest_probes = probes;
      best = multiplier_;
    }
  }
  multiplier_ = best;
  Place();
}

size_t KeyTable::Place() {
  buckets_.assign((size_t{1} << (64 - shift_)) + size_ + 1, size_);
  size_t probes = 0;
  for (size_t number = 0; number < size_; ++number) {
    const uint64_t* const key = &keys_[number * (words_ + 1)];
    if (key[words_] == kNoSize) continue;
    size_t bucket = Hash({key, words_});
    for (; buckets_[bucket] != size_; ++bucket) ++probes;
    buckets_[bucket] = number;
  }
  return probes;
}

size_t KeyTable::Find(std::string_view name) const {
  if (name.size() > kMostBytes) {
    const auto found = long_names_.find(name);
    return found == long_names_.end() ? size_ : found->second;
  }
  if (name.size() > 8 * words_) return size_;
  std::array<char, kMostBytes> spare{};
  const std::string_view padded(spare.data(), name.copy(spare.data(), name.size()));
  return WithWords(words_, [&]<size_t kWords>() { return FindPadded<kWords>(padded); });
}

}  // namespace feedline::wire
