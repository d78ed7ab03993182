// The decoder against protobuf's parser, and the columnar parser against the decoder.

#include <algorithm>

#include "feedline/formats/example/codec.h"
#include "feedline/formats/example/parser.h"
#include "feedline/proto/example.pb.h"
#include "feedline/tests/formats/example/random_records.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

Feature FromProto(const proto::Feature& message) {
  const auto& bytes = message.bytes_list().value();
  const auto& floats = message.float_list().value();
  const auto& ints = message.int64_list().value();
  return {static_cast<FeatureKind>(message.kind_case()),
          {bytes.begin(), bytes.end()},
          {floats.begin(), floats.end()},
          {ints.begin(), ints.end()}};
}

// What protobuf reads, in a canonical encoding, where NaNs compare equal too.
std::optional<std::string> ReadByProtobuf(const std::string& record) {
  proto::SequenceExample message;
  if (!message.ParseFromString(record)) return std::nullopt;
  ExampleData example;
  for (const auto& [name, feature] : message.context().feature()) {
    example.features.push_back({name, FromProto(feature)});
  }
  for (const auto& [name, list] : message.feature_lists().feature_list()) {
    NamedFeatureList& added = example.feature_lists.emplace_back(NamedFeatureList{name});
    for (const proto::Feature& frame : list.feature()) added.frames.push_back(FromProto(frame));
  }
  std::ranges::sort(example.features, {}, &NamedFeature::name);
  std::ranges::sort(example.feature_lists, {}, &NamedFeatureList::name);
  return EncodeExample(example);
}

// A column as one feature with all its values, and its splits.
struct Model {
  Feature values;
  std::vector<int64_t> value_splits = {0};
  std::vector<int64_t> frame_splits = {0};
};

bool Append(const FeatureSpec& spec, const Feature& feature, Model& model) {
  if (feature.kind != spec.kind && feature.kind != FeatureKind::kUnset) return false;
  if (spec.length && *spec.length != std::ssize(feature)) return false;
  Feature& all = model.values;
  all.bytes.insert(all.bytes.end(), feature.bytes.begin(), feature.bytes.end());
  all.floats.insert(all.floats.end(), feature.floats.begin(), feature.floats.end());
  all.ints.insert(all.ints.end(), feature.ints.begin(), feature.ints.end());
  model.value_splits.push_back(std::ssize(all));
  return true;
}

// False if the record does not fit.
bool AppendRecord(const FeatureSpec& spec, bool is_list, const ExampleData& example, Model& model) {
  if (!is_list) {
    const auto found = std::ranges::find(example.features, spec.name, &NamedFeature::name);
    if (found != example.features.end()) return Append(spec, found->feature, model);
    if (spec.length && spec.default_value.kind == FeatureKind::kUnset) return false;
    return Append(spec, spec.default_value, model);
  }
  for (const NamedFeatureList& list : example.feature_lists) {
    for (const Feature& frame : list.frames) {
      if (list.name == spec.name && !Append(spec, frame, model)) return false;
    }
  }
  model.frame_splits.push_back(std::ssize(model.value_splits) - 1);
  return true;
}

std::vector<int64_t> Splits(const BufferPtr& buffer, size_t count) {
  const auto* first = reinterpret_cast<const int64_t*>(buffer->data());
  return {first, first + count};
}

template <typename T>
void CopyValues(const FeatureColumn& column, std::vector<T>& values) {
  values.assign(column.flat<T>().begin(), column.flat<T>().end());
}

void ExpectSame(const FeatureSpec& spec, const FeatureColumn& column, const Model& model) {
  Feature found{spec.kind};
  if (spec.kind == FeatureKind::kBytes) CopyValues(column, found.bytes);
  if (spec.kind == FeatureKind::kFloat) CopyValues(column, found.floats);
  if (spec.kind == FeatureKind::kInt64) CopyValues(column, found.ints);
  EXPECT_EQ(EncodeExample({{{spec.name, found}}}), EncodeExample({{{spec.name, model.values}}}));
  if (!spec.length) {
    EXPECT_EQ(Splits(column.value_splits, model.value_splits.size()), model.value_splits);
  }
  if (column.frame_splits != nullptr) {
    EXPECT_EQ(Splits(column.frame_splits, model.frame_splits.size()), model.frame_splits);
    EXPECT_EQ(column.num_frames, model.frame_splits.back());
  }
}

// Checks the columns, or that the parser refuses what does not fit. Returns whether it accepted.
bool CheckAgainstDecoder(const ExampleParser& parser, const std::vector<std::string>& records) {
  std::vector<std::vector<char>> exact;  // No spare bytes, for the sanitizer.
  std::vector<std::string_view> views;
  for (const std::string& record : records) {
    views.emplace_back(exact.emplace_back(record.begin(), record.end()).data(), record.size());
  }
  const auto columns = parser.Parse(views);
  std::vector<ExampleData> examples;
  for (std::string_view record : views) {
    // The parser does not look inside features that it has no use for, so it may accept more.
    StatusOr<ExampleData> example = DecodeExample(record);
    if (!example.ok()) return columns.ok();
    examples.push_back(*std::move(example));
  }
  const size_t num_features = parser.features().size();
  for (size_t i = 0; i < num_features + parser.feature_lists().size(); ++i) {
    const bool is_list = i >= num_features;
    const FeatureSpec& spec =
        is_list ? parser.feature_lists()[i - num_features] : parser.features()[i];
    Model model{{spec.kind}};
    for (const ExampleData& example : examples) {
      if (AppendRecord(spec, is_list, example, model)) continue;
      EXPECT_TRUE(Fails(columns, StatusCode::kInvalidArgument));
      return false;
    }
    if (columns.ok()) ExpectSame(spec, (*columns)[i], model);
  }
  EXPECT_OK(columns);
  return true;
}

ExampleParser RandomParser(RandomRecords& random) {
  std::vector<FeatureSpec> features = random.Specs(8, false);
  return Must(ExampleParser::ForSequenceExamples(std::move(features), random.Specs(3, true),
                                                 {.unset = UnsetFeature::kNoValues}));
}

TEST(ProtobufAgreementTest, TheDecoderReadsEveryEncodingAndTheEncoderWritesItBack) {
  RandomRecords random(1);
  for (int round = 0; round < 500; ++round) {
    const ExampleParser parser = RandomParser(random);
    const std::string record = random.Record(parser.features(), parser.feature_lists());
    const ExampleData example = Must(DecodeExample(record));
    const std::string canonical = EncodeExample(example);
    ASSERT_EQ(ReadByProtobuf(record), canonical);
    ASSERT_EQ(ReadByProtobuf(canonical), canonical);
    ASSERT_TRUE(Must(DecodeExample(canonical)) == example);
  }
}

TEST(ProtobufAgreementTest, ColumnsHoldWhatTheRecordsHold) {
  RandomRecords random(2);
  for (int round = 0; round < 100 && !HasFailure(); ++round) {
    const ExampleParser parser = RandomParser(random);
    std::vector<std::string> records(random.Below(50));
    for (std::string& record : records) {
      record = random.Record(parser.features(), parser.feature_lists());
    }
    EXPECT_TRUE(CheckAgainstDecoder(parser, records));
  }
}

TEST(ProtobufAgreementTest, DamagedRecordsAreRefusedOrReadAsProtobufReadsThem) {
  RandomRecords random(3);
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 150 && !HasFailure(); ++round) {
    const ExampleParser parser = RandomParser(random);
    const std::string sound = random.Record(parser.features(), parser.feature_lists());
    for (int i = 0; i < 30; ++i) {
      const std::string record = random.Damaged(sound);
      ++(CheckAgainstDecoder(parser, {record}) ? accepted : refused);
      const StatusOr<ExampleData> example = DecodeExample(record);
      const std::optional<std::string> expected = ReadByProtobuf(record);
      if (example.ok() && expected) {
        EXPECT_EQ(EncodeExample(*example), *expected);
      }
    }
  }
  EXPECT_GT(accepted, 500);
  EXPECT_GT(refused, 500);
}

TEST(ProtobufAgreementTest, ACutRecordIsMalformedExactlyWhenProtobufSaysSo) {
  RandomRecords random(4);
  for (int round = 0; round < 10; ++round) {
    const ExampleParser parser = RandomParser(random);
    const std::string record = random.Record(parser.features(), parser.feature_lists());
    for (size_t size = 0; size < record.size(); ++size) {
      const std::string cut = record.substr(0, size);
      const bool sound = ReadByProtobuf(cut).has_value();
      ASSERT_EQ(DecodeExample(cut).ok(), sound);
      ASSERT_TRUE(!CheckAgainstDecoder(parser, {cut}) || sound);
    }
  }
}

}  // namespace
}  // namespace feedline
