#include "feedline/formats/example/wire.h"

namespace feedline::wire {

#ifdef __x86_64__
const bool kHasFastPext = [] {
  __builtin_cpu_init();
  // Before Zen 3, AMD's processors take hundreds of cycles for it.
  return __builtin_cpu_supports("bmi2") && !__builtin_cpu_is("amdfam15h") &&
         !__builtin_cpu_is("amdfam17h");
}();
#else
const bool kHasFastPext = false;
#endif

bool TakeAnyField(std::string_view& message, Field& field) {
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

bool ReadMapEntry(std::string_view entry, std::string_view& key, std::string_view& value) {
  key = value = entry.substr(0, 0);
  bool has_value = false;
  for (Field field; !entry.empty();) {
    if (!TakeField(entry, field)) return false;
    if (field.tag == Tag(1, kDelimited)) {
      key = field.bytes;
    } else if (field.tag == Tag(2, kDelimited) && !has_value) {
      value = field.bytes;
      has_value = true;
    } else if (field.number() <= 2) {
      return false;  // Skipping it, or a second value, would drop data.
    }
  }
  return true;
}

Status MalformedRecord(std::string_view type, std::string_view record, const char* place) {
  constexpr size_t kShownBytes = 24;
  const size_t offset = place - record.data();
  return errors::InvalidArgument("expected a serialized ", type,
                                 ", found a cut or malformed field at byte ", offset, " of ",
                                 record.size(), ": ", Quote(record.substr(offset, kShownBytes)));
}

}  // namespace feedline::wire
