#include <random>

#include "feedline/kernels/families.h"
#include "feedline/tests/support/op_tester.h"

namespace feedline {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

const KernelRegistry& Kernels() {
  static const KernelRegistry kernels = [] {
    KernelRegistry registry;
    RegisterSparseKernels(registry);
    return registry;
  }();
  return kernels;
}

StatusOr<TensorList> Call(const std::string& op, const TensorList& inputs,
                          const AttrList& attrs = {}) {
  return OpTester(Kernels(), op, attrs).Run(inputs);
}

Tensor Int64s(const std::vector<int64_t>& values) { return Tensor::Vector<int64_t>(values); }

TensorList Sparse(const std::vector<int64_t>& indices, const std::vector<std::string>& values,
                  const std::vector<int64_t>& shape) {
  return {Int64s(indices).Reshaped({std::ssize(values), std::ssize(shape)}),
          Tensor::Strings(values), Int64s(shape)};
}

TensorList RandomSparse(std::mt19937& random) {
  const auto rows = static_cast<int64_t>(1 + random() % 5);
  std::vector<int64_t> indices;
  std::vector<std::string> values;
  for (int64_t i = 0; i < rows * 6; ++i) {
    if (random() % 4 != 0) continue;
    indices.insert(indices.end(), {i / 6, i % 6 / 3, i % 3});
    values.push_back(Cat("value ", random()));
  }
  return Sparse(indices, values, {rows, 2, 3});
}

TEST(Serialize, ManyRoundTrips) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const TensorList input = RandomSparse(random);
    const DataType packed = round % 2 == 0 ? DT_STRING : DT_VARIANT;
    const TensorList rows = Must(Call("SerializeManySparse", input, {{"out_type", packed}}));
    EXPECT_EQ(Must(Call("DeserializeSparse", rows, {{"dtype", DT_STRING}})), input);
  }
}

TEST(Serialize, StacksUnderAnyOuterShape) {
  for (const DataType packed : {DT_STRING, DT_VARIANT}) {
    const auto pack = [&](const TensorList& input) {
      return Must(Call("SerializeSparse", input, {{"out_type", packed}}))[0];
    };
    const auto unpack = [](const Tensor& rows) {
      return Call("DeserializeSparse", {rows}, {{"dtype", DT_STRING}});
    };
    const Tensor a = pack(Sparse({1}, {"a"}, {2}));
    const Tensor b = pack(Sparse({0, 4}, {"b", "c"}, {5}));
    const Tensor none = pack(Sparse({}, {}, {1}));
    const Tensor scalar = pack(Sparse({}, {"s"}, {}));
    EXPECT_EQ(Must(unpack(a)), Sparse({1}, {"a"}, {2}));
    EXPECT_EQ(Must(unpack(Must(Stack(TensorList{none, a, b, none})).Reshaped({2, 2, 3}))),
              Sparse({0, 1, 1, 1, 0, 0, 1, 0, 4}, {"a", "b", "c"}, {2, 2, 5}));
    EXPECT_EQ(Must(unpack(Must(Repeat(scalar, 2)))), Sparse({0, 1}, {"s", "s"}, {2}));
    EXPECT_TRUE(Fails(unpack(Must(Stack(TensorList{a, scalar}))), kInvalid, {"rank 0"}));
    EXPECT_TRUE(Fails(unpack(Must(Repeat(a, 0))), kInvalid, {"[0,3]"}));
    EXPECT_TRUE(Fails(unpack(Tensor(packed, {3})), kInvalid, {"sparse tensor 0"}));
    EXPECT_TRUE(Fails(Call("DeserializeSparse", {a}, {{"dtype", DT_FLOAT}}), kInvalid,
                      {"float", "string"}));
    EXPECT_TRUE(Fails(unpack(pack({Tensor::Of<int64_t>({2, 1}, {0, 1}), Int64s({1}), Int64s({2})})),
                      kInvalid, {"[2,1]"}));
  }
}

TEST(Serialize, ManyChecksItsInput) {
  const auto refused = [](const TensorList& input, std::string_view words) {
    return Fails(Call("SerializeManySparse", input), kInvalid, {words});
  };
  EXPECT_TRUE(refused(Sparse({1, 0, 0, 0}, {"a", "b"}, {2, 2}), "out of order"));
  EXPECT_TRUE(refused(Sparse({1, 0, 1, 0}, {"a", "b"}, {2, 2}), "repeated"));
  EXPECT_TRUE(refused(Sparse({0, 2}, {"a"}, {2, 2}), "out of bounds"));
  EXPECT_TRUE(refused(Sparse({0}, {"a"}, {2}), "rank 1"));
  EXPECT_TRUE(refused(Sparse({}, {}, {-1, 2}), "-1"));
  EXPECT_TRUE(Fails(Call("SerializeManySparse", Sparse({}, {}, {int64_t{1} << 60, 1})),
                    StatusCode::kResourceExhausted));
}

TEST(SparseToDense, Scatters) {
  const TensorList input = Sparse({0, 1, 1, 0}, {"a", "b"}, {2, 2});
  EXPECT_EQ(Must(Call("SparseToDense", {input[0], input[2], input[1], Tensor::String("-")}))[0],
            Tensor::Of<std::string_view>({2, 2}, {"-", "a", "b", "-"}));
  TensorList unordered = {Tensor::Vector({2, 0}), Tensor::Vector({3}), Tensor::Scalar(1.5F),
                          Tensor::Scalar(9.0F)};
  EXPECT_TRUE(Fails(Call("SparseToDense", unordered), kInvalid, {"out of order"}));
  const AttrList lenient = {{"validate_indices", false}};
  EXPECT_EQ(Must(Call("SparseToDense", unordered, lenient))[0], Tensor::Vector({1.5F, 9.0F, 1.5F}));
  unordered[1] = Tensor::Vector({2});
  EXPECT_TRUE(Fails(Call("SparseToDense", unordered, lenient), kInvalid, {"out of bounds"}));
}

// Nodes that share resources, as those of one session do. OpTester names every node "tested".
class MapTest : public testing::Test {
 protected:
  StatusOr<TensorList> Share(const std::string& op, const TensorList& inputs,
                             const AttrList& attrs = {}) {
    OpTester tester(Kernels(), op, attrs);
    tester.environment().resources = &resources_;
    return tester.Run(inputs);
  }
  StatusOr<TensorList> Take(const Tensor& handles, DataType dtype = DT_STRING,
                            const std::string& name = "tested") {
    return Share("TakeManySparseFromTensorsMap", {handles},
                 {{"dtype", dtype}, {"shared_name", name}});
  }
  Resource& Map() { return *resources_.entries().at(0).resource; }

  ResourceManager resources_;
};

TEST_F(MapTest, RowsComeBackOnce) {
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    const TensorList input = RandomSparse(random);
    const Tensor handles = Must(Share("AddManySparseToTensorsMap", input))[0];
    EXPECT_EQ(Must(Take(handles)), input);
    EXPECT_TRUE(Fails(Take(handles), kInvalid, {"'tested'", "handle"}));
  }
}

TEST_F(MapTest, AFailedTakeLosesNothing) {
  ASSERT_OK(Share("AddSparseToTensorsMap", Sparse({1}, {"a"}, {2})));
  ASSERT_OK(Share("AddSparseToTensorsMap", Sparse({2}, {"b"}, {3})));
  ASSERT_OK(Share("AddSparseToTensorsMap", Sparse({0, 0}, {"c"}, {1, 1})));
  EXPECT_TRUE(Fails(Take(Int64s({0, 7})), kInvalid, {"handle 7"}));
  EXPECT_TRUE(Fails(Take(Int64s({0, 0})), kInvalid, {"twice"}));
  EXPECT_TRUE(Fails(Take(Int64s({0, 2})), kInvalid, {"rank 2"}));
  EXPECT_TRUE(Fails(Take(Int64s({0}), DT_FLOAT), kInvalid, {"float"}));
  EXPECT_TRUE(Fails(Take(Int64s({0}), DT_STRING, ""), kInvalid));
  EXPECT_TRUE(Fails(Take(Int64s({})), kInvalid));
  EXPECT_EQ(Must(Take(Int64s({1, 0}))), Sparse({0, 2, 1, 1}, {"b", "a"}, {2, 3}));
}

TEST_F(MapTest, ResumesFromSavedState) {
  const TensorList input = Sparse({1, 0, 2, 1}, {"a", "b"}, {3, 2});
  const Tensor handles = Must(Share("AddManySparseToTensorsMap", input))[0];
  EXPECT_EQ(handles, Int64s({2, 0, 1}));
  State state = Must(Map().Save());
  const auto restore = [&] {
    resources_.ResetAll();
    EXPECT_FALSE(Take(handles).ok());  // Makes a new map.
    return Map().Restore(state);
  };
  ASSERT_OK(restore());
  EXPECT_EQ(Must(Take(handles)), input);
  EXPECT_EQ(Must(Share("AddSparseToTensorsMap", input))[0], Tensor::Scalar<int64_t>(3));
  state.fields().back().tensors[0] = Tensor::Scalar(1);
  EXPECT_TRUE(Fails(restore(), StatusCode::kDataLoss, {"indices"}));
  state.fields().back().tensors.pop_back();
  EXPECT_TRUE(Fails(restore(), StatusCode::kDataLoss, {"8 parts"}));
}

}  // namespace
}  // namespace feedline
