#include "feedline/kernels/example/outputs.h"
#include "feedline/runtime/tensor/padding.h"

#include <algorithm>
#include <cstring>

namespace feedline::example_ops {
namespace {

const int64_t* Offsets(const BufferPtr& splits) {
  return splits == nullptr ? nullptr : reinterpret_cast<const int64_t*>(splits->data());
}

// The offsets at the column's outer level.
const int64_t* RecordOffsets(const FeatureColumn& column) {
  return Offsets(column.frame_splits != nullptr ? column.frame_splits : column.value_splits);
}

// Where a record's values start in a ragged column.
int64_t FirstValue(const FeatureColumn& column, int64_t record) {
  const int64_t* frames = Offsets(column.frame_splits);
  return Offsets(column.value_splits)[frames != nullptr ? frames[record] : record];
}

Shape Joined(Shape shape, const Shape& inner) {
  for (int64_t size : inner.dims()) shape.Append(size);
  return shape;
}

// `count` + 1 offsets, moved to start from 0.
StatusOr<Tensor> Rebased(const int64_t* offsets, int64_t count, DataType dtype) {
  const int64_t total = offsets[count] - offsets[0];
  if (dtype == DT_INT32 && total > INT32_MAX) {
    return errors::InvalidArgument("int32 row splits cannot count ", total, " values");
  }
  FL_ASSIGN_OR_RETURN(Tensor splits, Tensor::Allocate(dtype, {count + 1}));
  const auto fill = [&]<typename T>(std::span<T> out) {
    for (int64_t i = 0; i <= count; ++i) out[i] = static_cast<T>(offsets[i] - offsets[0]);
  };
  dtype == DT_INT32 ? fill(splits.mutable_flat<int32_t>()) : fill(splits.mutable_flat<int64_t>());
  return splits;
}

}  // namespace

OutputWriter::OutputWriter(KernelContext& context, bool stacked)
    : context_(context),
      records_(context.input(0)),
      stacked_(stacked),
      has_batch_axis_(records_.rank() > (stacked ? 1 : 0)),
      calls_(stacked ? records_.dim(0) : 1),
      per_call_(has_batch_axis_ ? records_.shape().dims().back() : 1) {}

template <typename Make>
Status OutputWriter::SetEach(int output, const Make& make) {
  if (!stacked_) {
    FL_ASSIGN_OR_RETURN(context_.outputs()[output], make(0));
    return OkStatus();
  }
  TensorList parts(calls_);
  for (int64_t call = 0; call < calls_; ++call) {
    FL_ASSIGN_OR_RETURN(parts[call], make(call * per_call_));
  }
  context_.set_split_output(output, std::move(parts));
  return OkStatus();
}

void OutputWriter::ByValues(const FeatureColumn& column, const Tensor& all, int output) {
  if (!stacked_) return context_.set_output(output, all);
  TensorList parts;
  parts.reserve(calls_);
  for (int64_t call = 0; call < calls_; ++call) {
    const int64_t first = call * per_call_;
    parts.push_back(all.Rows(FirstValue(column, first), FirstValue(column, first + per_call_)));
  }
  context_.set_split_output(output, std::move(parts));
}

Tensor OutputWriter::Values(const FeatureColumn& column, DataType dtype) const {
  Tensor values = Tensor::Adopt(dtype, {column.num_values}, column.values);
  if (dtype == DT_STRING) values.KeepAlive(records_);
  return values;
}

void OutputWriter::Fixed(const FeatureColumn& column, DataType dtype, const Shape& shape,
                         int output) {
  Tensor values = Tensor::Adopt(dtype, Joined(records_.shape(), shape), column.values);
  if (dtype == DT_STRING) values.KeepAlive(records_);
  context_.set_output(output, std::move(values));
}

Status OutputWriter::Padded(const FeatureColumn& column, const Tensor& values, const Shape& step,
                            const Tensor* padding, int output) {
  const int64_t step_values = step.num_elements();
  const size_t step_bytes = step_values * ElementSize(values.dtype());
  const int64_t* const offsets = RecordOffsets(column);
  const int64_t divisor = column.frame_splits != nullptr ? 1 : std::max<int64_t>(step_values, 1);
  const auto first_step = [&](int64_t record) { return offsets[record] / divisor; };
  return SetEach(output, [&](int64_t first) -> StatusOr<Tensor> {
    const int64_t end = first + per_call_;
    int64_t longest = 0;
    for (int64_t record = first; record < end; ++record) {
      longest = std::max(longest, first_step(record + 1) - first_step(record));
    }
    Shape shape = Joined(has_batch_axis_ ? Shape{per_call_, longest} : Shape{longest}, step);
    if (first_step(end) - first_step(first) == per_call_ * longest) {
      return values.Rows(first_step(first) * step_values, first_step(end) * step_values)
          .Reshaped(std::move(shape));
    }
    FL_ASSIGN_OR_RETURN(Tensor padded, Tensor::Allocate(values.dtype(), std::move(shape)));
    char* row = padded.mutable_data();
    for (int64_t record = first; record < end; ++record, row += longest * step_bytes) {
      char* const filled = std::copy(values.data() + first_step(record) * step_bytes,
                                     values.data() + first_step(record + 1) * step_bytes, row);
      FillWith(padding != nullptr ? *padding : Tensor(), {filled, row + longest * step_bytes});
    }
    padded.KeepAlive(values);
    if (padding != nullptr) padded.KeepAlive(*padding);
    return padded;
  });
}

Status OutputWriter::FrameCounts(const FeatureColumn& column, int output) {
  FL_ASSIGN_OR_RETURN(Tensor counts, Tensor::Allocate(DT_INT64, records_.shape()));
  const int64_t* frames = Offsets(column.frame_splits);
  for (int64_t& count : counts.mutable_flat<int64_t>()) {
    count = frames[1] - frames[0];
    ++frames;
  }
  context_.set_output(output, std::move(counts));
  return OkStatus();
}

Status OutputWriter::Sparse(const FeatureColumn& column, int indices_output, int shape_output) {
  const int64_t* const frames = Offsets(column.frame_splits);
  const int64_t* const values = Offsets(column.value_splits);
  const bool is_list = frames != nullptr;
  const int64_t rank = 1 + (has_batch_axis_ ? 1 : 0) + (is_list ? 1 : 0);
  FL_ASSIGN_OR_RETURN(Tensor indices, Tensor::Allocate(DT_INT64, {column.num_values, rank}));
  FL_ASSIGN_OR_RETURN(Tensor shapes, Tensor::Allocate(DT_INT64, {calls_, rank}));
  const auto put = [&](int64_t*& out, int64_t record, int64_t frame, int64_t value) {
    if (has_batch_axis_) *out++ = record;
    if (is_list) *out++ = frame;
    *out++ = value;
  };
  int64_t* next_index = indices.mutable_flat<int64_t>().data();
  int64_t* next_shape = shapes.mutable_flat<int64_t>().data();
  for (int64_t call = 0, record = 0; call < calls_; ++call) {
    int64_t most_frames = 0;
    int64_t most_values = 0;
    for (int64_t row = 0; row < per_call_; ++row, ++record) {
      const int64_t* const own = values + (is_list ? frames[record] : record);
      const int64_t num_frames = is_list ? frames[record + 1] - frames[record] : 1;
      most_frames = std::max(most_frames, num_frames);
      for (int64_t frame = 0; frame < num_frames; ++frame) {
        const int64_t count = own[frame + 1] - own[frame];
        most_values = std::max(most_values, count);
        for (int64_t value = 0; value < count; ++value) put(next_index, row, frame, value);
      }
    }
    put(next_shape, per_call_, most_frames, most_values);
  }
  ByValues(column, indices, indices_output);
  context_.set_output(shape_output, stacked_ ? shapes : shapes.Row(0));
  return OkStatus();
}

Status OutputWriter::RecordSplits(const FeatureColumn& column, DataType dtype, int output) {
  if (!context_.output_used(output)) return OkStatus();
  return SetEach(output, [&](int64_t first) {
    return Rebased(RecordOffsets(column) + first, per_call_, dtype);
  });
}

Status OutputWriter::FrameSplits(const FeatureColumn& column, DataType dtype, int output) {
  if (!context_.output_used(output)) return OkStatus();
  const int64_t* const frames = Offsets(column.frame_splits);
  return SetEach(output, [&](int64_t first) {
    return Rebased(Offsets(column.value_splits) + frames[first],
                   frames[first + per_call_] - frames[first], dtype);
  });
}

}  // namespace feedline::example_ops
