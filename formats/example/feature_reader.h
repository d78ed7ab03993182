// Reading the values of one serialized tf.train.Feature.
#ifndef FEEDLINE_FORMATS_EXAMPLE_FEATURE_READER_H_
#define FEEDLINE_FORMATS_EXAMPLE_FEATURE_READER_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "feedline/formats/example/feature.h"
#include "feedline/formats/example/wire.h"

namespace feedline::wire {

template <typename T>
inline constexpr FeatureKind kKindOf = std::is_same_v<T, float>     ? FeatureKind::kFloat
                                       : std::is_same_v<T, int64_t> ? FeatureKind::kInt64
                                                                    : FeatureKind::kBytes;

// Nothing if the feature is malformed. Does not look inside its list.
std::optional<FeatureKind> KindOf(std::string_view feature);

inline constexpr int64_t kMalformed = -1;
inline constexpr int64_t kOtherKind = -2;

// Returns the number of values (0 if no kind is set), kMalformed or kOtherKind. Stores the values
// if they fit in `room`, and may leave rubbish in the rest of it. T is string_view, float or
// int64_t.
template <typename T>
int64_t ReadValues(std::string_view feature, T* out, int64_t room);

// Whether the feature is, byte for byte, a list of T with one short string or packed run.
template <typename T>
bool IsOneShortRun(std::string_view feature) {
  constexpr uint32_t kTags = Tag(static_cast<uint32_t>(kKindOf<T>), kDelimited) | Tag(1, kDelimited)
                                                                                      << 16;
  const size_t run = feature.size() - 4;
  return run < 126 && Load<uint32_t>(feature.data()) == kTags + (2 << 8) + run * 0x01000100;
}

// The shortcut for the most common feature: one value, as protobuf writes it. False for any other,
// which ReadValues then has to judge. The three bytes before the feature must be readable, as they
// are in any record.
inline bool ReadSingleValue(std::string_view feature, float& out) {
  if (feature.size() != 8 || !IsOneShortRun<float>(feature)) return false;
  out = Load<float>(feature.data() + 4);
  return true;
}

inline bool ReadSingleValue(std::string_view feature, std::string_view& out) {
  if (!IsOneShortRun<std::string_view>(feature)) return false;
  out = {feature.data() + 4, feature.size() - 4};
  return true;
}

inline bool ReadSingleValue(std::string_view feature, int64_t& out) {
  // No branch depends on the varint's length, which no processor could predict.
  const size_t spare_bytes = 12 - feature.size();
  if (spare_bytes >= 8 || !IsOneShortRun<int64_t>(feature)) return false;
  const auto last_word = Load<uint64_t>(feature.data() + feature.size() - 8);
  const size_t spare_bits = 8 * spare_bytes;
  if (((last_word ^ kContinuationBits >> 8) & kContinuationBits) >> spare_bits != 0) return false;
  out = static_cast<int64_t>(JoinSevenBitGroups(last_word >> spare_bits));
  return true;
}

}  // namespace feedline::wire

#endif  // FEEDLINE_FORMATS_EXAMPLE_FEATURE_READER_H_
