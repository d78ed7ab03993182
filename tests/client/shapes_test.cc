// Shape inference, against the shapes that the kernels give.
#include <random>

#include "feedline/client/client_session.h"
#include "feedline/ops/builder/ops.h"
#include "feedline/ops/shapes/shape_inference.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

PartialShape Inferred(const Scope& scope, const Output& output) {
  EXPECT_OK(scope.status());
  return ShapeInference(*scope.graph()).ShapeOf(output.name());
}

TEST(ShapesTest, AgreeWithTheKernels) {
  const Scope s = Scope::NewRootScope();
  const Output x = ops::Fill(s, {2, 3, 4}, 1.0F);
  const Output crop = ops::Sub(s, ops::Shape(s, x), {0, 1, 2});
  const OutputList outputs = {
      ops::Reshape(s, x, {4, -1}),
      ops::ExpandDims(s, x, -1),
      ops::Squeeze(s, ops::ExpandDims(s, x, 1)),
      ops::Stack(s, {x, x}, ops::Stack::Axis(2)),
      ops::Unstack(s, x, 3, ops::Unstack::Axis(1))[2],
      ops::Concat(s, {x, x}, -2),
      ops::Split(s, 2, x, 2)[1],
      ops::Slice(s, x, {0, 1, 1}, {1, -1, 2}),
      ops::Slice(s, x, {0, 0, 0}, crop),
      ops::Transpose(s, x, {2, 0, 1}),
      ops::Tile(s, x, {1, 2, 3}),
      ops::Pad(s, x, {{0, 1}, {2, 2}, {0, 0}}),
      ops::OneHot(s, {1, 2}, 5, 1, 0),
      ops::GatherV2(s, x, {{0, 1}}, 1),
      ops::Mul(s, ops::Fill(s, {5, 1, 1, 1}, 2.0F), x),
      ops::EnsureShape(s, x, {2, -1, 4}),
      ops::BroadcastTo(s, x, {5, 2, 3, 4}),
      ops::ClipByValue(s, ops::Tanh(s, x), 0.0F, 1.0F),
      ops::IsNan(s, ops::AddN(s, {x, x})),
      ops::Mean(s, x, {0, -1}),
      ops::Sum(s, x, 1, ops::Sum::KeepDims(true)),
      ops::Range(s, 7, 0, -2),
      ops::RandomUniform(s, ops::Stack(s, {ops::Size(s, x), ops::Rank(s, x)}), DT_FLOAT),
      ops::Fill(s, ops::Cast(s, ops::StridedSlice(s, crop, {-1}, {0}, {-1}), DT_INT64), 0),
  };
  const TensorList values = Must(ClientSession(s).Run(outputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_EQ(ToString(Inferred(s, outputs[i])), ToString(values[i].shape())) << outputs[i].name();
  }
}

TEST(ShapesTest, RandomStridedSlicesAgreeWithTheKernel) {
  std::mt19937 random(7);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  int accepted = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<int> begin, end, strides;
    for (int count = 1 + below(3); count > 0; --count) {
      begin.push_back(below(9) - 4);
      end.push_back(below(13) - 6);
      strides.push_back(below(2) == 0 ? 1 + below(2) : -1 - below(2));
    }
    const Scope s = Scope::NewRootScope();
    const Output slice = ops::StridedSlice(s, ops::Fill(s, {3, 4, 5}, 0), begin, end, strides,
                                           ops::StridedSlice::BeginMask(below(8))
                                               .EndMask(below(8))
                                               .EllipsisMask((1 << below(6)) & 7)
                                               .NewAxisMask(below(2) * below(8))
                                               .ShrinkAxisMask(below(2) * below(8)));
    const PartialShape inferred = Inferred(s, slice);
    const StatusOr<TensorList> values = ClientSession(s, {.threads = 1}).Run({slice});
    if (!values.ok()) continue;
    ++accepted;
    EXPECT_EQ(ToString(inferred), ToString(values->front().shape())) << "round " << round;
  }
  EXPECT_GT(accepted, 150);
}

TEST(ShapesTest, FollowQueuesAndLeaveTheUnknownUnknown) {
  const Scope s = Scope::NewRootScope();
  const auto queue = ops::PaddingFIFOQueue(s, {DT_INT32}, ops::PaddingFIFOQueue::Shapes({{-1, 2}}));
  EXPECT_EQ(Inferred(s, ops::QueueDequeueMany(s, queue, 8, {DT_INT32})[0]),
            PartialShape({8, -1, 2}));
  EXPECT_EQ(Inferred(s, ops::QueueDequeueUpTo(s, queue, 8, {DT_INT32})[0]),
            PartialShape({-1, -1, 2}));
  const Output any = ops::Placeholder(s, DT_INT32);
  EXPECT_EQ(Inferred(s, ops::Add(s, any, 1)), PartialShape());
  EXPECT_EQ(Inferred(s, ops::Reshape(s, any, {-1, 3})), PartialShape({-1, 3}));
  EXPECT_EQ(Inferred(s, ops::ExpandDims(s, {1}, 9)), PartialShape());
  EXPECT_EQ(Inferred(s, ops::Tile(s, {1, 2}, {INT64_MAX})), PartialShape({-1}));
}

TEST(ShapesTest, UseRecordedShapesInDeepGraphsAndSurviveCycles) {
  const Scope s = Scope::NewRootScope();
  Graph& graph = *s.graph();
  NodeDef source{"n0", "Foreign", {"n20000"}};
  source.attrs.Set("_output_shapes", PartialShapeList{{5, -1}});
  Must(graph.AddNode(source));
  for (int i = 1; i <= 20000; ++i) {
    NodeDef node{Cat('n', i), "Identity", {Cat('n', i - 1)}};
    node.attrs.Set("T", DT_FLOAT);
    Must(graph.AddNode(node));
  }
  EXPECT_EQ(ShapeInference(graph).ShapeOf("n20000"), PartialShape({5, -1}));
  EXPECT_EQ(ShapeInference(graph).ShapeOf("absent"), PartialShape());
}

}  // namespace
}  // namespace feedline
