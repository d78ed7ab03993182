#include "feedline/ops/standard_ops.h"
#include "feedline/runtime/import/export_graph.h"
#include "feedline/runtime/import/load_graph.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

const OpRegistry& Ops() {
  static const OpRegistry* const registry = [] {
    auto* ops = new OpRegistry(ops::StandardOps());
    ops->Add("Parse", "").Input("key: string").Traits({Trait::kParses});
    return ops;
  }();
  return *registry;
}

// A constant "c" and then `others`.
StatusOr<std::shared_ptr<Graph>> LoadConstant(const Tensor& value, const LoadGraphOptions& options,
                                              const std::vector<NodeDef>& others = {}) {
  Graph graph(Ops());
  NodeDef constant{"c", "Const"};
  constant.attrs.Set("value", value);
  constant.attrs.Set("dtype", value.dtype());
  Must(graph.AddNode(constant));
  for (const NodeDef& node : others) Must(graph.AddNode(node));
  return LoadGraphFromBytes(Must(ExportGraph(graph)), Ops(), options);
}

StatusOr<Tensor> Rewritten(const Tensor& value, const LoadGraphOptions& options,
                           const std::vector<NodeDef>& others = {}) {
  FL_ASSIGN_OR_RETURN(const auto graph, LoadConstant(value, options, others));
  return Must(Node::Resolve(graph->node(0), Ops())).attr<Tensor>("value");
}

StatusOr<Tensor> Set(const Tensor& old, const ConstantOverride& value) {
  return Rewritten(old, {.overrides = {{"c", value}}});
}

class PathMapTest : public testing::Test {
 protected:
  PathMapTest() {
    warnings.clear();
    SetWarningHandler([](std::string_view message) { warnings += message; });
  }
  ~PathMapTest() override { SetWarningHandler(nullptr); }

  static inline std::string warnings;
};

TEST_F(PathMapTest, ReplacesWholeComponents) {
  const std::array<std::string, 4> cases[] = {
      // The path, the old prefix, the new prefix, the result.
      {"/old/a", "/old", "new", "new/a"}, {"/old/a", "/old/", "new/", "new/a"},
      {"/old", "/old/", "new", "new"},    {"/old/", "/old", "new", "new/"},
      {"/old//x/a", "/old/x", "/", "/a"}, {"/older/a", "/old", "new", "/older/a"},
      {"old/a", "/old", "new", "old/a"},  {"./data/*.tf", "data", "/d", "/d/*.tf"},
      {"data/a", "./data/", "", "./a"},   {"./a", ".", "/d", "/d/a"},
      {"label", ".", "/d", "label"},      {"/a", "/", "root", "root/a"},
      {"gs://b/a", "gs://b", "d", "d/a"},
  };
  for (const auto& [path, from, to, result] : cases) {
    warnings.clear();
    EXPECT_EQ(Must(Rewritten(Tensor::String(path), {.path_map = {{from, to}}})),
              Tensor::String(result));
    EXPECT_EQ(warnings.find(Quote(from)) != std::string::npos, path == result) << path;
  }
}

TEST_F(PathMapTest, TheLongestPrefixWinsAndTheFingerprintStays) {
  const Tensor paths = Tensor::Of<std::string_view>({1, 3}, {"/a/b/c", "/a/c", "other"});
  const LoadGraphOptions options = {.path_map = {{"/a", "1"}, {"/a/b", "2"}}};
  EXPECT_EQ(Must(Rewritten(paths, options)),
            Tensor::Of<std::string_view>({1, 3}, {"2/c", "1/c", "other"}));
  const GraphSource source = *Must(LoadConstant(paths, options))->source;
  EXPECT_EQ(source.fingerprint, Must(LoadConstant(paths, {}))->source->fingerprint);
  ASSERT_EQ(source.remapped_paths.size(), 2);
  EXPECT_EQ(source.remapped_paths[0].original, "/a/b/c");
  EXPECT_EQ(source.remapped_paths[0].current(), "2/c");
}

TEST_F(PathMapTest, LeavesFeatureKeysAlone) {
  const Tensor key = Tensor::String("image/label");
  const LoadGraphOptions options = {.path_map = {{"image", "d"}}};
  EXPECT_EQ(Must(Rewritten(key, options, {{"p", "Parse", {"c"}}})), key);
  EXPECT_EQ(Must(Rewritten(key, options, {{"i", "Identity", {"c"}}, {"p", "Parse", {"i"}}})), key);
  EXPECT_EQ(Must(Rewritten(key, options, {{"p", "Parse", {"c"}}, {"r", "Read", {"c"}}})),
            Tensor::String("d/label"));
}

TEST(OverrideTest, ReadsTextAsTheConstantsType) {
  const Tensor names = Tensor::Vector<std::string_view>({"x"});
  EXPECT_EQ(Must(Set(Tensor::Scalar(1), " 64")), Tensor::Scalar(64));
  EXPECT_EQ(Must(Set(Tensor::Scalar(1.0F), "2e3")), Tensor::Scalar(2000.0F));
  EXPECT_EQ(Must(Set(Tensor::Scalar(false), "True")), Tensor::Scalar(true));
  EXPECT_EQ(Must(Set(Tensor::Vector({1}), "3,-4")), Tensor::Vector({3, -4}));
  EXPECT_EQ(Must(Set(Tensor::Vector({1}), "[]")), Tensor(DT_INT32, {0}));
  EXPECT_EQ(Must(Set(Tensor::Of({1, 1}, {1}), "[[1, 2], [3, 4]]")),
            Tensor::Of({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(Must(Set(Tensor::String(""), "[a,b].csv")), Tensor::String("[a,b].csv"));
  EXPECT_EQ(Must(Set(names, "it's[0-9].csv")), Tensor::Vector<std::string_view>({"it's[0-9].csv"}));
  EXPECT_EQ(Must(Set(names, R"([a b, "c,]", ''])")),
            Tensor::Vector<std::string_view>({"a b", "c,]", ""}));
  EXPECT_EQ(Must(Set(Tensor::Scalar(1), Tensor::Vector({5, 6}))), Tensor::Vector({5, 6}));
}

TEST(OverrideTest, RefusesWhatDoesNotFit) {
  const std::pair<Tensor, ConstantOverride> cases[] = {
      {Tensor::Scalar(1), "1.5"},
      {Tensor::Scalar(1), ""},
      {Tensor::Scalar(1), "[1]"},
      {Tensor::Scalar<uint8_t>(1), "256"},
      {Tensor::Scalar(1.0F), "1e99"},
      {Tensor::Vector({1}), "[1, 2"},
      {Tensor::Vector({1}), "1,,2"},
      {Tensor::Of({1, 1}, {1}), "[[1], [2, 3]]"},
      {Tensor::Scalar(1), Tensor::Scalar(1.0F)},
  };
  for (const auto& [old, value] : cases) {
    EXPECT_TRUE(Fails(Set(old, value), StatusCode::kInvalidArgument, {"cannot set 'c'"}));
  }
  EXPECT_TRUE(
      Fails(LoadConstant(Tensor::Scalar(1), {.overrides = {{"d", "1"}}}), StatusCode::kNotFound));
  EXPECT_TRUE(Fails(LoadConstant(Tensor::Scalar(1), {.overrides = {{"n", "1"}}}, {{"n", "NoOp"}}),
                    StatusCode::kInvalidArgument, {"'NoOp'"}));
}

TEST(OverrideTest, ChangesTheFingerprintAndForgetsRecordedShapes) {
  NodeDef user{"user", "Unknown", {"c"}};
  user.attrs.Set("_output_shapes", PartialShapeList{{8}});
  const auto graph = Must(LoadConstant(Tensor::Scalar(8), {.overrides = {{"c:0", "2"}}}, {user}));
  EXPECT_EQ(std::get<PartialShapeList>(*graph->node(1).attrs.Find("_output_shapes")),
            PartialShapeList(1));
  EXPECT_NE(graph->source->fingerprint,
            Must(LoadConstant(Tensor::Scalar(8), {.overrides = {{"c", "3"}}}, {user}))
                ->source->fingerprint);
}

}  // namespace
}  // namespace feedline
