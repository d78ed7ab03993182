#include "feedline/tests/support/tensor_ops.h"

#include <algorithm>
#include <numeric>

#include "feedline/kernels/families.h"

namespace feedline {
namespace {

Tensor Rotated(const Tensor& tensor, int64_t by) {
  Tensor copy = Must(tensor.Clone());
  if (copy.num_elements() == 0) return copy;
  char* first = copy.mutable_data();
  std::rotate(first, first + by % copy.num_elements() * ElementSize(copy.dtype()),
              first + copy.byte_size());
  return copy;
}

}  // namespace

const KernelRegistry& TensorKernels() {
  static const KernelRegistry* const registry = [] {
    auto* kernels = new KernelRegistry;
    RegisterArrayKernels(*kernels);
    RegisterMathKernels(*kernels);
    RegisterRandomKernels(*kernels);
    RegisterStringKernels(*kernels);
    RegisterVariableKernels(*kernels);
    return kernels;
  }();
  return *registry;
}

StatusOr<TensorList> TryOp(const std::string& op, const TensorList& inputs, const AttrList& attrs) {
  return OpTester(TensorKernels(), op, attrs).Run(inputs);
}

Tensor Eval(const std::string& op, const TensorList& inputs, const AttrList& attrs) {
  return Must(TryOp(op, inputs, attrs))[0];
}

testing::AssertionResult Refuses(const std::string& op, const TensorList& inputs,
                                 std::string_view mention, const AttrList& attrs) {
  return Fails(TryOp(op, inputs, attrs), StatusCode::kInvalidArgument, {mention});
}

testing::AssertionResult BatchesAgree(const std::string& op, const TensorList& inputs,
                                      const std::vector<int>& varied, const AttrList& attrs) {
  const OpTester tester(TensorKernels(), op, attrs);
  for (unsigned mask = 0; mask < 1U << inputs.size(); ++mask) {
    std::vector<int> shared;
    std::vector<TensorList> rows(3, inputs);
    for (int i = 0; i < std::ssize(inputs); ++i) {
      if ((mask >> i & 1) != 0) {
        shared.push_back(i);
      } else if (std::ranges::count(varied, i) > 0) {
        for (int row = 0; row < std::ssize(rows); ++row) rows[row][i] = Rotated(inputs[i], row);
      }
    }
    testing::AssertionResult result = tester.BatchAgrees(rows, shared);
    if (!result) return result << " (" << op << ", shared inputs by bit: " << mask << ')';
  }
  return testing::AssertionSuccess();
}

Tensor Int(int32_t value) { return Tensor::Scalar(value); }
Tensor Ints(std::initializer_list<int32_t> values) { return Tensor::Vector(values); }
Tensor Ints(const Shape& shape, std::initializer_list<int32_t> values) {
  return Tensor::Of(shape, values);
}
Tensor Longs(const Shape& values) { return Tensor::Vector(values.dims()); }
Tensor Floats(std::initializer_list<float> values) { return Tensor::Vector(values); }
Tensor Bools(std::initializer_list<bool> values) { return Tensor::Vector(values); }
Tensor Texts(std::initializer_list<std::string_view> values) { return Tensor::Vector(values); }

Tensor CastTo(DataType dtype, const Tensor& tensor) {
  return dtype == DT_STRING ? Eval("AsString", {tensor})
                            : Eval("Cast", {tensor}, {{"DstT", dtype}});
}

Tensor Iota(const Shape& shape, DataType dtype) {
  Tensor tensor(DT_INT32, shape);
  const std::span<int32_t> values = tensor.mutable_flat<int32_t>();
  std::iota(values.begin(), values.end(), 1);
  return CastTo(dtype, tensor);
}

std::vector<Shape> AllIndices(const Shape& shape) {
  std::vector<Shape> indices(shape.num_elements(), shape);
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    int64_t rest = i;
    for (int axis = shape.rank() - 1; axis >= 0; rest /= shape[axis--]) {
      indices[i][axis] = rest % shape[axis];
    }
  }
  return indices;
}

int64_t FlatIndex(const Shape& shape, const Shape& index) {
  int64_t place = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1) place = place * shape[axis] + index[index.rank() - shape.rank() + axis];
  }
  return place;
}

}  // namespace feedline
