// The pieces of protobuf's wire format that Examples are made of.
#ifndef FEEDLINE_FORMATS_EXAMPLE_WIRE_H_
#define FEEDLINE_FORMATS_EXAMPLE_WIRE_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "feedline/io/status.h"

namespace feedline::wire {

static_assert(std::endian::native == std::endian::little, "words are loaded as they are stored");

enum Type : uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr uint32_t Tag(uint32_t number, Type type) { return number << 3 | type; }

inline constexpr uint64_t kContinuationBits = 0x8080808080808080;

template <typename T>
T Load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// The number in a varint of up to eight bytes, given as a word with zeros after its end.
inline uint64_t JoinSevenBitGroups(uint64_t word) {
  word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
  word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
  return (word & 0x000000000fffffff) | (word >> 32) << 28;
}

// Returns where the varint ends, or null if it is cut off or longer than ten bytes.
inline const char* ReadVarint(const char* at, const char* end, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 70 && at < end; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at++);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return at;
  }
  return nullptr;
}

struct Field {
  uint32_t number() const { return tag >> 3; }

  uint32_t tag = 0;
  std::string_view bytes;  // The value, without its tag or length.
};

// Takes the first field off `message`. False if it is malformed or a group, which no Example has.
inline bool TakeField(std::string_view& message, Field& field) {
  const char* const end = message.data() + message.size();
  uint64_t tag = 0;
  const char* at = ReadVarint(message.data(), end, tag);
  if (at == nullptr || tag < Tag(1, kVarint) || tag > UINT32_MAX) return false;
  uint64_t size = 0;
  if (const uint64_t type = tag & 7; type == kDelimited) [[likely]] {
    at = ReadVarint(at, end, size);
    if (at == nullptr) return false;
  } else if (type == kVarint) {
    const char* const stop = ReadVarint(at, end, size);
    if (stop == nullptr) return false;
    size = stop - at;
  } else if (type == kFixed32 || type == kFixed64) {
    size = type == kFixed32 ? 4 : 8;
  } else {
    return false;
  }
  if (size > static_cast<uint64_t>(end - at)) return false;
  field = {static_cast<uint32_t>(tag), {at, size}};
  message = {at + size, static_cast<size_t>(end - at) - size};
  return true;
}

// Calls `visit` with each field 1 of a message that is just a list of them, until it returns false.
// False if it did, or if the message is malformed.
template <typename Visit>
bool ForEachItem(std::string_view message, Visit&& visit) {
  for (Field field; !message.empty();) {
    if (!TakeField(message, field)) return false;
    if (field.number() != 1) continue;
    if (field.tag != Tag(1, kDelimited) || !visit(field.bytes)) return false;
  }
  return true;
}

// Splits an entry of a map. A part that is left out is empty; its view is never null.
bool ReadMapEntry(std::string_view entry, std::string_view& key, std::string_view& value);

// The error for a record that cannot be read as a `type` from the byte at `place` on.
Status MalformedRecord(std::string_view type, std::string_view record, const char* place);

}  // namespace feedline::wire

#endif  // FEEDLINE_FORMATS_EXAMPLE_WIRE_H_
