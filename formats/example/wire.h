// The pieces of protobuf's wire format that Examples are made of.
#ifndef FEEDLINE_FORMATS_EXAMPLE_WIRE_H_
#define FEEDLINE_FORMATS_EXAMPLE_WIRE_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "feedline/base/bytes.h"
#include "feedline/base/status.h"

namespace feedline::wire {

enum Type : uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr uint32_t Tag(uint32_t number, Type type) { return number << 3 | type; }

inline constexpr uint64_t kContinuationBits = 0x8080808080808080;

// Whether this processor has BMI2's PEXT instruction, and is quick at it.
extern const bool kHasFastPext;

// The number in a varint of up to eight bytes, given as a word with zeros after its end. The result
// is the same with and without `use_pext`, which requires kHasFastPext.
inline uint64_t JoinSevenBitGroups(uint64_t word, [[maybe_unused]] bool use_pext) {
#ifdef __x86_64__
  if (use_pext) [[likely]] {
    // Not the intrinsic, which would have all its callers compiled twice.
    asm volatile("pext %1, %0, %0" : "+r"(word) : "r"(~kContinuationBits));
    return word;
  }
#endif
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
bool TakeAnyField(std::string_view& message, Field& field);

// The same, with a shortcut for delimited fields of under 16 KiB.
inline bool TakeField(std::string_view& message, Field& field) {
  if (message.size() >= 3) [[likely]] {
    const auto* const head = reinterpret_cast<const uint8_t*>(message.data());
    const size_t head_bytes = head[1] < 0x80 ? 2 : 3;
    const size_t size = head[1] < 0x80 ? head[1] : (head[1] & 0x7f) | head[2] << 7;
    if ((head[0] & 0x87) == kDelimited && head[0] != kDelimited && size < 1 << 14 &&
        head_bytes + size <= message.size()) [[likely]] {
      field = {head[0], {message.data() + head_bytes, size}};
      message.remove_prefix(head_bytes + size);
      return true;
    }
  }
  return TakeAnyField(message, field);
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
