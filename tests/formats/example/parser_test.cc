#include "feedline/formats/example/parser.h"

#include "feedline/formats/example/codec.h"
#include "feedline/tests/formats/example/random_records.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using enum FeatureKind;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

Feature Ints(std::vector<int64_t> values) { return {.kind = kInt64, .ints = std::move(values)}; }

StatusOr<std::vector<FeatureColumn>> Parse(std::vector<FeatureSpec> specs,
                                           const std::vector<std::string>& records,
                                           const ExampleParserOptions& options = {},
                                           ExampleFault* fault = nullptr) {
  FL_ASSIGN_OR_RETURN(const auto parser, ExampleParser::ForExamples(std::move(specs), options));
  return parser.Parse(std::vector<std::string_view>(records.begin(), records.end()), fault);
}

TEST(ExampleParserTest, ErrorsNameTheFeatureAndBothSides) {
  const std::string record = EncodeExample({{{"label", Ints({1, 2, 3})}}});
  EXPECT_TRUE(Fails(Parse({{"label", kFloat, 3}}, {record}), kInvalid,
                    {"'label'", "expected type float", "found int64"}));
  EXPECT_TRUE(Fails(Parse({{"label", kInt64, 2}}, {record}), kInvalid,
                    {"'label'", "expected 2 values, found 3"}));
  EXPECT_TRUE(Fails(Parse({{.name = "label", .kind = kInt64, .padding_step = 2}}, {record}),
                    kInvalid, {"multiple of 2 values, found 3"}));
  EXPECT_TRUE(Fails(Parse({{"size", kInt64, 1}}, {record}), kInvalid, {"'size'", "missing"}));
  EXPECT_TRUE(Fails(Parse({}, {record + "\x0f"}), kInvalid, {Cat("byte ", record.size())}));
}

TEST(ExampleParserTest, ErrorsInListsNameTheFrame) {
  const auto parser = Must(ExampleParser::ForSequenceExamples(
      {}, {{.name = "steps", .kind = kInt64, .length = 1, .list_required = true}}));
  const std::string record = EncodeExample({{}, {{"steps", {Ints({1}), Ints({2, 3})}}}});
  EXPECT_TRUE(Fails(parser.Parse({{record}}), kInvalid, {"frame 1 of feature list 'steps'"}));
  EXPECT_TRUE(Fails(parser.Parse({{std::string_view()}}), kInvalid, {"'steps'", "missing"}));
}

TEST(ExampleParserTest, TheFaultIsInTheFirstBadRecord) {
  std::vector<std::string> records(40, EncodeExample({{{"a", Ints({1})}, {"b", Ints({1})}}}));
  records[21] = "\x0f";
  const std::vector<FeatureSpec> specs = {{"a", kInt64, 1}, {"b", kInt64, 1}};
  ExampleFault fault;
  EXPECT_TRUE(Fails(Parse(specs, records, {}, &fault), kInvalid, {"malformed"}));
  EXPECT_EQ(fault.row, 21);
  EXPECT_FALSE(fault.misfit);
  records[20] = EncodeExample({{{"b", Ints({1})}}});
  records[19] = EncodeExample({{{"a", Ints({1})}}});
  EXPECT_TRUE(Fails(Parse(specs, records, {}, &fault), kInvalid, {"'b'"}));
  EXPECT_EQ(fault.row, 19);
  EXPECT_TRUE(fault.misfit);
}

TEST(ExampleParserTest, OtherFeaturesAndListsCanBeRefused) {
  const ExampleParserOptions strict{.reject_other_features = true};
  const std::string more = EncodeExample({{{"a", Ints({1})}, {"new", {}}}});
  EXPECT_OK(Parse({{"a", kInt64}}, {more}));
  EXPECT_TRUE(Fails(Parse({{"a", kInt64}}, {more}, strict), kInvalid, {"feature 'new'"}));
  EXPECT_TRUE(Fails(Parse({}, {EncodeExample({{}, {{"a", {}}}})}, strict), kInvalid, {"list 'a'"}));
}

TEST(ExampleParserTest, AnEntryWithNoKindHidesOnlyRaggedValues) {
  const std::vector<std::string> records = {EncodeExample({{{"a", Ints({5})}, {"a", {}}}}),
                                            EncodeExample({{{"a", {}}}})};
  const std::vector<FeatureSpec> dense = {{"a", kInt64, 1, Ints({9})}};
  const FeatureColumn column = Must(Parse(dense, records))[0];
  EXPECT_EQ(column.flat<int64_t>()[0], 5);
  EXPECT_EQ(column.flat<int64_t>()[1], 9);
  EXPECT_EQ(Must(Parse({{"a", kInt64}}, records))[0].num_values, 0);
  EXPECT_TRUE(
      Fails(Parse(dense, records, {.unset = UnsetFeature::kNoValues}), kInvalid, {"found 0"}));
}

TEST(ExampleParserTest, WhatProtobufWouldSkipIsRefusedIfItMayHoldValues) {
  const auto with_entry = [](const std::string& value_fields) {
    return Parse({{"a", kInt64}}, {Delimited(1, Delimited(1, Delimited(1, "a") + value_fields))});
  };
  const std::string one = Delimited(2, Delimited(3, "\x08\x01"));
  EXPECT_OK(with_entry(one));
  EXPECT_TRUE(Fails(with_entry(one + one), kInvalid));
  EXPECT_TRUE(Fails(with_entry(Delimited(2, Delimited(4, "newer kind"))), kInvalid, {"'a'"}));
  EXPECT_TRUE(Fails(with_entry(Delimited(2, Delimited(3, "\x0dwide"))), kInvalid, {"'a'"}));
  EXPECT_TRUE(Fails(Parse({}, {std::string(8, '\0')}), kInvalid));
}

TEST(ExampleParserTest, DefaultStringsOutliveTheSpecAndTheParser) {
  std::string text(100, 'd');
  const FeatureColumn column = Must(Parse({{"s", kBytes, 1, {kBytes, {text}}}}, {""}))[0];
  text.assign(100, 'x');
  EXPECT_EQ(column.flat<std::string_view>()[0], std::string(100, 'd'));
}

TEST(ExampleParserTest, BadSpecsAndHugeBatchesAreRefused) {
  EXPECT_TRUE(Fails(Parse({{"a", kUnset}}, {}), kInvalid, {"no kind"}));
  EXPECT_TRUE(Fails(Parse({{"a", kInt64, -1}}, {}), kInvalid, {"negative"}));
  EXPECT_TRUE(Fails(Parse({{"a", kInt64, 2, Ints({1})}}, {}), kInvalid, {"default"}));
  EXPECT_TRUE(
      Fails(Parse({{"a", kInt64, INT64_MAX / 2}}, {"", ""}), StatusCode::kResourceExhausted));
}

}  // namespace
}  // namespace feedline
