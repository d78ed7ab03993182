// The expected numbers are what TensorFlow 2.19 gives for the same seeds.
#include <array>
#include <cstdint>

#include "feedline/tests/support/tensor_ops.h"

namespace feedline {
namespace {

constexpr int64_t kSeed2 = (int64_t{1} << 40) + 5;

AttrList Seeded(int64_t seed, DataType dtype = DT_FLOAT) {
  return {{"seed", seed}, {"seed2", kSeed2}, {"dtype", dtype}};
}

TEST(RandomFloats, FollowTensorFlowsStreams) {
  struct Series {
    const char* op;
    DataType dtype;
    int64_t seed;
    std::array<double, 4> values;  // The first and last of seven, from two calls.
  };
  // clang-format off
  const Series all[] = {
      {"RandomUniform", DT_HALF, 2, {0.61328125, 0.25878906, 0.62207031, 0.20605469}},
      {"RandomUniform", DT_FLOAT, 5, {0.11531925, 0.51558495, 0.34376800, 0.65519202}},
      {"RandomUniform", DT_DOUBLE, 8, {0.37058732, 0.81859119, 0.58254525, 0.12125926}},
      {"RandomStandardNormal", DT_HALF, 11, {-0.61669922, 0.15454102, 0.30004883, -0.73291016}},
      {"RandomStandardNormal", DT_FLOAT, 14, {0.19292063, -0.93316001, 0.28567579, 0.42575145}},
      {"RandomStandardNormal", DT_DOUBLE, 17, {0.23590603, -1.12254603, -0.35247114, 0.29525732}},
      {"TruncatedNormal", DT_HALF, 20, {-0.63574219, 0.15258789, 0.85498047, -0.19079590}},
      {"TruncatedNormal", DT_FLOAT, 23, {-0.82826537, -0.18364482, -0.90577388, -1.34050739}},
      {"TruncatedNormal", DT_DOUBLE, 26, {-0.83720755, -0.94444775, 0.27489996, 0.88697047}},
  };
  // clang-format on
  for (const auto& [op, dtype, seed, values] : all) {
    OpTester tester(TensorKernels(), op, Seeded(seed, dtype));
    for (size_t call = 0; call < 2; ++call) {
      const Tensor drawn = CastTo(DT_DOUBLE, Must(tester.Run({Ints({7})}))[0]);
      EXPECT_NEAR(drawn.flat<double>()[0], values[2 * call], 2e-7) << op << seed;
      EXPECT_NEAR(drawn.flat<double>()[6], values[2 * call + 1], 2e-7) << op << seed;
    }
    EXPECT_TRUE(BatchesAgree(op, {Ints({7})}, {}, Seeded(seed, dtype)));
  }
}

TEST(RandomUniformInt, FollowsTensorFlowsStreams) {
  OpTester narrow(TensorKernels(), "RandomUniformInt", {{"seed", 34}});
  for (const int32_t last : {172223231, 782637676}) {
    EXPECT_EQ(Must(narrow.Run({Ints({7}), Int(3), Int(INT32_MAX - 1)}))[0].flat<int32_t>()[6],
              last);
  }
  // A range that is wider than the type.
  OpTester wide(TensorKernels(), "RandomUniformInt", {{"seed", 45}});
  const TensorList inputs = {Ints({7}), Tensor::Scalar(INT64_MIN), Tensor::Scalar<int64_t>(4)};
  for (const int64_t last : {-2622366275388309009, -3797719743272473006}) {
    EXPECT_EQ(Must(wide.Run(inputs))[0].flat<int64_t>()[6], last);
  }
  EXPECT_TRUE(BatchesAgree("RandomUniformInt", inputs, {}, Seeded(1)));
}

TEST(RandomUniformInt, DrawsNothingInACallThatFails) {
  OpTester tester(TensorKernels(), "RandomUniformInt", Seeded(1));
  EXPECT_TRUE(Fails(tester.Run({Ints({3}), Int(4), Int(4)}), StatusCode::kInvalidArgument));
  EXPECT_TRUE(Fails(tester.Run({Ints({-1}), Int(0), Int(4)}), StatusCode::kInvalidArgument));
  const TensorList good = {Ints({3}), Int(0), Int(1000)};
  EXPECT_EQ(Must(tester.Run(good))[0], Eval("RandomUniformInt", good, Seeded(1)));
}

TEST(RandomShuffle, FollowsTensorFlowsStream) {
  OpTester tester(TensorKernels(), "RandomShuffle", Seeded(3));
  EXPECT_EQ(Must(tester.Run({Iota({6})}))[0], Ints({6, 2, 1, 4, 3, 5}));
  // A single row draws nothing.
  EXPECT_EQ(Must(tester.Run({Iota({1, 2})}))[0], Iota({1, 2}));
  EXPECT_EQ(Must(tester.Run({Iota({4, 2})}))[0], Ints({4, 2}, {5, 6, 1, 2, 3, 4, 7, 8}));
  for (int64_t count = 0; count < 11; ++count) {
    EXPECT_TRUE(BatchesAgree("RandomShuffle", {Iota({count, 2}, DT_STRING)}, {0}, Seeded(3)));
  }
}

TEST(RandomOps, DifferFromRunToRunWithoutSeeds) {
  EXPECT_NE(Eval("RandomShuffle", {Iota({50})}), Eval("RandomShuffle", {Iota({50})}));
}

TEST(RandomOps, GoOnFromASavedStream) {
  const TensorList inputs = {Ints({5})};
  OpTester first(TensorKernels(), "RandomUniform", {{"dtype", DT_FLOAT}});
  OpTester second(TensorKernels(), "RandomUniform", {{"dtype", DT_FLOAT}});
  const auto stream = [](OpTester& tester) {
    return tester.environment().resources->entries().at(0).resource;
  };
  ASSERT_NE(Must(first.Run(inputs)), Must(second.Run(inputs)));
  ASSERT_OK(stream(second)->Restore(Must(stream(first)->Save())));
  EXPECT_EQ(Must(first.Run(inputs)), Must(second.Run(inputs)));
}

}  // namespace
}  // namespace feedline
