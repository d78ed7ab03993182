#include "feedline/formats/example/codec.h"
#include "feedline/kernels/families.h"
#include "feedline/tests/formats/example/random_records.h"
#include "feedline/tests/support/op_tester.h"

namespace feedline {
namespace {

using enum FeatureKind;
using Names = std::vector<std::string>;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

OpTester Op(std::string op, const AttrList& attrs) {
  static const KernelRegistry kernels = [] {
    KernelRegistry registry;
    RegisterExampleKernels(registry);
    return registry;
  }();
  return {kernels, std::move(op), attrs};
}

Feature Ints(std::vector<int64_t> values) { return {.kind = kInt64, .ints = std::move(values)}; }
Tensor Int64s(Shape shape, std::initializer_list<int64_t> values) {
  return Tensor::Of<int64_t>(std::move(shape), values);
}
Tensor Strings(const Names& values) { return Tensor::Strings(values); }
Tensor Key(std::string_view key) { return Tensor::String(key); }

// Reads "v" as sparse, padded and ragged, and "f" as fixed.
OpTester AllLayouts() {
  return Op("ParseExampleV2", {{"num_sparse", int64_t{1}},
                               {"sparse_types", DataTypeList{DT_INT64}},
                               {"Tdense", DataTypeList{DT_INT64, DT_STRING}},
                               {"dense_shapes", PartialShapeList{{-1}, {2}}},
                               {"ragged_value_types", DataTypeList{DT_INT64}},
                               {"ragged_split_types", DataTypeList{DT_INT32}}});
}

TensorList AllLayoutsInputs(Tensor records) {
  return {std::move(records), Strings({}),      Strings({"v"}),     Strings({"v", "f"}),
          Strings({"v"}),     Int64s({}, {-1}), Strings({"p", "q"})};
}

// Reads the context "c" and the list "v" in every layout, and the list "d" as dense.
OpTester AllSequenceLayouts() {
  const DataTypeList ints = {DT_INT64};
  return Op("ParseSequenceExampleV2", {{"Ncontext_sparse", int64_t{1}},
                                       {"Tcontext_dense", DataTypeList{}},
                                       {"context_sparse_types", ints},
                                       {"context_ragged_value_types", ints},
                                       {"context_ragged_split_types", ints},
                                       {"Nfeature_list_sparse", int64_t{1}},
                                       {"Nfeature_list_dense", int64_t{1}},
                                       {"feature_list_dense_types", ints},
                                       {"feature_list_sparse_types", ints},
                                       {"feature_list_ragged_value_types", ints},
                                       {"feature_list_ragged_split_types", ints},
                                       {"feature_list_dense_shapes", PartialShapeList{{2}}}});
}

TensorList AllSequenceInputs(Tensor records, bool may_lack_dense = true) {
  return {std::move(records), Strings({}),    Strings({"c"}),
          Strings({}),        Strings({"c"}), Strings({"v"}),
          Strings({"d"}),     Strings({"v"}), Tensor::Vector({may_lack_dense})};
}

TEST(ParseExampleTest, GivesEveryLayoutForAVectorAndAScalar) {
  const std::string first = EncodeExample({{{"v", Ints({7})}, {"f", {kBytes, {"a", "b"}}}}});
  const std::string last = EncodeExample({{{"v", Ints({8, 9})}}});
  EXPECT_EQ(Must(AllLayouts().Run(AllLayoutsInputs(Strings({first, "", last})))),
            (TensorList{Int64s({3, 2}, {0, 0, 2, 0, 2, 1}), Int64s({3}, {7, 8, 9}),
                        Int64s({2}, {3, 2}), Int64s({3, 2}, {7, -1, -1, -1, 8, 9}),
                        Strings({"a", "b", "p", "q", "p", "q"}).Reshaped({3, 2}),
                        Int64s({3}, {7, 8, 9}), Tensor::Vector({0, 1, 1, 3})}));
  const Tensor values = Int64s({2}, {8, 9});
  EXPECT_EQ(Must(AllLayouts().Run(AllLayoutsInputs(Key(last)))),
            (TensorList{Int64s({2, 1}, {0, 1}), values, Int64s({1}, {2}), values,
                        Strings({"p", "q"}), values, Tensor::Vector({0, 2})}));
}

TEST(ParseExampleTest, AnEntryWithNoKindHidesSparseValuesOnlyInAVector) {
  const std::string record = EncodeExample({{{"s", Ints({5})}, {"s", {}}}});
  OpTester op = AllLayouts();
  TensorList inputs = AllLayoutsInputs(Key(record));
  inputs[2] = Strings({"s"});
  EXPECT_EQ(Must(op.Run(inputs))[1], Int64s({1}, {5}));
  inputs[0] = Strings({record});
  EXPECT_EQ(Must(op.Run(inputs))[1], Int64s({0}, {}));
}

TEST(ParseSequenceExampleTest, GivesEveryLayout) {
  const std::string first = EncodeExample({{}, {{"v", {Ints({1, 2}), {}, Ints({3}), {}}}}});
  const std::string last = EncodeExample({{{"c", Ints({4})}}, {{"d", {Ints({5, 6})}}}});
  const Tensor records = Strings({first, last});
  EXPECT_EQ(
      Must(AllSequenceLayouts().Run(AllSequenceInputs(records))),
      (TensorList{Int64s({1, 2}, {1, 0}), Int64s({1}, {4}), Int64s({2}, {2, 1}), Int64s({1}, {4}),
                  Int64s({3}, {0, 0, 1}), Int64s({3, 3}, {0, 0, 0, 0, 0, 1, 0, 2, 0}),
                  Int64s({3}, {1, 2, 3}), Int64s({3}, {2, 4, 2}), Int64s({2, 1, 2}, {0, 0, 5, 6}),
                  Int64s({2}, {0, 1}), Int64s({3}, {1, 2, 3}), Int64s({3}, {0, 4, 4}),
                  Int64s({5}, {0, 2, 2, 3, 3})}));
  EXPECT_TRUE(Fails(AllSequenceLayouts().Run(AllSequenceInputs(records, false)), kInvalid,
                    {"row 0", "'d'", "missing"}));
}

TEST(ParseExampleTest, BatchedFormsAgreeForScalarsAndVectors) {
  RandomRecords random(1);
  const FeatureSpec features[] = {{"v", kInt64}, {"c", kInt64}, {"f", kBytes, 2, {kBytes}}};
  const FeatureSpec lists[] = {{"v", kInt64}, {"d", kInt64, 2}};
  for (const Shape& shape : {Shape(), Shape{0}, Shape{1}, Shape{3}}) {
    std::vector<TensorList> examples;
    std::vector<TensorList> sequences;
    for (int row = 0; row < 20; ++row) {
      Names records(shape.num_elements());
      for (std::string& record : records) record = random.Record(features, lists);
      examples.push_back(AllLayoutsInputs(Strings(records).Reshaped(shape)));
      sequences.push_back(AllSequenceInputs(Strings(records).Reshaped(shape)));
    }
    EXPECT_TRUE(AllLayouts().BatchAgrees(examples, {1, 2, 3, 4, 5, 6}));
    EXPECT_TRUE(AllSequenceLayouts().BatchAgrees(sequences, {2, 3, 4, 5, 6, 7, 8}));
  }
}

TEST(ParseExampleTest, KeysAndDefaultsMayChangeBetweenCalls) {
  OpTester op = Op("ParseExample", {{"Nsparse", int64_t{0}},
                                    {"Ndense", int64_t{1}},
                                    {"sparse_types", DataTypeList{}},
                                    {"Tdense", DataTypeList{DT_INT64}},
                                    {"dense_shapes", PartialShapeList{Shape()}}});
  const Tensor records = Strings({EncodeExample({{{"a", Ints({1})}}}), ""});
  const auto run = [&](const Tensor& key, const Tensor& fallback, const Names& names = {}) {
    return op.Run({records, Strings(names), key, fallback});
  };
  EXPECT_EQ(Must(run(Key("a"), Int64s({}, {5})))[0], Int64s({2}, {1, 5}));
  EXPECT_EQ(Must(run(Key("a"), Int64s({}, {6})))[0], Int64s({2}, {1, 6}));
  EXPECT_EQ(Must(run(Key("b"), Int64s({}, {6})))[0], Int64s({2}, {6, 6}));
  EXPECT_TRUE(Fails(run(Key("a"), Int64s({0}, {}), {"x", "y"}), kInvalid, {"record 'y'", "'a'"}));
  EXPECT_TRUE(Fails(run(Key("a"), Int64s({}, {5}), {"x"}), kInvalid, {"names"}));
  EXPECT_TRUE(Fails(run(Key("a"), Int64s({1}, {5})), kInvalid, {"default of shape []"}));
  EXPECT_TRUE(Fails(run(Strings({"a"}), Int64s({}, {5})), kInvalid, {"dense_keys"}));
  EXPECT_TRUE(
      Fails(op.Run({Key(""), Strings({}), Key("a"), Int64s({}, {5})}), kInvalid, {"vector"}));
}

TEST(ParseSingleExampleTest, AttrsMustAgree) {
  const auto run = [](const Names& keys, const PartialShape& shape) {
    return Op("ParseSingleExample", {{"num_sparse", int64_t{0}},
                                     {"sparse_keys", Names{}},
                                     {"dense_keys", keys},
                                     {"sparse_types", DataTypeList{}},
                                     {"dense_shapes", PartialShapeList{shape}}})
        .Run({Key(EncodeExample({{{"a", Ints({1, 2})}}})), Int64s({}, {0})});
  };
  EXPECT_EQ(Must(run({"a"}, {-1, 2}))[0], Int64s({1, 2}, {1, 2}));
  EXPECT_TRUE(Fails(run({"a"}, {-1, 0}), kInvalid, {"found 2"}));
  EXPECT_TRUE(Fails(run({"a", "b"}, {-1}), kInvalid, {"dense_keys"}));
  EXPECT_TRUE(Fails(run({"a"}, {2, -1}), kInvalid, {"dense_shapes", "[2,?]"}));
  EXPECT_TRUE(Fails(run({"a"}, PartialShape()), kInvalid, {"dense_shapes"}));
}

TEST(ParseSequenceExampleTest, OlderOpsNameTheListsThatMayBeMissing) {
  const std::string record = EncodeExample({{}, {{"d", {Ints({5}), Ints({6})}}}});
  AttrList attrs = {{"Ncontext_sparse", int64_t{0}},
                    {"Ncontext_dense", int64_t{0}},
                    {"Nfeature_list_sparse", int64_t{0}},
                    {"Nfeature_list_dense", int64_t{1}},
                    {"Tcontext_dense", DataTypeList{}},
                    {"feature_list_dense_types", DataTypeList{DT_INT64}},
                    {"feature_list_dense_shapes", PartialShapeList{Shape()}}};
  OpTester single = Op("ParseSingleSequenceExample", attrs);
  EXPECT_EQ(Must(single.Run({Key(record), Strings({}), Key("d"), Key("")})),
            TensorList{Int64s({2}, {5, 6})});
  EXPECT_EQ(Must(single.Run({Key(""), Strings({"d"}), Key("d"), Key("")}))[0], Int64s({0}, {}));
  EXPECT_TRUE(Fails(single.Run({Key(""), Strings({"e"}), Key("d"), Key("")}), kInvalid, {"'d'"}));

  attrs.insert(attrs.end(), {{"feature_list_dense_missing_assumed_empty", Names{"d"}},
                             {"context_sparse_keys", Names{}},
                             {"context_dense_keys", Names{}},
                             {"feature_list_sparse_keys", Names{}},
                             {"feature_list_dense_keys", Names{"d"}}});
  EXPECT_EQ(Must(Op("ParseSequenceExample", attrs).Run({Strings({"", record}), Strings({})})),
            (TensorList{Int64s({2, 2}, {0, 0, 5, 6}), Int64s({2}, {0, 2})}));
}

}  // namespace
}  // namespace feedline
