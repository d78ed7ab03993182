#include <cstdint>

#include "feedline/tests/support/tensor_ops.h"

namespace feedline {
namespace {

constexpr int64_t kHuge = int64_t{1} << 62;

TEST(ShapeOps, DescribeTheirInput) {
  EXPECT_EQ(Eval("Shape", {Iota({2, 0, 3})}), Ints({2, 0, 3}));
  EXPECT_EQ(Eval("Size", {Iota({2, 3})}, {{"out_type", DT_INT64}}), Tensor::Scalar<int64_t>(6));
  EXPECT_EQ(Eval("Rank", {Int(5)}), Int(0));
  EXPECT_EQ(Must(TryOp("ShapeN", {Iota({2}), Iota({1, 4})}))[1], Ints({1, 4}));
  EXPECT_TRUE(Refuses("Shape", {Tensor(DT_INT32, {kHuge, 0})}, "does not fit in int32"));
}

TEST(Reshape, InfersOneSizeAndSharesTheElements) {
  const Tensor input = Iota({6});
  const Tensor reshaped = Eval("Reshape", {input, Ints({-1, 2})});
  EXPECT_EQ(reshaped, Iota({3, 2}));
  EXPECT_EQ(reshaped.data(), input.data());
  EXPECT_EQ(Eval("Reshape", {Iota({0, 6}), Ints({0, -1, 2})}), Iota({0, 3, 2}));
  EXPECT_EQ(Eval("Reshape", {Iota({0, 6}), Ints({-1, 2})}), Iota({0, 2}));
  for (const Shape& shape : {Shape{4}, {4, -1}, {-1, -1}, {-2, -3}, {0, -1}, {kHuge, kHuge, -1}}) {
    EXPECT_TRUE(Refuses("Reshape", {input, Longs(shape)}, "cannot reshape [6]"));
  }
}

TEST(ShapeOps, AddAndRemoveAxesOfOne) {
  EXPECT_EQ(Eval("ExpandDims", {Iota({2, 3}), Int(-1)}), Iota({2, 3, 1}));
  EXPECT_TRUE(Refuses("ExpandDims", {Iota({2, 3}), Int(3)}, "axis in [-3, 3), found 3"));
  const Tensor deepest = Iota(Shape(std::vector<int64_t>(Shape::kMaxRank, 1)));
  EXPECT_TRUE(Refuses("ExpandDims", {deepest, Int(0)}, "not a possible shape"));
  const AttrList last = {{"squeeze_dims", std::vector<int64_t>{-1}}};
  EXPECT_EQ(Eval("Squeeze", {Iota({1, 2, 1})}), Iota({2}));
  EXPECT_EQ(Eval("Squeeze", {Iota({1, 2, 1})}, last), Iota({1, 2}));
  EXPECT_TRUE(Refuses("Squeeze", {Iota({1, 2})}, "axis 1 of [1,2]", last));
  EXPECT_TRUE(Refuses("EnsureShape", {Iota({1, 2})}, "[?,3]", {{"shape", PartialShape{-1, 3}}}));
}

TEST(Bitcast, MovesTheLastAxis) {
  const Tensor bytes = Tensor::Of<uint8_t>({1, 4}, {1, 1, 0, 0});
  EXPECT_EQ(Eval("Bitcast", {bytes}, {{"type", DT_INT32}}), Ints({257}));
  EXPECT_EQ(Eval("Bitcast", {Ints({257})}, {{"type", DT_UINT8}}), bytes);
  EXPECT_TRUE(Refuses("Bitcast", {bytes}, "last dimension of 8", {{"type", DT_INT64}}));
}

TEST(Slice, RefusesABlockThatLeavesTheTensor) {
  EXPECT_EQ(Eval("Slice", {Iota({4}), Ints({1}), Ints({-1})}), Ints({2, 3, 4}));
  for (const Shape& block : {Shape{-1, 1}, {5, 0}, {2, 3}, {0, -2}, {1, INT64_MAX}}) {
    EXPECT_TRUE(
        Refuses("Slice", {Iota({4}), Longs({block[0]}), Longs({block[1]})}, "does not fit"));
  }
  EXPECT_TRUE(Refuses("Slice", {Iota({2, 2}), Ints({0}), Ints({1})}, "each axis"));
}

TEST(Slice, BatchDeclinesRowsOfOtherSizesOrOutOfBounds) {
  const OpTester tester(TensorKernels(), "Slice");
  for (const int32_t size : {-1, 3}) {
    const testing::AssertionResult result = tester.BatchAgrees(
        {{Iota({4}), Ints({1}), Ints({size})}, {Iota({4}), Ints({2}), Ints({size})}});
    EXPECT_TRUE(std::string_view(result.message()).starts_with("ComputeBatch: "));
  }
}

TEST(StridedSlice, HonoursItsMasks) {
  // x[..., None, -1]
  EXPECT_EQ(Eval("StridedSlice", {Iota({2, 3}), Ints({0, 0, -1}), Ints({0, 0, 0}), Ints({1, 1, 1})},
                 {{"ellipsis_mask", 1}, {"new_axis_mask", 2}, {"shrink_axis_mask", 4}}),
            Ints({2, 1}, {3, 6}));
  // x[::-1]
  EXPECT_EQ(Eval("StridedSlice", {Iota({3}), Ints({0}), Ints({0}), Ints({-1})},
                 {{"begin_mask", 1}, {"end_mask", 1}}),
            Ints({3, 2, 1}));
}

TEST(StridedSlice, ClampsExtremeBounds) {
  const Tensor lowest = Longs({INT64_MIN});
  const Tensor highest = Longs({INT64_MAX});
  EXPECT_EQ(Eval("StridedSlice", {Iota({2, 2}), lowest, highest, highest}), Ints({1, 2}, {1, 2}));
  EXPECT_EQ(Eval("StridedSlice", {Iota({2, 2}), highest, lowest, lowest}), Ints({1, 2}, {3, 4}));
}

TEST(StridedSlice, RefusesBadIndices) {
  const Tensor one = Ints({1});
  const Tensor ones = Ints({1, 1});
  EXPECT_TRUE(Refuses("StridedSlice", {Iota({3}), one, one, Ints({0})}, "stride of 0"));
  EXPECT_TRUE(Refuses("StridedSlice", {Iota({3}), one, ones, one}, "one length"));
  EXPECT_TRUE(Refuses("StridedSlice", {Iota({3}), ones, ones, ones}, "too many"));
  EXPECT_TRUE(
      Refuses("StridedSlice", {Iota({3}), ones, ones, ones}, "ellipsis", {{"ellipsis_mask", 3}}));
  EXPECT_TRUE(Refuses("StridedSlice", {Iota({3}), Ints({-4}), one, one}, "out of bounds",
                      {{"shrink_axis_mask", 1}}));
}

TEST(CuttingOps, RefuseSizesThatDoNotFit) {
  const AttrList two = {{"num_split", 2}};
  EXPECT_EQ(Must(TryOp("Split", {Int(1), Iota({2, 2})}, two))[1], Ints({2, 1}, {2, 4}));
  EXPECT_TRUE(Refuses("Split", {Int(0), Iota({3})}, "2 equal parts", two));
  EXPECT_TRUE(Refuses("Unpack", {Iota({3})}, "size of 2", {{"num", 2}}));
  for (const Shape& sizes : {Shape{1, 1}, {-1, -1}, {4, -1}, {3}, {INT64_MAX, INT64_MAX}}) {
    EXPECT_TRUE(Refuses("SplitV", {Iota({3}), Longs(sizes), Int(0)}, "add up", two));
  }
}

TEST(LayoutOps, RefuseBadAxesAndShapes) {
  const Tensor input = Iota({2, 3});
  EXPECT_TRUE(Refuses("Transpose", {input, Ints({1, 1})}, "twice"));
  EXPECT_TRUE(Refuses("Transpose", {input, Ints({0})}, "each axis"));
  EXPECT_TRUE(Refuses("ReverseV2", {input, Ints({1, -1})}, "twice"));
  EXPECT_TRUE(Refuses("Reverse", {input, Bools({true})}, "each axis"));
  EXPECT_TRUE(Refuses("Pack", {input, Iota({3, 2})}, "found [3,2]"));
  EXPECT_TRUE(Refuses("ConcatV2", {input, Iota({3, 2}), Int(0)}, "[3,2]"));
  EXPECT_TRUE(Refuses("ConcatV2", {Int(1), Int(2), Int(0)}, "scalars"));
  EXPECT_TRUE(Refuses("BroadcastTo", {input, Ints({2, 6})}, "cannot broadcast"));
  EXPECT_TRUE(Refuses("Pad", {Iota({2}), Ints({1, 2}, {0, -1})}, "by -1"));
  EXPECT_TRUE(Refuses("Fill", {Ints({-1}), Int(0)}, "not a possible shape"));
}

TEST(LayoutOps, RefuseAbsurdSizesBeforeAllocating) {
  EXPECT_TRUE(Refuses("Tile", {Iota({4}), Longs({kHuge})}, "cannot repeat"));
  EXPECT_TRUE(Refuses("Pad", {Iota({4}), Longs({kHuge, kHuge}).Reshaped({1, 2})}, "cannot pad"));
  EXPECT_TRUE(Refuses("Fill", {Longs({kHuge, kHuge}), Int(0)}, "not a possible shape"));
  EXPECT_TRUE(Fails(TryOp("Fill", {Longs({kHuge >> 8}), Int(0)}), StatusCode::kResourceExhausted));
  const Tensor hollow(DT_INT32, {kHuge, 0});
  EXPECT_TRUE(Refuses("ConcatV2", {hollow, hollow, Int(0)}, "cannot join"));
  EXPECT_EQ(Eval("Transpose", {hollow, Ints({1, 0})}).shape(), (Shape{0, kHuge}));
}

TEST(LayoutOps, FillAndPad) {
  EXPECT_EQ(Eval("Fill", {Ints({2}), Tensor::String("p")}), Texts({"p", "p"}));
  EXPECT_EQ(Eval("ZerosLike", {Texts({"a"})}), Texts({""}));
  EXPECT_EQ(Eval("BroadcastTo", {Iota({2, 1}), Ints({2, 2})}), Ints({2, 2}, {1, 1, 2, 2}));
  const Tensor paddings = Ints({2, 2}, {1, 0, 0, 1});
  EXPECT_EQ(Eval("Pad", {Iota({1, 2}), paddings}), Ints({2, 3}, {0, 0, 0, 1, 2, 0}));
  EXPECT_EQ(Eval("PadV2", {Iota({1, 2}), paddings, Int(9)}), Ints({2, 3}, {9, 9, 9, 1, 2, 9}));
  EXPECT_EQ(Eval("Concat", {Int(0), Ints({1}), Ints({2, 3})}), Iota({3}));
  EXPECT_EQ(Eval("Reverse", {Iota({2, 2}), Bools({false, true})}), Ints({2, 2}, {2, 1, 4, 3}));
}

TEST(Gather, PicksAlongAnyAxis) {
  EXPECT_EQ(Eval("Gather", {Iota({3, 2}), Ints({2, 0})}), Ints({2, 2}, {5, 6, 1, 2}));
  EXPECT_EQ(Eval("GatherV2", {Iota({3, 2}), Int(1), Int(-1)}), Ints({2, 4, 6}));
  EXPECT_EQ(Eval("GatherV2", {Iota({3, 2}), Ints({1, 0, 1}), Int(1)}, {{"batch_dims", 1}}),
            Ints({2, 3, 6}));
  EXPECT_TRUE(Refuses("Gather", {Iota({3}), Ints({0, 3})}, "indices[1] = 3 is not in [0, 3)"));
  EXPECT_TRUE(Refuses("Gather", {Iota({3}), Int(-1)}, "-1"));
}

TEST(Gather, KeepsHandlesAlive) {
  std::weak_ptr<Resource> watched;
  Tensor picked;
  {
    OpTester variable(TensorKernels(), "VarHandleOp",
                      {{"dtype", DT_INT32}, {"shape", PartialShape()}});
    const Tensor handle = Must(variable.Run({}))[0];
    watched = handle.scalar<Resource*>()->weak_from_this();
    picked = Eval("GatherV2", {Eval("Pack", {handle, handle}), Int(1), Int(0)});
  }
  EXPECT_EQ(picked.scalar<Resource*>(), watched.lock().get());
}

TEST(OneHot, LeavesIndicesOutOfRangeUnmarked) {
  const TensorList inputs = {Ints({1, -1, 2}), Int(2), Int(7), Int(0)};
  EXPECT_EQ(Eval("OneHot", inputs), Ints({3, 2}, {0, 7, 0, 0, 0, 0}));
  EXPECT_EQ(Eval("OneHot", inputs, {{"axis", 0}}), Ints({2, 3}, {0, 0, 0, 7, 0, 0}));
  EXPECT_TRUE(Refuses("OneHot", {Int(0), Int(-1), Int(1), Int(0)}, "[-1]"));
}

TEST(Select, PicksByRowWhereSelectV2Broadcasts) {
  const TensorList inputs = {Bools({true, false}), Iota({2, 2}), Ints({2, 2}, {0, 0, 0, 0})};
  EXPECT_EQ(Eval("Select", inputs), Ints({2, 2}, {1, 2, 0, 0}));
  EXPECT_EQ(Eval("SelectV2", inputs), Ints({2, 2}, {1, 0, 3, 0}));
  EXPECT_TRUE(Refuses("Select", {Bools({true, false}), Iota({2}), Int(0)}, "one shape"));
}

TEST(DynamicPartition, KeepsTheOrderWithinEachPart) {
  const AttrList two = {{"num_partitions", 2}};
  EXPECT_EQ(Must(TryOp("DynamicPartition", {Texts({"a", "b", "c"}), Ints({1, 0, 1})}, two)),
            (TensorList{Texts({"b"}), Texts({"a", "c"})}));
  EXPECT_TRUE(Refuses("DynamicPartition", {Iota({1}), Ints({2})}, "not in [0, 2)", two));
}

TEST(ArrayOps, BatchedFormsAgree) {
  const Tensor x = Iota({2, 1, 4}, DT_STRING);
  const Tensor text = Tensor::String("-");
  for (const char* op : {"Shape", "ShapeN", "Size", "Rank", "Squeeze", "ZerosLike", "Pack"}) {
    EXPECT_TRUE(BatchesAgree(op, {x}, {0}));
  }
  EXPECT_TRUE(BatchesAgree("Reshape", {x, Ints({-1, 2})}, {0}));
  EXPECT_TRUE(BatchesAgree("ExpandDims", {x, Int(0)}, {0}));
  EXPECT_TRUE(BatchesAgree("EnsureShape", {x}, {0}, {{"shape", PartialShape{2, -1, 4}}}));
  EXPECT_TRUE(BatchesAgree("Bitcast", {Iota({3})}, {0}, {{"type", DT_UINT8}}));
  EXPECT_TRUE(BatchesAgree("Slice", {Iota({5, 5, 3}), Ints({0, 2, 1}), Ints({3, 2, 1})}, {0, 1}));
  EXPECT_TRUE(BatchesAgree("Unpack", {x}, {0}, {{"num", 4}, {"axis", -1}}));
  EXPECT_TRUE(BatchesAgree("Split", {Int(0), x}, {1}, {{"num_split", 2}}));
  EXPECT_TRUE(BatchesAgree("SplitV", {x, Ints({1, -1}), Int(2)}, {0}, {{"num_split", 2}}));
  EXPECT_TRUE(BatchesAgree("Reverse", {x, Bools({true, false, true})}, {0}));
  EXPECT_TRUE(BatchesAgree("BroadcastTo", {x, Ints({2, 2, 3, 4})}, {0}));
  EXPECT_TRUE(BatchesAgree("Fill", {Ints({2, 3}), text}, {}));
  EXPECT_TRUE(BatchesAgree("Pad", {x, Iota({3, 2})}, {0}));
  EXPECT_TRUE(BatchesAgree("PadV2", {x, Iota({3, 2}), text}, {0}));
  EXPECT_TRUE(BatchesAgree("Pack", {x, x}, {0}, {{"axis", -1}}));
  EXPECT_TRUE(BatchesAgree("Concat", {Int(1), x, x}, {2}));
  EXPECT_TRUE(BatchesAgree("Gather", {x, Ints({1, 0, 0})}, {0, 1}));
  EXPECT_TRUE(BatchesAgree("GatherV2", {x, Ints({3, 1}), Int(2)}, {0, 1}, {{"batch_dims", 1}}));
  EXPECT_TRUE(
      BatchesAgree("OneHot", {Ints({0, 2, 5}), Int(3), Int(1), Int(-1)}, {0}, {{"axis", 0}}));
  EXPECT_TRUE(BatchesAgree("Select", {Bools({true, false}), x, x}, {0, 1}));
  EXPECT_TRUE(BatchesAgree("SelectV2", {Bools({true, false, false, true}), x, text}, {0, 1}));
}

}  // namespace
}  // namespace feedline
