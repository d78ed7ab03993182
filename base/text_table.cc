#include "feedline/base/text_table.h"

#include <algorithm>

#include <utf8/unchecked.h>

namespace feedline {
namespace {

size_t WidthOf(const std::string& cell) {
  return utf8::unchecked::distance(cell.begin(), cell.end());
}

// How many cells of the row have to fit their columns.
size_t AlignedCells(const std::vector<std::string>& row, Alignment alignment) {
  size_t count = row.size();
  if (alignment == Alignment::kNumbers) return count;
  while (count > 0 && row[--count].empty()) continue;
  return count;
}

}  // namespace

std::string AlignColumns(const TextRows& rows, Alignment alignment) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    const size_t aligned = AlignedCells(row, alignment);
    widths.resize(std::max(widths.size(), aligned));
    for (size_t i = 0; i < aligned; ++i) widths[i] = std::max(widths[i], WidthOf(row[i]));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    const size_t aligned = AlignedCells(row, alignment);
    for (size_t i = 0; i < aligned; ++i) {
      const std::string padding(widths[i] - WidthOf(row[i]), ' ');
      text += alignment == Alignment::kNumbers && i > 0 ? padding + row[i] : row[i] + padding;
      if (i + 1 < row.size()) text += "  ";
    }
    if (aligned < row.size()) text += row[aligned];
    text += '\n';
  }
  return text;
}

}  // namespace feedline
