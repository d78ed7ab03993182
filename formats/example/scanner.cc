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

MapScanner::MapScanner(std::span<const FeatureSpec> specs, UnsetFeature unset)
    : keys_(DistinctNames(specs)), ignores_unset_(num_slots()) {
  for (const FeatureSpec& spec : specs) {
    const bool dense = spec.length || spec.padding_step;
    if (unset == UnsetFeature::kIgnored || (unset == UnsetFeature::kIgnoredIfDense && dense)) {
      ignores_unset_[SlotOf(spec.name)] = true;
    }
  }
}

template <size_t kWords>
[[gnu::noinline]] std::string_view MapScanner::ScanUsualEntries(std::string_view map,
                                                                std::string_view* slots) const {
  // The usual entry is `0A size 0A key_size key 12 value_size value`, with one-byte sizes.
  constexpr uint32_t kTags = Tag(1, kDelimited) | Tag(1, kDelimited) << 16;
  constexpr size_t kKeyBytes = 8 * kWords;
  if (map.size() < 4 + kKeyBytes) return map;
  const char* const end = map.data() + map.size();
  const char* const last_start = end - (4 + kKeyBytes);
  const char* at = map.data();
  while (at <= last_start) {
    const size_t key_size = static_cast<uint8_t>(at[3]);
    const char* const value = at + 6 + key_size;
    const char* const next = at + 2 + static_cast<uint8_t>(at[1]);
    const ptrdiff_t value_size = next - value;
    if ((Load<uint32_t>(at) & 0x00ff80ff) != kTags || value_size <= 0 || next > end ||
        Load<uint16_t>(value - 2) != (Tag(2, kDelimited) | value_size << 8)) [[unlikely]] {
      break;
    }
    const std::string_view key(at + 4, key_size);
    const std::string_view found(value, value_size);
    if (key_size <= kKeyBytes) [[likely]] {
      slots[keys_.FindPadded<kWords>(key)] = found;
    } else if (key_size <= 8 * KeyTable::kMostWords) {
      slots[keys_.size()] = found;
    } else {
      break;
    }
    at = next;
  }
  return {at, end};
}

const char* MapScanner::Scan(std::string_view map, std::string_view* slots) const {
  return WithWords(keys_.words(), [&]<size_t kWords>() -> const char* {
    while (true) {
      map = ScanUsualEntries<kWords>(map, slots);
      if (map.empty()) return nullptr;
      const char* const place = map.data();
      if (!ScanAnyEntry(map, slots)) return place;
    }
  });
}

[[gnu::noinline]] bool MapScanner::ScanAnyEntry(std::string_view& map,
                                                std::string_view* slots) const {
  Field entry;
  if (!TakeField(map, entry)) return false;
  if (entry.number() != 1) return true;
  std::string_view key;
  std::string_view value;
  if (entry.tag != Tag(1, kDelimited) || !ReadMapEntry(entry.bytes, key, value)) return false;
  const size_t slot = keys_.Find(key);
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
