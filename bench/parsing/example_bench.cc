// The Example parser beside protobuf's, and vector varints beside portable ones. Times are for one
// record. There are too many records for a branch predictor to learn.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "feedline/formats/example/codec.h"
#include "feedline/formats/example/parser.h"
#include "feedline/formats/example/varints.h"
#include "feedline/proto/example.pb.h"

namespace feedline {
namespace {

constexpr size_t kRecords = 4096;
constexpr size_t kChunk = 512;

struct Workload {
  std::vector<FeatureSpec> features;
  std::vector<FeatureSpec> lists;
  bool shuffle_keys = false;
  double presence = 1;  // The chance that a record has a ragged feature.
};

// Small numbers are the most common, as with ids.
int64_t SkewedId(std::mt19937& random, double largest) {
  return std::lround(std::pow(largest, std::uniform_real_distribution<>()(random)));
}

Feature RandomFeature(const FeatureSpec& spec, std::mt19937& random) {
  constexpr std::string_view kText = "Taxi Affiliation Services of Chicago";
  Feature feature{spec.kind};
  const int64_t count = spec.length.value_or(1);
  for (int64_t i = 0; i < count; ++i) {
    if (spec.kind == FeatureKind::kInt64) {
      feature.ints.push_back(SkewedId(random, count > 1 ? 5e4 : 1e7));
    } else if (spec.kind == FeatureKind::kFloat) {
      feature.floats.push_back(std::uniform_real_distribution<float>()(random));
    } else {
      feature.bytes.push_back(kText.substr(random() % kText.size()));
    }
  }
  return feature;
}

std::vector<std::string> Records(const Workload& workload) {
  std::mt19937 random(1);
  std::vector<std::string> records;
  while (records.size() < kRecords) {
    ExampleData example;
    for (const FeatureSpec& spec : workload.features) {
      if (!spec.length && !std::bernoulli_distribution(workload.presence)(random)) continue;
      example.features.push_back({spec.name, RandomFeature(spec, random)});
    }
    if (workload.shuffle_keys) std::ranges::shuffle(example.features, random);
    const size_t frames = 10 + random() % 41;
    for (const FeatureSpec& spec : workload.lists) {
      NamedFeatureList& list = example.feature_lists.emplace_back(NamedFeatureList{spec.name});
      while (list.frames.size() < frames) list.frames.push_back(RandomFeature(spec, random));
    }
    records.push_back(EncodeExample(example));
  }
  return records;
}

Workload Tabular(bool shuffle_keys, std::string_view prefix = "") {
  Workload workload{.shuffle_keys = shuffle_keys};
  for (int i = 0; i < 40; ++i) {
    workload.features.push_back({Cat(prefix, i < 13 ? "dense_" : "cat_", i),
                                 i < 13 ? FeatureKind::kFloat : FeatureKind::kInt64, 1});
  }
  return workload;
}

Workload Tokens() {
  return {{{"label", FeatureKind::kInt64, 1}, {"ids", FeatureKind::kInt64, 512}}};
}

// Like the Chicago taxi data: 18 features of all kinds, some of them missing.
Workload Gappy() {
  Workload workload{.presence = 0.9};
  for (int i = 0; i < 18; ++i) {
    workload.features.push_back({Cat("trip_feature_", i), static_cast<FeatureKind>(1 + i % 3)});
  }
  return workload;
}

Workload Sequences() {
  return {{{"length", FeatureKind::kInt64, 1}},
          {{"token", FeatureKind::kInt64, 1}, {"embedding", FeatureKind::kFloat, 8}}};
}

void Columnar(benchmark::State& state, const Workload& workload) {
  const std::vector<std::string> records = Records(workload);
  const std::vector<std::string_view> views(records.begin(), records.end());
  const ExampleParser parser =
      *ExampleParser::ForSequenceExamples(workload.features, workload.lists);
  for (size_t first = 0; state.KeepRunningBatch(kChunk); first = (first + kChunk) % kRecords) {
    if (!parser.Parse(std::span(views).subspan(first, kChunk)).ok()) state.SkipWithError("refused");
  }
}

void Protobuf(benchmark::State& state, const Workload& workload) {
  const std::vector<std::string> records = Records(workload);
  proto::SequenceExample example;
  for (size_t i = 0; state.KeepRunning(); ++i) {
    benchmark::DoNotOptimize(example.ParseFromString(records[i % kRecords]));
  }
}

void Varints(benchmark::State& state, int64_t (*decode)(std::string_view, int64_t*, int64_t)) {
  std::mt19937 random(1);
  std::vector<std::string> lists(kChunk);
  for (std::string& list : lists) {
    for (int i = 0; i < 512; ++i) {
      uint64_t value = SkewedId(random, std::exp2(state.range(0)));
      for (; value >= 0x80; value >>= 7) list += static_cast<char>(value | 0x80);
      list += static_cast<char>(value);
    }
  }
  std::vector<int64_t> values(512 + wire::kVarintSlack);
  for (size_t i = 0; state.KeepRunning(); ++i) {
    benchmark::DoNotOptimize(decode(lists[i % kChunk], values.data(), std::ssize(values)));
  }
}

BENCHMARK_CAPTURE(Columnar, tabular, Tabular(false));
BENCHMARK_CAPTURE(Protobuf, tabular, Tabular(false));
BENCHMARK_CAPTURE(Columnar, unordered, Tabular(true));
BENCHMARK_CAPTURE(Protobuf, unordered, Tabular(true));
BENCHMARK_CAPTURE(Columnar, long_keys, Tabular(false, "image/object/features/"));
BENCHMARK_CAPTURE(Protobuf, long_keys, Tabular(false, "image/object/features/"));
BENCHMARK_CAPTURE(Columnar, tokens, Tokens());
BENCHMARK_CAPTURE(Protobuf, tokens, Tokens());
BENCHMARK_CAPTURE(Columnar, gappy, Gappy());
BENCHMARK_CAPTURE(Protobuf, gappy, Gappy());
BENCHMARK_CAPTURE(Columnar, sequences, Sequences());
BENCHMARK_CAPTURE(Protobuf, sequences, Sequences());
// 512 varints of up to this many bits.
BENCHMARK_CAPTURE(Varints, vector, wire::DecodeVarints)->Arg(16)->Arg(62);
BENCHMARK_CAPTURE(Varints, portable, wire::DecodeVarintsPortable)->Arg(16)->Arg(62);

}  // namespace
}  // namespace feedline

BENCHMARK_MAIN();
