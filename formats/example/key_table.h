// Finds the number of a feature from its name.
#ifndef FEEDLINE_FORMATS_EXAMPLE_KEY_TABLE_H_
#define FEEDLINE_FORMATS_EXAMPLE_KEY_TABLE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/formats/example/wire.h"

namespace feedline::wire {

// A fixed set of names, numbered from 0. The table is sparse and its hash is chosen to fit the
// names, so a look-up nearly always takes one probe, and no branch depends on which name it is.
class KeyTable {
 public:
  // The names must differ.
  explicit KeyTable(std::vector<std::string> names);

  uint32_t size() const { return static_cast<uint32_t>(names_.size()); }

  // The name's number, or size() for any other.
  uint32_t Find(std::string_view name) const;

  // The same, where eight bytes can be read from the start of the name, however short it is.
  uint32_t FindPadded(std::string_view name) const {
    const Digest digest = DigestOf(name);
    for (const uint32_t* bucket = &buckets_[Hash(digest, name)];; ++bucket) {
      const Digest& known = digests_[*bucket];
      if (((known.head ^ digest.head) | (known.tail ^ digest.tail) | (known.size ^ digest.size)) ==
          0) [[likely]] {
        if (digest.size <= kWholeDigestBytes || names_[*bucket] == name) return *bucket;
      } else if (*bucket == size()) {
        return *bucket;
      }
    }
  }

 private:
  static constexpr size_t kWholeDigestBytes = 16;

  // The first and last eight bytes, which for most names is all of them.
  struct alignas(32) Digest {
    uint64_t head;
    uint64_t tail;
    uint64_t size;
  };

  static Digest DigestOf(std::string_view name) {
    static constexpr auto kMasks = [] {
      std::array<uint64_t, 9> masks{};
      for (int size = 1; size <= 8; ++size) masks[size] = masks[size - 1] << 8 | 0xff;
      return masks;
    }();
    const size_t word_bytes = std::min<size_t>(name.size(), 8);
    const uint64_t mask = kMasks[word_bytes];
    return {Load<uint64_t>(name.data()) & mask,
            Load<uint64_t>(name.data() + name.size() - word_bytes) & mask, name.size()};
  }

  size_t Hash(const Digest& digest, std::string_view name) const {
    uint64_t mixed = (digest.head + digest.size) * multiplier_;
    for (size_t at = 8; at + 8 < name.size(); at += 8) {
      mixed = (std::rotl(mixed, 32) + Load<uint64_t>(name.data() + at)) * multiplier_;
    }
    return (std::rotl(mixed, 32) + digest.tail) * multiplier_ >> shift_;
  }

  // Fills the buckets and returns the number of extra probes that finding all names takes.
  size_t Place();

  std::vector<std::string> names_;
  std::vector<Digest> digests_;    // One for each name, then one that matches nothing.
  std::vector<uint32_t> buckets_;  // Ends with an empty one, so probes need not wrap around.
  uint64_t multiplier_ = 0;
  int shift_ = 0;
};

}  // namespace feedline::wire

#endif  // FEEDLINE_FORMATS_EXAMPLE_KEY_TABLE_H_
