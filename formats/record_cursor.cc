#include "feedline/formats/record_cursor.h"

namespace feedline {

std::string DescribeRecord(std::string_view path, int64_t index, uint64_t offset) {
  return Cat(index >= kUncounted ? "the record" : Cat("record ", index), " at offset ", offset,
             " of ", Quote(path));
}

}  // namespace feedline
