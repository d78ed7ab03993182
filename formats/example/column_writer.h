// The second pass of the parser: the features that the scanner found, into one column.
#ifndef FEEDLINE_FORMATS_EXAMPLE_COLUMN_WRITER_H_
#define FEEDLINE_FORMATS_EXAMPLE_COLUMN_WRITER_H_

#include <cstdint>
#include <string_view>

#include "feedline/formats/example/parser.h"

namespace feedline::wire {

// One slot of the scanner for some consecutive records. A null view is a missing feature.
// Passing it by value would make each call wait for the stores of the column before.
struct SlotRange {
  const std::string_view* first;
  size_t stride;
  int64_t rows;
};

class ColumnWriter {
 public:
  // Writes `rows` records in all to `column`. The spec and the column must outlive the writer.
  ColumnWriter(const FeatureSpec& spec, bool is_list, int64_t rows, FeatureColumn& column)
      : spec_(spec), column_(column), is_list_(is_list), total_rows_(rows) {}

  // Allocates the buffers. Comes first.
  Status Start();

  // Adds the next records. After an error, `fault` says more and the writer is of no further use.
  Status Append(const SlotRange& slots, ExampleFault& fault);

 private:
  template <typename T>
  Status AppendAs(const SlotRange& slots);
  template <typename T>
  Status AppendFixed(const SlotRange& slots);
  template <typename T>
  Status AppendRagged(const SlotRange& slots);
  template <typename T>
  Status AppendFrames(std::string_view list);
  // The values of any feature, checked against the spec. `frame` is -1 outside a list.
  template <typename T>
  Status AppendValues(std::string_view feature, int64_t frame);

  Status MarkAbsent();

  // Makes `buffer` hold at least `needed` bytes, of which it keeps the first `used`.
  Status Grow(BufferPtr& buffer, size_t used, size_t needed) const;

  // "feature 'a'" or "frame 3 of feature list 'a'".
  std::string Subject(int64_t frame) const;
  Status Missing();
  // Why ReadValues' result `count` is wrong.
  Status Refuse(std::string_view feature, int64_t count, int64_t frame);

  const FeatureSpec& spec_;
  FeatureColumn& column_;
  const bool is_list_;
  bool misfit_ = false;
  const int64_t total_rows_;
  int64_t row_ = 0;
};

}  // namespace feedline::wire

#endif  // FEEDLINE_FORMATS_EXAMPLE_COLUMN_WRITER_H_
