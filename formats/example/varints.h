// Decoding the packed varints of an Int64List.
#ifndef FEEDLINE_FORMATS_EXAMPLE_VARINTS_H_
#define FEEDLINE_FORMATS_EXAMPLE_VARINTS_H_

#include <cstdint>
#include <string_view>

namespace feedline::wire {

// Returns how many varints `packed` holds, or -1 if one is cut off or too long. Stores as many as
// fit in `room`, and may leave rubbish in the rest of it. Fastest with kVarintSlack to spare.
int64_t DecodeVarints(std::string_view packed, int64_t* out, int64_t room);

inline constexpr int64_t kVarintSlack = 40;

// The same, a byte at a time, on any processor.
int64_t DecodeVarintsPortable(std::string_view packed, int64_t* out, int64_t room);

}  // namespace feedline::wire

#endif  // FEEDLINE_FORMATS_EXAMPLE_VARINTS_H_
