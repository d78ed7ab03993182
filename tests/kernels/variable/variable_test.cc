#include <cstdint>

#include "feedline/tests/support/tensor_ops.h"

namespace feedline {
namespace {

// One int32 variable, made by `op`, and calls of other ops on it.
class VariableTester {
 public:
  explicit VariableTester(const std::string& op, const PartialShape& shape = PartialShape())
      : owner_(TensorKernels(), op, {{"dtype", DT_INT32}, {"shape", shape}}),
        handle_(Must(owner_.Run({}))[0]) {}

  const Tensor& handle() const { return handle_; }
  ResourceManager& resources() { return *owner_.environment().resources; }

  StatusOr<TensorList> Call(const std::string& op, TensorList inputs = {},
                            const AttrList& attrs = {}) {
    AttrList all = {{"T", DT_INT32}, {"dtype", DT_INT32}};
    all.insert(all.end(), attrs.begin(), attrs.end());
    OpTester tester(TensorKernels(), op, all);
    tester.environment().resources = &resources();
    inputs.insert(inputs.begin(), handle_);
    return tester.Run(inputs);
  }
  Tensor Read() { return Must(Call("ReadVariableOp"))[0]; }

 private:
  OpTester owner_;
  Tensor handle_;
};

TEST(Variable, IsUnusableUntilAssigned) {
  VariableTester variable("VarHandleOp");
  EXPECT_EQ(Must(variable.Call("VarIsInitializedOp"))[0], Tensor::Scalar(false));
  EXPECT_TRUE(
      Fails(variable.Call("ReadVariableOp"), StatusCode::kFailedPrecondition, {"'tested'"}));
  EXPECT_TRUE(Fails(variable.Call("AssignAdd", {Int(1)}), StatusCode::kFailedPrecondition));
  EXPECT_TRUE(
      Fails(variable.Call("CountUpTo", {}, {{"limit", 1}}), StatusCode::kFailedPrecondition));
  EXPECT_TRUE(Fails(variable.Call("AssignAddVariableOp", {Int(1)}), StatusCode::kNotFound));
  ASSERT_OK(variable.Call("AssignVariableOp", {Ints({1, 2})}));
  EXPECT_EQ(Must(variable.Call("IsVariableInitialized"))[0], Tensor::Scalar(true));
  EXPECT_EQ(variable.Read(), Ints({1, 2}));

  variable.resources().Reset("");
  EXPECT_EQ(Must(variable.Call("VarIsInitializedOp"))[0], Tensor::Scalar(false));
}

TEST(Variable, AssignChecksTheShapeAndPassesTheHandleOn) {
  VariableTester variable("Variable", {2});
  EXPECT_TRUE(
      Fails(variable.Call("Assign", {Iota({3})}), StatusCode::kInvalidArgument, {"[2]", "[3]"}));
  EXPECT_EQ(Must(variable.Call("Assign", {Iota({3})}, {{"validate_shape", false}}))[0],
            variable.handle());
  EXPECT_TRUE(Fails(variable.Call("Assign", {Iota({2})}), StatusCode::kInvalidArgument));
  EXPECT_EQ(variable.Read(), Iota({3}));
}

TEST(Variable, KeepsItsType) {
  VariableTester variable("VarHandleOp");
  const AttrList floats = {{"dtype", DT_FLOAT}};
  ASSERT_OK(variable.Call("AssignVariableOp", {Int(1)}));
  EXPECT_TRUE(Fails(variable.Call("AssignVariableOp", {Floats({1})}, floats),
                    StatusCode::kInvalidArgument, {"int32", "float"}));
  EXPECT_TRUE(Fails(variable.Call("ReadVariableOp", {}, floats), StatusCode::kInvalidArgument));
}

TEST(Variable, UpdatesLeaveEarlierReadsAlone) {
  VariableTester variable("VariableV2");
  ASSERT_OK(variable.Call("Assign", {Ints({1, 2})}));
  const Tensor before = variable.Read();
  ASSERT_OK(variable.Call("AssignAdd", {Ints({10, 20})}));
  ASSERT_OK(variable.Call("AssignSubVariableOp", {Ints({1, 1})}));
  EXPECT_TRUE(Fails(variable.Call("AssignAdd", {Int(1)}), StatusCode::kInvalidArgument));
  EXPECT_EQ(variable.Read(), Ints({10, 21}));
  EXPECT_EQ(before, Ints({1, 2}));
}

TEST(CountUpTo, GivesTheValueBeforeEachIncrement) {
  for (const char* op : {"CountUpTo", "ResourceCountUpTo"}) {
    VariableTester variable("VarHandleOp");
    const AttrList two = {{"limit", 2}};
    ASSERT_OK(variable.Call("Assign", {Int(0)}));
    EXPECT_EQ(Must(variable.Call(op, {}, two))[0], Int(0));
    EXPECT_EQ(Must(variable.Call(op, {}, two))[0], Int(1));
    EXPECT_TRUE(Fails(variable.Call(op, {}, two), StatusCode::kOutOfRange, {"2"}));
    EXPECT_EQ(variable.Read(), Int(2));

    ASSERT_OK(variable.Call("Assign", {Int(INT32_MAX)}));
    EXPECT_TRUE(Fails(variable.Call(op, {}, {{"limit", INT64_MAX}}), StatusCode::kOutOfRange));
    ASSERT_OK(variable.Call("AssignVariableOp", {Ints({0, 0})}));
    EXPECT_TRUE(Fails(variable.Call(op, {}, two), StatusCode::kInvalidArgument, {"rank 0"}));
  }
}

}  // namespace
}  // namespace feedline
