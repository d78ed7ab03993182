#include "feedline/formats/example/wire.h"

namespace feedline::wire {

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
