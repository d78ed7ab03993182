#include "feedline/formats/example/codec.h"

#include <algorithm>

#include "feedline/formats/example/feature_reader.h"
#include "feedline/formats/example/wire.h"

namespace feedline {
namespace {

template <typename T>
bool DecodeValues(std::string_view serialized, std::vector<T>& values) {
  const int64_t count = wire::ReadValues<T>(serialized, nullptr, 0);
  if (count < 0) return false;
  values.resize(count);
  wire::ReadValues(serialized, values.data(), count);
  return true;
}

bool DecodeFeature(std::string_view serialized, Feature& feature) {
  const std::optional<FeatureKind> kind = wire::KindOf(serialized);
  if (!kind) return false;
  feature.kind = *kind;
  if (kind == FeatureKind::kBytes) return DecodeValues(serialized, feature.bytes);
  if (kind == FeatureKind::kFloat) return DecodeValues(serialized, feature.floats);
  return DecodeValues(serialized, feature.ints);
}

bool DecodeEntry(std::string_view serialized, NamedFeature& entry) {
  std::string_view value;
  return wire::ReadMapEntry(serialized, entry.name, value) && DecodeFeature(value, entry.feature);
}

bool DecodeEntry(std::string_view serialized, NamedFeatureList& entry) {
  std::string_view list;
  return wire::ReadMapEntry(serialized, entry.name, list) &&
         wire::ForEachItem(list, [&](std::string_view frame) {
           return DecodeFeature(frame, entry.frames.emplace_back());
         });
}

// On failure, `place` is at or before the fault.
template <typename Entry>
bool DecodeMap(std::string_view map, std::vector<Entry>& entries, const char*& place) {
  place = map.data();
  return wire::ForEachItem(map, [&](std::string_view entry) {
    if (!DecodeEntry(entry, entries.emplace_back())) return false;
    place = entry.data() + entry.size();
    return true;
  });
}

// Entries are large, so it is pointers that are sorted.
template <typename Entry>
void SortAndKeepLast(std::vector<Entry>& entries) {
  std::vector<Entry*> order;
  order.reserve(entries.size());
  for (Entry& entry : entries) order.push_back(&entry);
  std::ranges::sort(order, [](const Entry* a, const Entry* b) {
    const int comparison = a->name.compare(b->name);
    return comparison != 0 ? comparison < 0 : a > b;
  });
  std::vector<Entry> sorted;
  sorted.reserve(entries.size());
  for (Entry* entry : order) {
    if (sorted.empty() || sorted.back().name != entry->name) sorted.push_back(std::move(*entry));
  }
  entries = std::move(sorted);
}

void AppendVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

void AppendBytes(uint32_t number, std::string_view bytes, std::string& out) {
  AppendVarint(wire::Tag(number, wire::kDelimited), out);
  AppendVarint(bytes.size(), out);
  out.append(bytes);
}

// A delimited field with whatever `fill` appends.
template <typename Fill>
void AppendField(uint32_t number, std::string& out, const Fill& fill) {
  AppendVarint(wire::Tag(number, wire::kDelimited), out);
  out.push_back(0);
  const size_t start = out.size();
  fill();
  std::string size;
  AppendVarint(out.size() - start, size);
  out.replace(start - 1, 1, size);
}

void AppendFeature(uint32_t number, const Feature& feature, std::string& out) {
  const auto append_list = [&] {
    if (feature.size() == 0) return;
    if (feature.kind == FeatureKind::kBytes) {
      for (std::string_view text : feature.bytes) AppendBytes(1, text, out);
    } else if (feature.kind == FeatureKind::kFloat) {
      const auto* bytes = reinterpret_cast<const char*>(feature.floats.data());
      AppendBytes(1, {bytes, feature.floats.size() * sizeof(float)}, out);
    } else {
      AppendField(1, out, [&] {
        for (int64_t value : feature.ints) AppendVarint(value, out);
      });
    }
  };
  AppendField(number, out, [&] {
    if (feature.kind == FeatureKind::kUnset) return;
    AppendField(static_cast<uint32_t>(feature.kind), out, append_list);
  });
}

void AppendValue(const NamedFeature& entry, std::string& out) {
  AppendFeature(2, entry.feature, out);
}

void AppendValue(const NamedFeatureList& entry, std::string& out) {
  AppendField(2, out, [&] {
    for (const Feature& frame : entry.frames) AppendFeature(1, frame, out);
  });
}

template <typename Entry>
void AppendMap(uint32_t number, const std::vector<Entry>& entries, std::string& out) {
  if (entries.empty()) return;
  AppendField(number, out, [&] {
    for (const Entry& entry : entries) {
      AppendField(1, out, [&] {
        AppendBytes(1, entry.name, out);
        AppendValue(entry, out);
      });
    }
  });
}

}  // namespace

StatusOr<ExampleData> DecodeExample(std::string_view record) {
  ExampleData example;
  std::string_view rest = record;
  for (wire::Field map; !rest.empty();) {
    const char* place = rest.data();
    bool sound = wire::TakeField(rest, map);
    if (sound && map.tag == wire::Tag(1, wire::kDelimited)) {
      sound = DecodeMap(map.bytes, example.features, place);
    } else if (sound && map.tag == wire::Tag(2, wire::kDelimited)) {
      sound = DecodeMap(map.bytes, example.feature_lists, place);
    }
    if (!sound) return wire::MalformedRecord("Example or SequenceExample", record, place);
  }
  SortAndKeepLast(example.features);
  SortAndKeepLast(example.feature_lists);
  return example;
}

std::string EncodeExample(const ExampleData& example) {
  std::string record;
  AppendMap(1, example.features, record);
  AppendMap(2, example.feature_lists, record);
  return record;
}

}  // namespace feedline
