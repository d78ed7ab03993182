// Shorthands for the tests of the array, math, random, string and variable ops.
#ifndef FEEDLINE_TESTS_SUPPORT_TENSOR_OPS_H_
#define FEEDLINE_TESTS_SUPPORT_TENSOR_OPS_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/tests/support/op_tester.h"

namespace feedline {

const KernelRegistry& TensorKernels();

// The outputs of one call on a new kernel, and the first output of one that has to succeed.
StatusOr<TensorList> TryOp(const std::string& op, const TensorList& inputs,
                           const AttrList& attrs = {});
Tensor Eval(const std::string& op, const TensorList& inputs, const AttrList& attrs = {});

// Whether the call is INVALID_ARGUMENT, with `mention` in the message.
testing::AssertionResult Refuses(const std::string& op, const TensorList& inputs,
                                 std::string_view mention, const AttrList& attrs = {});

// OpTester::BatchAgrees on three rows. The inputs listed in `varied` are rotated by one element
// from row to row, and tried both stacked and shared; so are the others, which stay the same.
testing::AssertionResult BatchesAgree(const std::string& op, const TensorList& inputs,
                                      const std::vector<int>& varied, const AttrList& attrs = {});

Tensor Int(int32_t value);
Tensor Ints(std::initializer_list<int32_t> values);
Tensor Ints(const Shape& shape, std::initializer_list<int32_t> values);
Tensor Longs(const Shape& values);
Tensor Floats(std::initializer_list<float> values);
Tensor Bools(std::initializer_list<bool> values);
Tensor Texts(std::initializer_list<std::string_view> values);
Tensor CastTo(DataType dtype, const Tensor& tensor);
// 1, 2, 3, ... in row-major order; for strings, their digits.
Tensor Iota(const Shape& shape, DataType dtype = DT_INT32);

// The index of each element of a tensor with this shape, in row-major order.
std::vector<Shape> AllIndices(const Shape& shape);
// The place of an index in row-major order. The index may have more axes in front, and is taken as
// 0 on an axis of size 1, as in broadcasting.
int64_t FlatIndex(const Shape& shape, const Shape& index);

}  // namespace feedline

#endif  // FEEDLINE_TESTS_SUPPORT_TENSOR_OPS_H_
