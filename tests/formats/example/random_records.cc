#include "feedline/tests/formats/example/random_records.h"

#include <algorithm>

namespace feedline {

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string Delimited(uint32_t number, std::string_view bytes) {
  return Cat(Varint(number << 3 | 2), Varint(bytes.size()), bytes);
}

std::vector<FeatureSpec> RandomRecords::Specs(size_t most, bool lists) {
  std::vector<FeatureSpec> specs(Below(most + 1));
  const size_t longest_stem = Below(Below(2) == 0 ? 70 : 16);
  for (size_t i = 0; i < specs.size(); ++i) {
    FeatureSpec& spec = specs[i];
    const std::string stem(Below(longest_stem + 1), 'k');
    spec.name = Cat(stem, i, stem);
    spec.kind = static_cast<FeatureKind>(1 + Below(3));
    if (Below(3) == 0) continue;
    spec.length = Below(2) == 0 ? 1 : Below(Below(4) == 0 ? 80 : 4);
    if (lists || Below(2) == 0) continue;
    spec.default_value.kind = spec.kind;
    if (spec.kind == FeatureKind::kBytes) spec.default_value.bytes.assign(*spec.length, "none");
    if (spec.kind == FeatureKind::kFloat) spec.default_value.floats.assign(*spec.length, 0.5F);
    if (spec.kind == FeatureKind::kInt64) spec.default_value.ints.assign(*spec.length, -7);
  }
  return specs;
}

std::string RandomRecords::UnknownField() {
  if (!Rarely()) return "";
  const std::string fields[] = {Varint(9 << 3) + Varint(Number()), Varint(9 << 3 | 1) + "12345678",
                                Delimited(300, "later"), Varint(9 << 3 | 5) + "1234"};
  return fields[Below(4)];
}

std::string RandomRecords::Run(FeatureKind kind, size_t count) {
  const bool packed = kind != FeatureKind::kBytes && !Rarely();
  std::string run;
  for (size_t i = 0; i < count; ++i) {
    if (kind == FeatureKind::kBytes) {
      run += Delimited(1, std::string(Below(Below(8) == 0 ? 200 : 6), static_cast<char>(Number())));
    } else if (kind == FeatureKind::kFloat) {
      const float value = static_cast<float>(Below(2000)) / 8 - 100;
      run += Cat(packed ? "" : "\x0d", std::string_view(reinterpret_cast<const char*>(&value), 4));
    } else {
      run += Cat(packed ? "" : "\x08", Varint(Number()));
    }
  }
  return packed && count > 0 ? Delimited(1, run) : run;
}

std::string RandomRecords::SomeFeature(const FeatureSpec& spec) {
  const size_t count = spec.length ? *spec.length : Below(Below(6) == 0 ? 60 : 3);
  if (!spec.length && Rarely()) return "";
  const auto number = static_cast<uint32_t>(spec.kind);
  const size_t head = Rarely() ? Below(count + 1) : count;
  std::string feature = Rarely() ? Delimited(number % 3 + 1, "") : "";
  std::string list = Run(spec.kind, head) + UnknownField();
  if (Rarely()) feature += Delimited(number, std::exchange(list, ""));
  return feature + Delimited(number, list + Run(spec.kind, count - head)) + UnknownField();
}

std::string RandomRecords::Entry(const FeatureSpec& spec, bool list) {
  std::string value = list ? UnknownField() : SomeFeature(spec);
  for (size_t frames = list ? Below(5) : 0; frames > 0; --frames) {
    value += Delimited(1, SomeFeature(spec));
  }
  std::string first = Delimited(1, spec.name);
  std::string second = Delimited(2, value);
  if (Rarely()) first.swap(second);
  return Delimited(1, first + second + UnknownField());
}

std::string RandomRecords::Maps(uint32_t number, std::span<const FeatureSpec> specs) {
  const bool lists = number == 2;
  std::vector<std::string> entries = {Entry({"other", FeatureKind::kInt64}, lists)};
  for (const FeatureSpec& spec : specs) {
    const bool optional = lists ? !spec.list_required
                                : !spec.length || spec.default_value.kind != FeatureKind::kUnset;
    if (optional && Below(4) == 0) continue;
    entries.push_back(Entry(spec, lists));
    if (Rarely()) entries.push_back(Entry(spec, lists));
  }
  std::ranges::shuffle(entries, random_);
  std::string maps;
  std::string map;
  for (const std::string& entry : entries) {
    if (Rarely()) maps += Delimited(number, std::exchange(map, ""));
    map += entry + UnknownField();
  }
  return maps + Delimited(number, map) + UnknownField();
}

std::string RandomRecords::Record(std::span<const FeatureSpec> features,
                                  std::span<const FeatureSpec> lists) {
  unusual_ = Below(2) == 0;
  const std::string first = Maps(1, features);
  const std::string second = lists.empty() ? "" : Maps(2, lists);
  return Rarely() ? second + first : first + second;
}

std::string RandomRecords::Damaged(std::string record) {
  const size_t at = Below(record.size());
  const auto byte = static_cast<char>(Below(2) == 0 ? Below(256) : record[at] ^ (1 << Below(8)));
  switch (Below(6)) {
    case 0:
      return record.substr(0, at);
    case 1:
      return record.insert(at, 1, byte);
    case 2:
      return record.erase(at, 1);
    default:
      return record.replace(at, 1, 1, byte);
  }
}

}  // namespace feedline
