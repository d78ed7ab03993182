// The ops that are one strided copy, against a model that moves one element at a time.
#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>

#include "feedline/tests/support/tensor_ops.h"

namespace feedline {
namespace {

// A tensor of `shape` whose element at each index is that of `input` at source(index).
Tensor Model(const Tensor& input, const Shape& shape,
             const std::function<int64_t(const Shape& index, int axis)>& source) {
  Tensor result(input.dtype(), shape);
  const size_t size = ElementSize(input.dtype());
  char* next = result.mutable_data();
  for (const Shape& index : AllIndices(shape)) {
    Shape from;
    for (int axis = 0; axis < input.rank(); ++axis) from.Append(source(index, axis));
    next = std::copy_n(input.data() + FlatIndex(input.shape(), from) * size, size, next);
  }
  result.KeepAlive(input);
  return result;
}

class StridedTest : public testing::Test {
 protected:
  int64_t Between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(random_() % (highest - lowest + 1));
  }

  // Tensors with elements of every size, a few of them empty.
  std::vector<Tensor> Inputs() {
    std::vector<Tensor> inputs;
    for (const DataType dtype : {DT_UINT8, DT_INT16, DT_FLOAT, DT_INT64, DT_STRING}) {
      for (int i = 0; i < 15; ++i) {
        Shape shape;
        for (int axis = 0; axis < i % 5; ++axis) shape.Append(Between(i == 3 ? 0 : 1, 4));
        inputs.push_back(Iota(shape, dtype));
      }
    }
    return inputs;
  }

  std::mt19937_64 random_{7};
};

TEST_F(StridedTest, Transpose) {
  for (const Tensor& input : Inputs()) {
    std::vector<int64_t> order(input.rank());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    Shape shape;
    for (const int64_t axis : order) shape.Append(input.dim(static_cast<int>(axis)));
    const TensorList inputs = {input, Longs(Shape(order))};
    EXPECT_EQ(Eval("Transpose", inputs), Model(input, shape, [&](const Shape& index, int axis) {
                return index[static_cast<int>(std::ranges::find(order, axis) - order.begin())];
              }));
    EXPECT_TRUE(BatchesAgree("Transpose", inputs, {0}));
  }
}

// Long enough for the vector loops and their tails.
TEST_F(StridedTest, TransposeBetweenPlanesAndChannels) {
  const auto swapped = [](const Shape& index, int axis) { return index[1 - axis]; };
  for (const DataType dtype : {DT_UINT8, DT_FLOAT}) {
    for (int64_t pixels = 1; pixels < 84; ++pixels) {
      const Tensor planes = Iota({3, pixels}, dtype);
      const Tensor packed = Eval("Transpose", {planes, Ints({1, 0})});
      EXPECT_EQ(packed, Model(planes, {pixels, 3}, swapped));
      EXPECT_EQ(Eval("Transpose", {packed, Ints({1, 0})}), planes);
    }
  }
}

TEST_F(StridedTest, Slice) {
  for (const Tensor& input : Inputs()) {
    Shape begin;
    Shape size;
    for (int axis = 0; axis < input.rank(); ++axis) {
      begin.Append(Between(0, input.dim(axis) / 2));
      size.Append(input.dim(axis) - begin[axis] - Between(0, input.dim(axis) / 3));
    }
    EXPECT_EQ(Eval("Slice", {input, Longs(begin), Longs(size)}),
              Model(input, size,
                    [&](const Shape& index, int axis) { return begin[axis] + index[axis]; }));
  }
}

TEST_F(StridedTest, StridedSlice) {
  for (const Tensor& input : Inputs()) {
    Shape begin;
    Shape end;
    Shape step;
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      begin.Append(Between(0, std::max<int64_t>(input.dim(axis) - 1, 0)));
      end.Append(Between(0, input.dim(axis)));
      step.Append(Between(1, 2) * (end[axis] < begin[axis] ? -1 : 1));
      shape.Append(0);
      for (int64_t i = begin[axis]; (end[axis] - i) * step[axis] > 0; i += step[axis])
        ++shape[axis];
    }
    const TensorList inputs = {input, Longs(begin), Longs(end), Longs(step)};
    EXPECT_EQ(Eval("StridedSlice", inputs), Model(input, shape, [&](const Shape& index, int axis) {
                return begin[axis] + index[axis] * step[axis];
              }));
    EXPECT_TRUE(BatchesAgree("StridedSlice", inputs, {0}));
  }
}

TEST_F(StridedTest, Reverse) {
  for (const Tensor& input : Inputs()) {
    Shape axes;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (Between(0, 1) == 1) axes.Append(axis);
    }
    EXPECT_EQ(Eval("ReverseV2", {input, Longs(axes)}),
              Model(input, input.shape(), [&](const Shape& index, int axis) {
                const bool reversed = std::ranges::count(axes.dims(), axis) > 0;
                return reversed ? input.dim(axis) - 1 - index[axis] : index[axis];
              }));
    EXPECT_TRUE(BatchesAgree("ReverseV2", {input, Longs(axes)}, {0}));
  }
}

TEST_F(StridedTest, Tile) {
  for (const Tensor& input : Inputs()) {
    Shape multiples;
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      multiples.Append(Between(1, 2));
      shape.Append(input.dim(axis) * multiples[axis]);
    }
    EXPECT_EQ(Eval("Tile", {input, Longs(multiples)}),
              Model(input, shape,
                    [&](const Shape& index, int axis) { return index[axis] % input.dim(axis); }));
    EXPECT_TRUE(BatchesAgree("Tile", {input, Longs(multiples)}, {0}));
  }
}

TEST_F(StridedTest, JoiningUndoesCutting) {
  for (const Tensor& input : Inputs()) {
    if (input.rank() == 0 || input.num_elements() == 0) continue;
    const int axis = static_cast<int>(Between(0, input.rank() - 1));
    const TensorList slices =
        Must(TryOp("Unpack", {input}, {{"num", input.dim(axis)}, {"axis", axis}}));
    EXPECT_EQ(Eval("Pack", slices, {{"axis", axis}}), input);
    TensorList parts =
        Must(TryOp("SplitV", {input, Longs({Between(0, input.dim(axis)), -1}), Int(axis)},
                   {{"num_split", 2}}));
    parts.push_back(Int(axis - input.rank()));
    EXPECT_EQ(Eval("ConcatV2", parts), input);
    EXPECT_TRUE(BatchesAgree("ConcatV2", parts, {0, 1}));
  }
}

}  // namespace
}  // namespace feedline
