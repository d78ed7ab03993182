// The parser's columns as the tensors that TensorFlow's ops give.
#ifndef FEEDLINE_KERNELS_EXAMPLE_OUTPUTS_H_
#define FEEDLINE_KERNELS_EXAMPLE_OUTPUTS_H_

#include <cstdint>

#include "feedline/formats/example/parser.h"
#include "feedline/runtime/kernel/kernel.h"

namespace feedline::example_ops {

// Sets outputs for the records of input 0. In the batched form those belong to several calls of
// the op, each with the same number of records, and each call gets its own indices and padding.
class OutputWriter {
 public:
  OutputWriter(KernelContext& context, bool stacked);

  // The column's values as a vector, for the functions below.
  Tensor Values(const FeatureColumn& column, DataType dtype) const;

  // Each takes the numbers of the outputs to set.
  void Fixed(const FeatureColumn& column, DataType dtype, const Shape& shape, int output);
  // Each record's steps of shape `step`: the column's frames, or else its values in groups. They
  // are padded with the one element of `padding`, or with zeros if that is null.
  Status Padded(const FeatureColumn& column, const Tensor& values, const Shape& step,
                const Tensor* padding, int output);
  Status FrameCounts(const FeatureColumn& column, int output);
  Status Sparse(const FeatureColumn& column, int indices_output, int shape_output);
  // Gives each call its part of `all`, which has a row for each value of a ragged column.
  void ByValues(const FeatureColumn& column, const Tensor& all, int output);
  // The offsets of each record's values or, in a feature list, frames.
  Status RecordSplits(const FeatureColumn& column, DataType dtype, int output);
  // The offsets of each frame's values.
  Status FrameSplits(const FeatureColumn& column, DataType dtype, int output);

 private:
  // Sets the output from `make(first_record)`, a StatusOr<Tensor> for one call.
  template <typename Make>
  Status SetEach(int output, const Make& make);

  KernelContext& context_;
  const Tensor& records_;
  const bool stacked_;
  const bool has_batch_axis_;  // Whether each call has a vector of records and not a scalar.
  const int64_t calls_;
  const int64_t per_call_;
};

}  // namespace feedline::example_ops

#endif  // FEEDLINE_KERNELS_EXAMPLE_OUTPUTS_H_
