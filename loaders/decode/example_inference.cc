#include "feedline/loaders/decode/example_inference.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "absl/strings/str_join.h"
#include "feedline/base/interruption.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/loaders/decode/advice.h"
#include "feedline/readers/feature_tensors.h"

namespace feedline::loaders {
namespace {

using Observations = SpecInference::Observations;

std::string Subject(const ColumnInfo& column) {
  return Cat(column.is_feature_list ? "the feature list " : "the feature ", Quote(column.name));
}

bool Reads(std::span<const ColumnInfo> columns, std::string_view name, bool is_list) {
  return std::ranges::any_of(columns, [&](const ColumnInfo& column) {
    return column.name == name && column.is_feature_list == is_list;
  });
}

// The names that were seen and are not read, or else all that were seen.
std::vector<std::string> OtherNames(const Observations& seen, std::span<const ColumnInfo> columns,
                                    bool are_lists) {
  std::vector<std::string> all;
  std::vector<std::string> unread;
  for (const auto& [name, observation] : seen) {
    all.push_back(name);
    if (!Reads(columns, name, are_lists)) unread.push_back(name);
  }
  return unread.empty() ? all : unread;
}

StatusOr<ExampleSample> Sample(const LoaderOptions& options, std::optional<int64_t> bytes,
                               const std::function<bool(const SpecInference&)>& has_enough) {
  OfEachThread<SpecInference> parts;
  Sampler sampler{.open = OpenRecords, .bytes = bytes};
  sampler.add = [&](int thread, std::string_view record, const Origin& origin) {
    return parts[thread].seen.Add(record, {origin.file, origin.offset, origin.index});
  };
  sampler.explain = [&](std::string_view record, const Origin& origin) {
    return WithContext(WhyNoExample(record),
                       DescribeRecord(options.files[origin.file], origin.index, origin.offset));
  };
  if (has_enough) sampler.has_enough = [&](int thread) { return has_enough(parts[thread].seen); };
  ExampleSample sample;
  FL_ASSIGN_OR_RETURN(sample.coverage, SampleRecords(options, sampler));
  for (const auto& part : parts) sample.seen.Merge(part.seen);
  return sample;
}

StatusOr<ExampleSample> LookFor(const LoaderOptions& options, std::optional<int64_t> bytes,
                                std::span<const ColumnInfo> columns) {
  std::vector<std::atomic<bool>> found(columns.size());
  return Sample(options, bytes, [&](const SpecInference& seen) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!found[i] && seen.Has(columns[i].name, columns[i].is_feature_list)) found[i] = true;
    }
    return std::ranges::all_of(found, [](const std::atomic<bool>& each) { return each.load(); });
  });
}

void WarnOfAbsent(const LoaderOptions& options, const ExampleSample& sample,
                  std::span<const ColumnInfo> sought, std::span<const ColumnInfo> columns) {
  constexpr int kMostWarnings = 20;
  const SpecInference& seen = sample.seen;
  int absent = 0;
  for (const ColumnInfo& column : sought) {
    const bool is_list = column.is_feature_list;
    if (seen.records() == 0 || seen.Has(column.name, is_list) || ++absent > kMostWarnings) continue;
    std::string advice;
    if (seen.Has(column.name, !is_list)) {
      advice = is_list ? "; there is a feature of that name"
                       : "; there is a feature list of that name, for read_sequence_examples";
    } else if (const auto nearest = NearestName(
                   column.name, OtherNames(is_list ? seen.feature_lists() : seen.features(),
                                           columns, is_list))) {
      advice = Cat("; the nearest name is ", Quote(*nearest));
    }
    options.warn(Cat(Subject(column), " is in none of the records",
                     sample.coverage == Coverage::kAll ? "" : " that were looked at", " in ",
                     DescribeFiles(options.files), advice));
  }
  if (absent > kMostWarnings) {
    options.warn(Cat(absent - kMostWarnings, " more features are in none of the records"));
  }
}

std::string OtherColumnsAsArgument(std::span<const ColumnInfo> columns, const ColumnInfo& omitted) {
  constexpr size_t kMostListed = 50;
  std::vector<std::string> arguments;
  for (const bool is_list : {false, true}) {
    std::vector<std::string> names;
    for (const ColumnInfo& column : columns) {
      if (column.is_feature_list != is_list || &column == &omitted) continue;
      if (names.size() <= kMostListed) {
        names.push_back(names.size() < kMostListed ? PythonString(column.name) : "...");
      }
    }
    if (names.empty()) continue;
    arguments.push_back(
        Cat(is_list ? "feature_lists=[" : "features=[", absl::StrJoin(names, ", "), ']'));
  }
  return absl::StrJoin(arguments, ", ");
}

std::string NoColumnHoldsBoth(std::span<const ColumnInfo> columns, const ColumnInfo& column) {
  const std::string others = OtherColumnsAsArgument(columns, column);
  return Cat(". No column holds both kinds; write the feature as one",
             others.empty() ? "" : Cat(", or leave it out with ", others));
}

}  // namespace

StatusOr<ExampleSample> SampleExamples(const LoaderOptions& options, std::optional<int64_t> bytes) {
  return Sample(options, bytes, nullptr);
}

Status CheckOneKindEach(const SpecInference& seen, std::span<const ColumnInfo> columns,
                        const std::vector<bool>& inferred,
                        const std::function<std::string(const SpecInference::Place&)>& describe) {
  const Observations all[] = {seen.features(), seen.feature_lists()};
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!inferred[i]) continue;
    const ColumnInfo& column = columns[i];
    const SpecInference::Observation& observed = all[column.is_feature_list].at(column.name);
    if (std::popcount(observed.kinds_with_values) < 2) continue;
    const auto place = [&](FeatureKind kind) {
      return observed.first_values[static_cast<size_t>(kind)];
    };
    const auto record = [&](FeatureKind kind) { return describe(place(kind)); };
    std::array kinds = {FeatureKind::kBytes, FeatureKind::kFloat, FeatureKind::kInt64};
    std::ranges::sort(kinds, {}, place);
    return errors::InvalidArgument(record(kinds[1]), ": ", Subject(column), ": expected ", kinds[0],
                                   " as in ", record(kinds[0]), ", found ", kinds[1],
                                   NoColumnHoldsBoth(columns, column));
  }
  return OkStatus();
}

Status WarnOfAbsentColumns(const LoaderOptions& options, std::optional<int64_t> bytes,
                           const ExampleSample* sample, std::span<const ColumnInfo> columns) {
  if (sample != nullptr) {
    WarnOfAbsent(options, *sample, columns, columns);
    return OkStatus();
  }
  std::vector<ColumnInfo> optional;
  std::ranges::copy_if(columns, std::back_inserter(optional), [](const ColumnInfo& column) {
    return column.ragged_rank > 0 || column.default_value.valid();
  });
  if (optional.empty()) return OkStatus();
  const StatusOr<ExampleSample> own = LookFor(options, bytes, optional);
  if (own.ok()) WarnOfAbsent(options, *own, optional, columns);
  // A pipe cannot be looked at, and the loader reports any fault in its place.
  return IsInterruption(own.status()) ? own.status() : OkStatus();
}

std::string AdviceForMisfit(std::string_view record, std::span<const ColumnInfo> columns,
                            const std::vector<bool>& inferred, bool takes_all) {
  SpecInference one;
  if (!one.Add(record)) return "";
  const Observations all[] = {one.features(), one.feature_lists()};
  std::vector<std::string> overrides[2];
  const auto declare = [&](bool is_list, std::string_view name, DataType dtype) {
    overrides[is_list].push_back(
        Cat(PythonString(name), ": feedline.Feature(", PythonType(dtype), ", shape=None)"));
  };
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnInfo& column = columns[i];
    const bool is_list = column.is_feature_list;
    const auto found = all[is_list].find(column.name);
    if (found == all[is_list].end()) {
      if (column.ragged_rank > 0 || column.default_value.valid()) continue;
      if (inferred[i]) {
        declare(is_list, column.name, column.dtype);
      } else if (const auto nearest = NearestName(column.name, OtherNames(all[0], columns, false));
                 nearest && !Reads(columns, *nearest, false)) {
        return Cat(". Of the record's names, the nearest to ", Quote(column.name), " is ",
                   Quote(*nearest));
      }
      continue;
    }
    const SpecInference::Observation& seen = found->second;
    if (!inferred[i] || seen.possible == 0) continue;
    const int64_t length = column.inner_shape.CheckedNumElements().value_or(0);
    if (seen.most_values > 0 && DataTypeOf(seen.kind()) != column.dtype) {
      if (!column.has_ragged_cells()) return NoColumnHoldsBoth(columns, column);
      declare(is_list, column.name, DataTypeOf(seen.kind()));  // It may have had no values so far.
    } else if (!column.has_ragged_cells() &&
               (seen.present < seen.possible || seen.fewest_values != length ||
                seen.most_values != length)) {
      declare(is_list, column.name, column.dtype);
    }
  }
  for (const bool is_list : {false, true}) {
    for (const auto& [name, seen] : all[is_list]) {
      if (takes_all && !Reads(columns, name, is_list)) {
        declare(is_list, name, DataTypeOf(seen.kind()));
      }
    }
  }
  std::vector<std::string> arguments;
  for (const bool is_list : {false, true}) {
    if (overrides[is_list].empty()) continue;
    arguments.push_back(Cat(is_list ? "list_overrides={" : "overrides={",
                            absl::StrJoin(overrides[is_list], ", "), '}'));
  }
  return arguments.empty() ? "" : HowToDeclare(absl::StrJoin(arguments, ", "));
}

}  // namespace feedline::loaders
