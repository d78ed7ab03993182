#include "feedline/kernels/array/row_call.h"

#include <cstring>
#include <utility>

namespace feedline {
namespace {

class RowWiseKernel : public Kernel {
 public:
  RowWiseKernel(const Node& node, std::function<Status(const RowCall&)> function, Rows first_input)
      : node_(node), function_(std::move(function)), first_input_(first_input) {}

  Status Compute(KernelContext& context) const override {
    return function_(RowCall(node_, context, false));
  }
  bool has_batched_form() const override { return true; }
  bool takes_spaced_rows(int input) const override {
    return input == 0 && first_input_ == Rows::kMayBeSpaced;
  }
  Status ComputeBatch(KernelContext& context) const override {
    return function_(RowCall(node_, context, true));
  }

 private:
  const Node& node_;
  const std::function<Status(const RowCall&)> function_;
  const Rows first_input_;
};

}  // namespace

int64_t Operand::Integer(int64_t row_index, int64_t index) const {
  switch (dtype()) {
    // clang-format off
    case DT_INT32: return row<int32_t>(row_index)[index];
    case DT_INT16: return row<int16_t>(row_index)[index];
    case DT_INT8: return row<int8_t>(row_index)[index];
    case DT_UINT8: return row<uint8_t>(row_index)[index];
      // clang-format on
    default:
      assert(dtype() == DT_INT64);
      return row<int64_t>(row_index)[index];
  }
}

StatusOr<Operand> RowCall::Uniform(int index) const {
  const Operand input = operand(index);
  if (!input.stacked()) return input;
  // The rows are all equal if each equals the next.
  const size_t row_bytes = input.count() * ElementSize(input.dtype());
  const char* first = input.tensor().data();
  if (std::memcmp(first, first + row_bytes, (rows() - 1) * row_bytes) != 0) return DeclineBatch();
  return input;
}

StatusOr<int64_t> RowCall::IndexScalar(int index, std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const Operand input, Uniform(index));
  if (input.rank() != 1 || input.count() != 1) FL_RETURN_IF_ERROR(ExpectRank(input, 0, name));
  return input.Integer(0, 0);
}

StatusOr<Shape> RowCall::IndexVector(int index, std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const Operand input, Uniform(index));
  if (input.rank() != 0) FL_RETURN_IF_ERROR(ExpectRank(input, 1, name));
  if (input.count() > Shape::kMaxRank) {
    return errors::InvalidArgument("expected at most ", Shape::kMaxRank, " values in ", name,
                                   ", found ", input.count());
  }
  Shape values;
  for (int64_t i = 0; i < input.count(); ++i) values.Append(input.Integer(0, i));
  return values;
}

StatusOr<Tensor*> RowCall::Allocate(const Shape& row_shape, int output) const {
  Tensor& result = context_.outputs()[output];
  FL_ASSIGN_OR_RETURN(result,
                      Tensor::Allocate(node_.outputs[output].dtype, ResultShape(row_shape)));
  return &result;
}

Status RowCall::Forward(const Operand& source, const Shape& row_shape, int output) const {
  Shape shape = ResultShape(row_shape);
  if (!shape.CheckedNumElements()) {
    return errors::InvalidArgument(shape, " is not a possible shape for a tensor");
  }
  Tensor& result = context_.outputs()[output];
  if (source.stacked() || !batched_) {
    result = source.tensor().Reshaped(std::move(shape));
  } else {
    FL_ASSIGN_OR_RETURN(result, Repeat(source.tensor().Reshaped(row_shape), rows()));
  }
  return OkStatus();
}

StatusOr<int> ResolveAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return errors::InvalidArgument("expected an axis in [", -rank, ", ", rank, "), found ", axis);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

StatusOr<int> AddAxis(int64_t dim, int rank, AxisSet& seen) {
  FL_ASSIGN_OR_RETURN(const int axis, ResolveAxis(dim, rank));
  if (seen[axis]) return errors::InvalidArgument("axis ", axis, " is listed twice");
  seen[axis] = true;
  return axis;
}

Status ExpectRank(const Operand& operand, int rank, std::string_view name) {
  if (operand.rank() == rank) return OkStatus();
  return errors::InvalidArgument("expected ", name, " to have rank ", rank, ", found shape ",
                                 operand.shape());
}

Shape Splice(Dims dims, int axis, int count, Dims inserted) {
  Shape result(dims.first(axis));
  for (const int64_t size : inserted) result.Append(size);
  for (const int64_t size : dims.subspan(axis + count)) result.Append(size);
  return result;
}

void AddRowWise(KernelRegistry& kernels, std::string_view op,
                std::function<Status(const RowCall&)> function, Rows first_input) {
  kernels.Add(
      op, [function = std::move(function), first_input](const Node& node) -> StatusOr<KernelPtr> {
        return KernelPtr(new RowWiseKernel(node, function, first_input));
      });
}

}  // namespace feedline
