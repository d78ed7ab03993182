#include "feedline/formats/example/scanner.h"

#include <algorithm>

namespace feedline::wire {
namespace {

std::vector<std::string> DistinctNames(std::span<const FeatureSpec> specs) {
  std::vector<std::string> names;
  for (const FeatureSpec& spec : specs) names.push_back(spec.name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace

MapScanner::MapScanner(std::span<const FeatureSpec> specs, bool unset_is_missing)
    : keys_(DistinctNames(specs)), ignores_unset_(num_slots()) {
  for (const FeatureSpec& spec : specs) {
    if (unset_is_missing && (spec.length || spec.padding_step))
      ignores_unset_[SlotOf(spec.name)] = true;
  }
}

const char* MapScanner::Scan(std::string_view map, std::string_view* slots) const {
  // The usual entry is `0A size 0A key_size key 12 value_size value` with one-byte sizes.
  constexpr uint32_t kTags = Tag(1, kDelimited) | Tag(1, kDelimited) << 16;
  constexpr ptrdiff_t kHeadAndKeyWord = 12;
  const char* at = map.data();
  const char* const end = at + map.size();
  while (at != end) {
    if (end - at >= kHeadAndKeyWord) [[likely]] {
      const auto head = Load<uint32_t>(at);
      const ptrdiff_t size = static_cast<uint8_t>(at[1]);
      const ptrdiff_t key_size = head >> 24;
      const ptrdiff_t value_size = size - key_size - 4;
      const char* const key = at + 4;
      if ((head & 0x00ff80ff) == kTags && value_size > 0 && size + 2 <= end - at &&
          Load<uint16_t>(key + key_size) == (Tag(2, kDelimited) | value_size << 8)) [[likely]] {
        slots[keys_.FindPadded({key, static_cast<size_t>(key_size)})] = {
            key + key_size + 2, static_cast<size_t>(value_size)};
        at += size + 2;
        continue;
      }
    }
    std::string_view rest(at, end - at);
    if (!ScanAnyEntry(rest, slots)) return at;
    at = rest.data();
  }
  return nullptr;
}

[[gnu::noinline]] bool MapScanner::ScanAnyEntry(std::string_view& map,
                                                std::string_view* slots) const {
  Field entry;
  if (!TakeField(map, entry)) return false;
  if (entry.number() != 1) return true;
  std::string_view key;
  std::string_view value;
  if (entry.tag != Tag(1, kDelimited) || !ReadMapEntry(entry.bytes, key, value)) return false;
  const bool padded = map.data() - key.data() >= 8;
  const uint32_t slot = padded ? keys_.FindPadded(key) : keys_.Find(key);
  if (!value.empty() || !ignores_unset_[slot]) slots[slot] = value;
  return true;
}

std::optional<std::string_view> MapScanner::FirstOtherName(std::string_view map) const {
  std::optional<std::string_view> other;
  ForEachItem(map, [&](std::string_view entry) {
    std::string_view key;
    std::string_view value;
    if (ReadMapEntry(entry, key, value) && keys_.Find(key) == keys_.size()) other = key;
    return !other;
  });
  return other;
}

}  // namespace feedline::wire
