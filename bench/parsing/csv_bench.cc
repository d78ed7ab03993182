// The CSV line parser beside the plain functions that it falls back on. Times are for one line of
// 13 floats and 2 integers.
#include <benchmark/benchmark.h>

#include <array>
#include <cstdio>
#include <random>

#include "feedline/formats/csv/line_parser.h"
#include "feedline/formats/csv/numbers.h"

namespace feedline {
namespace {

constexpr size_t kLines = 8192;
constexpr size_t kChunk = 512;
constexpr size_t kFloats = 13;
constexpr size_t kColumns = 15;

std::vector<std::string> Lines(const char* float_format) {
  std::mt19937 random(1);
  std::normal_distribution<> normal(0, 100);
  std::vector<std::string> lines(kLines);
  for (std::string& line : lines) {
    for (size_t i = 0; i < kFloats; ++i) {
      std::array<char, 64> text;
      line.append(text.data(),
                  std::snprintf(text.data(), text.size(), float_format, normal(random)));
    }
    line += Cat(random() % 1000000, ',', random() % 1000000);
  }
  return lines;
}

void Columnar(benchmark::State& state, const char* float_format) {
  const std::vector<std::string> lines = Lines(float_format);
  const std::vector<std::string_view> views(lines.begin(), lines.end());
  std::vector<float> floats(kFloats * kChunk);
  std::vector<int32_t> ints((kColumns - kFloats) * kChunk);
  std::vector<CsvTarget> targets;
  for (size_t i = 0; i < floats.size(); i += kChunk)
    targets.push_back(CsvTargetOf<float>{&floats[i]});
  for (size_t i = 0; i < ints.size(); i += kChunk)
    targets.push_back(CsvTargetOf<int32_t>{&ints[i]});
  const CsvLineParser parser = *CsvLineParser::Create({}, kColumns, "");
  for (size_t first = 0; state.KeepRunningBatch(kChunk); first = (first + kChunk) % kLines) {
    if (!parser.Parse(std::span(views).subspan(first, kChunk), targets).ok()) {
      state.SkipWithError("refused");
    }
  }
}

void Plain(benchmark::State& state, const char* float_format) {
  const std::vector<std::string> lines = Lines(float_format);
  const CsvDialect dialect;
  std::array<std::string_view, kColumns> fields;
  float real = 0;
  int32_t whole = 0;
  for (size_t line = 0; state.KeepRunning(); ++line) {
    if (!SplitFields(lines[line % kLines], dialect, fields).ok()) state.SkipWithError("refused");
    for (size_t i = 0; i < kColumns; ++i) {
      benchmark::DoNotOptimize(i < kFloats ? ParseNumber(fields[i], real)
                                           : ParseNumber(fields[i], whole));
    }
  }
}

BENCHMARK_CAPTURE(Columnar, decimals, "%.4f,");
BENCHMARK_CAPTURE(Plain, decimals, "%.4f,");
BENCHMARK_CAPTURE(Columnar, full_precision, "%.17g,");
BENCHMARK_CAPTURE(Plain, full_precision, "%.17g,");
BENCHMARK_CAPTURE(Columnar, quoted, "\"%.4f\",");
BENCHMARK_CAPTURE(Plain, quoted, "\"%.4f\",");

}  // namespace
}  // namespace feedline

BENCHMARK_MAIN();
