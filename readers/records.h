// What one read gives, and its keys and values as tensors.
#ifndef FEEDLINE_READERS_RECORDS_H_
#define FEEDLINE_READERS_RECORDS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "feedline/readers/reader_format.h"
#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

// Consecutive records of one file.
struct Records {
  RecordBatch batch;
  std::shared_ptr<const std::string> name;
  int64_t first_index = 0;
  KeyStyle key_style = KeyStyle::kOffset;

  // String tensors of a shape with batch.size() elements. The values are not copied.
  StatusOr<Tensor> Values(Shape shape) const;
  StatusOr<Tensor> Keys(Shape shape) const;

  // Says where a row came from, for errors. It holds none of the records' bytes.
  std::function<std::string(int64_t row)> Origin() &&;
};

}  // namespace feedline

#endif  // FEEDLINE_READERS_RECORDS_H_
