// Finds the number of a feature from its name.
#ifndef FEEDLINE_FORMATS_EXAMPLE_KEY_TABLE_H_
#define FEEDLINE_FORMATS_EXAMPLE_KEY_TABLE_H_

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/formats/example/wire.h"

namespace feedline::wire {

// A fixed set of names, numbered from 0. Names are hashed and compared as a fixed number of words,
// enough for the longest, in a sparse table whose hash is chosen to fit them. So a look-up nearly
// always takes one probe, and no branch depends on which name it is or in what order names come.
class KeyTable {
 public:
  static constexpr size_t kMostWords = 8;

  // The names must differ.
  explicit KeyTable(std::span<const std::string> names);

  size_t size() const { return size_; }

  // The name's number, or size() for any other.
  size_t Find(std::string_view name) const;

  // From 1 to kMostWords.
  size_t words() const { return words_; }

  // Find for a name of up to 8 * words() bytes, where that many can be read however short it is.
  template <size_t kWords>
  [[gnu::always_inline]] size_t FindPadded(std::string_view name) const {
    std::array<uint64_t, kWords> key;
#pragma GCC unroll 8
    for (size_t i = 0; i < kWords; ++i) key[i] = WordOf(name, i);
    for (const uint32_t* bucket = buckets_.data() + Hash(key);; ++bucket) {
      const uint64_t* const known = keys_.data() + *bucket * (kWords + 1);
      uint64_t difference = known[kWords] ^ name.size();
#pragma GCC unroll 8
      for (size_t i = 0; i < kWords; ++i) difference |= known[i] ^ key[i];
      if (difference == 0) [[likely]] {
        return *bucket;
      }
      if (*bucket == size_) return size_;
    }
  }

 private:
  static constexpr size_t kMostBytes = 8 * kMostWords;

  // Word `index` of the name, with zeros after the name's end.
  [[gnu::always_inline]] static uint64_t WordOf(std::string_view name, size_t index) {
    static constexpr auto kOnesThenZeros = [] {
      std::array<char, 2 * kMostBytes> bytes{};
      for (size_t i = 0; i < kMostBytes; ++i) bytes[i] = -1;
      return bytes;
    }();
    return Load<uint64_t>(name.data() + 8 * index) &
           Load<uint64_t>(kOnesThenZeros.data() + kMostBytes - name.size() + 8 * index);
  }

  [[gnu::always_inline]] size_t Hash(std::span<const uint64_t> key) const {
    uint64_t mixed = key[0] * multiplier_;
#pragma GCC unroll 8
    for (size_t i = 1; i < key.size(); ++i) mixed = (std::rotl(mixed, 32) + key[i]) * multiplier_;
    return mixed >> shift_;
  }

  // Fills the buckets and returns the number of extra probes that finding all names takes.
  size_t Place();

  const size_t size_;
  size_t words_ = 1;
  // The words and the size of each name, and then of one that matches nothing.
  std::vector<uint64_t> keys_;
  std::vector<uint32_t> buckets_;  // Ends with an empty one, so probes need not wrap around.
  uint64_t multiplier_ = 0;
  int shift_ = 0;
  std::map<std::string, size_t, std::less<>> long_names_;  // Those past kMostBytes.
};

// Returns `function.operator()<words>()`, for a number of words from 1 to KeyTable::kMostWords.
template <size_t kWords = 1, typename Function>
auto WithWords(size_t words, const Function& function) {
  if constexpr (kWords < KeyTable::kMostWords) {
    if (words > kWords) return WithWords<kWords + 1>(words, function);
  }
  return function.template operator()<kWords>();
}

}  // namespace feedline::wire

#endif  // FEEDLINE_FORMATS_EXAMPLE_KEY_TABLE_H_
