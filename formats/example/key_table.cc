#include "feedline/formats/example/key_table.h"

#include <bit>

namespace feedline::wire {
namespace {

// The name with room to read a word from its start, in `spare` if need be.
std::string_view Padded(std::string_view name, std::array<char, 8>& spare) {
  if (name.size() >= spare.size()) return name;
  spare = {};
  return {spare.data(), name.copy(spare.data(), name.size())};
}

}  // namespace

KeyTable::KeyTable(std::vector<std::string> names) : names_(std::move(names)) {
  std::array<char, 8> spare;
  for (const std::string& name : names_) digests_.push_back(DigestOf(Padded(name, spare)));
  digests_.push_back({0, 0, UINT64_MAX});

  constexpr size_t kBucketsPerName = 8;
  shift_ = 64 - static_cast<int>(std::bit_width(kBucketsPerName * (names_.size() + 1)));
  // Large sets always have some collisions, so there is little to gain from more tries.
  const int tries = names_.size() <= 256 ? 64 : 4;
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
  buckets_.assign((size_t{1} << (64 - shift_)) + names_.size() + 1, size());
  size_t probes = 0;
  for (uint32_t number = 0; number < size(); ++number) {
    size_t bucket = Hash(digests_[number], names_[number]);
    for (; buckets_[bucket] != size(); ++bucket) ++probes;
    buckets_[bucket] = number;
  }
  return probes;
}

uint32_t KeyTable::Find(std::string_view name) const {
  std::array<char, 8> spare;
  return FindPadded(Padded(name, spare));
}

}  // namespace feedline::wire
