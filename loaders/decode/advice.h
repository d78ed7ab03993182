// Pieces of the messages that tell a user what to write instead.
#ifndef FEEDLINE_LOADERS_DECODE_ADVICE_H_
#define FEEDLINE_LOADERS_DECODE_ADVICE_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "feedline/runtime/tensor/data_type.h"

namespace feedline::loaders {

// The one that takes the fewest edits to make `name` of, letter case aside.
std::optional<std::string> NearestName(std::string_view name, std::span<const std::string> names);

// "'a.csv'" or "'a.csv' and 2 more files".
std::string DescribeFiles(std::span<const std::string> paths);

// As they are written in a call from Python: 'name' and 'float32'.
std::string PythonString(std::string_view text);
std::string PythonType(DataType dtype);
// What follows the error for a record that inference did not foresee.
std::string HowToDeclare(std::string_view arguments);

}  // namespace feedline::loaders

#endif  // FEEDLINE_LOADERS_DECODE_ADVICE_H_
