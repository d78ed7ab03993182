#include "feedline/ops/builder/ops.h"
#include "feedline/ops/standard_ops.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using Names = std::vector<std::string>;

const NodeDef& DefOf(const Scope& scope, std::string_view name) {
  return scope.graph()->node(Must(scope.graph()->GetNode(name)));
}

template <typename T>
T AttrOf(const Scope& scope, std::string_view node, std::string_view attr) {
  return Must(Node::Resolve(DefOf(scope, node), scope.graph()->ops())).attr<T>(attr);
}

TEST(LiteralTest, TakesItsShapeAndTypeFromTheText) {
  EXPECT_EQ(Must(Literal(3).tensor()), Tensor::Scalar(3));
  EXPECT_EQ(Must(Literal(3LL).tensor()), Tensor::Scalar<int64_t>(3));
  EXPECT_EQ(Must(Literal({{1}, {2}}).tensor()), Tensor::Of({2, 1}, {1, 2}));
  EXPECT_EQ(Must(Literal({1, 2.5F}).tensor()), Tensor::Vector({1.0F, 2.5F}));
  EXPECT_EQ(Must(Literal({"a", "b"}).tensor()), Tensor::Vector<std::string_view>({"a", "b"}));
  EXPECT_TRUE(Fails(Literal({{1, 2}, {3}}).tensor(), StatusCode::kInvalidArgument));
  EXPECT_TRUE(Fails(Literal({1, "a"}).tensor(), StatusCode::kInvalidArgument));
}

TEST(LiteralTest, ChangesTypeOnlyIfItFits) {
  EXPECT_EQ(Must(Literal(0.1).As(DT_FLOAT)), Tensor::Scalar(0.1F));
  EXPECT_EQ(Must(Literal(255).As(DT_UINT8)), Tensor::Scalar<uint8_t>(255));
  EXPECT_EQ(Must(Literal(INT64_MAX).As(DT_UINT64)), Tensor::Scalar<uint64_t>(INT64_MAX));
  for (const StatusOr<Tensor>& refused :
       {Literal(256).As(DT_UINT8), Literal(-1).As(DT_UINT32), Literal(0.5).As(DT_INT32),
        Literal(1e99).As(DT_FLOAT), Literal(1).As(DT_STRING), Literal(true).As(DT_INT32),
        Literal(Tensor::Scalar(1)).As(DT_INT64)}) {
    EXPECT_TRUE(Fails(refused, StatusCode::kInvalidArgument, {"expected", "found"}));
  }
}

// NOLINTBEGIN(bugprone-unused-raii): constructing an op adds its node, which is all these need.

TEST(ScopeTest, NamesAreUnique) {
  const Scope root = Scope::NewRootScope();
  const Scope sub = root.NewSubScope("a");
  Names names;
  for (const Scope& scope : {root, root.WithOpName("NoOp_1"), root, sub, sub.WithOpName("x"),
                             root.NewSubScope("a"), root.WithOpName("a")}) {
    names.push_back(ops::NoOp(scope).operation.name());
  }
  EXPECT_EQ(names, (Names{"NoOp", "NoOp_1", "NoOp_2", "a/NoOp", "a/x", "a_1/NoOp", "a_2"}));
  ops::NoOp(root.WithOpName("x:1"));
  EXPECT_TRUE(Fails(root.status(), StatusCode::kInvalidArgument, {"'x:1'"}));
}

TEST(ScopeTest, ControlDependenciesAddUp) {
  const Scope root = Scope::NewRootScope();
  const Scope after =
      root.WithControlDependencies({ops::NoOp(root)}).WithControlDependencies(ops::Const(root, 1));
  ops::Identity(after, 2);
  ops::NoOp(after.WithNoControlDependencies());
  EXPECT_EQ(DefOf(root, "Identity").inputs, (Names{"Identity/input", "^NoOp", "^Const"}));
  EXPECT_EQ(DefOf(root, "NoOp_1").inputs, Names());
}

TEST(ScopeTest, KeepsTheFirstErrorAndCarriesOn) {
  const Scope root = Scope::NewRootScope();
  const auto queue = ops::FIFOQueue(root.NewSubScope("in"), {});
  ops::Identity(root, ops::QueueDequeue(root, queue, {DT_INT32})[0]);
  EXPECT_TRUE(
      Fails(root.status(), StatusCode::kInvalidArgument, {"'in/FIFOQueue'", "component_types"}));
  EXPECT_EQ(root.graph()->num_nodes(), 0);
}

TEST(BuilderTest, AttrsAreFluent) {
  const Scope scope = Scope::NewRootScope();
  // clang-format off
  ops::FixedLengthRecordReader(scope, 3073, ops::FixedLengthRecordReader::HeaderBytes(8).HopBytes(0).Encoding("GZIP").Container("c").SharedName("r"));
  // clang-format on
  ASSERT_OK(scope.status());
  const NodeDef& node = DefOf(scope, "FixedLengthRecordReader");
  EXPECT_EQ(node.op, "FixedLengthRecordReaderV2");
  std::string attrs;
  for (const auto& [name, value] : node.attrs) attrs += Cat(name, '=', AttrToString(value), ' ');
  EXPECT_EQ(attrs,
            "container='c' encoding='GZIP' header_bytes=8 hop_bytes=0 record_bytes=3073 "
            "shared_name='r' ");
}

TEST(BuilderTest, InfersAttrsAndNamesOutputs) {
  const Scope scope = Scope::NewRootScope();
  const auto value = ops::Placeholder(scope, DT_FLOAT);
  const auto merge = ops::Merge(scope, {1, value, ops::Switch(scope, value, true).output_true});
  ASSERT_OK(scope.status());
  EXPECT_EQ(merge.value_index.name(), "Merge:1");
  EXPECT_EQ(merge.output.type(), DT_FLOAT);
  EXPECT_EQ(AttrOf<int64_t>(scope, "Merge", "N"), 3);
  EXPECT_EQ(DefOf(scope, "Merge").inputs, (Names{"Merge/inputs", "Placeholder", "Switch:1"}));
  EXPECT_EQ(AttrOf<Tensor>(scope, "Merge/inputs", "value"), Tensor::Scalar(1.0F));
}

TEST(BuilderTest, AnOldReaderGetsTheOldOpAndAFakeQueue) {
  const Scope scope = Scope::NewRootScope();
  const auto queue = ops::FIFOQueue(scope, {DT_STRING});
  ops::ReaderReadUpTo(scope, ops::LMDBReader(scope), queue, 8);
  ASSERT_OK(scope.status());
  EXPECT_EQ(DefOf(scope, "ReaderReadUpTo").op, "ReaderReadUpTo");
  EXPECT_EQ(DefOf(scope, "ReaderReadUpTo").inputs,
            (Names{"LMDBReader", "FakeQueue", "ReaderReadUpTo/num_records"}));
}

TEST(BuilderTest, SaysWhatIsWrongWithANode) {
  using Build = void (*)(const Scope&);
  const std::pair<Build, std::string_view> cases[] = {
      {[](const Scope& s) { ops::QueueSize(s, ops::Const(s, 1)); }, "handle: expected resource"},
      {[](const Scope& s) { ops::Switch(s, 1, 2); }, "pred: expected bool"},
      {[](const Scope& s) { ops::CountUpTo(s, ops::Const(s, 1), 2); }, "a reference to int32"},
      {[](const Scope& s) { ops::Identity(s, Output()); }, "unset"},
      {[](const Scope& s) { ops::Identity(s, ops::Const(Scope::NewRootScope(), 1)); },
       "another graph"},
      {[](const Scope& s) { NodeBuilder(s, "Identity").Build(); }, "expected 1 inputs, found 0"},
      {[](const Scope& s) {
         NodeBuilder(s, "Identity").Inputs({1, 2}).Build();
       },
       "found 2"},
      {[](const Scope& s) { NodeBuilder(s, "NoOp").Attr("x", 1).Build(); }, "no attr 'x'"},
  };
  for (const auto& [build, words] : cases) {
    const Scope scope = Scope::NewRootScope();
    build(scope);
    EXPECT_TRUE(Fails(scope.status(), StatusCode::kInvalidArgument, {"node '", words}));
  }
}

// NOLINTEND(bugprone-unused-raii)

TEST(BuilderTest, AddsAnOpOfAnotherRegistry) {
  OpRegistry registry = ops::StandardOps();
  registry.Add("Deal", "")
      .Input("x: T")
      .Output("hands: n * T")
      .Output("rest: T")
      .Attr("T: type")
      .Attr("n: int");
  const auto deal = [](const Scope& scope) {
    return NodeBuilder(scope, "Deal").Input("cards").Attr("n", 3).Build();
  };
  const Operation dealt = deal(Scope::NewRootScope(registry));
  EXPECT_EQ(dealt.outputs("hands").size(), 3);
  EXPECT_EQ(dealt.output("rest").name(), "Deal:3");

  const Scope standard = Scope::NewRootScope();
  EXPECT_FALSE(deal(standard).valid());
  EXPECT_TRUE(Fails(standard.status(), StatusCode::kNotFound, {"'Deal'"}));
}

}  // namespace
}  // namespace feedline
