// Figures and names as `feedline info` prints them.
#ifndef FEEDLINE_CLI_RECORDS_INFO_TEXT_H_
#define FEEDLINE_CLI_RECORDS_INFO_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace feedline::cli {

// "45123 (45.1 kB)".
std::string DescribeBytes(uint64_t bytes);

// "69%". Only none is "0%", and only all "100%".
std::string DescribeShare(int64_t part, int64_t whole);

// Printable, and with the middle left out if it has more than `most` characters.
std::string ShortName(std::string_view name, size_t most);

}  // namespace feedline::cli

#endif  // FEEDLINE_CLI_RECORDS_INFO_TEXT_H_
