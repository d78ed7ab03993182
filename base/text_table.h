// Tables for a terminal.
#ifndef FEEDLINE_BASE_TEXT_TABLE_H_
#define FEEDLINE_BASE_TEXT_TABLE_H_

#include <string>
#include <vector>

namespace feedline {

using TextRows = std::vector<std::vector<std::string>>;

enum class Alignment {
  kLeft,     // The last cell of a row may be as long as it likes, and widens no column.
  kNumbers,  // The first column is aligned left, and the others right.
};

// A line for each row, with two spaces between the columns. The cells must be Printable.
std::string AlignColumns(const TextRows& rows, Alignment alignment = Alignment::kLeft);

}  // namespace feedline

#endif  // FEEDLINE_BASE_TEXT_TABLE_H_
