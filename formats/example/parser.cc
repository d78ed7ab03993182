#include "feedline/formats/example/parser.h"

#include <algorithm>
#include <deque>

#include "absl/container/inlined_vector.h"
#include "feedline/formats/example/column_writer.h"
#include "feedline/formats/example/record_type.h"
#include "feedline/formats/example/scanner.h"
#include "feedline/formats/example/wire.h"
#include "feedline/io/memory/prefetch.h"

namespace feedline {
namespace {

// Records are scanned this many at a time, and then each column takes its values from them. That
// gives each inner loop one type and shape, while the records are still in the nearest cache.
constexpr int64_t kTileRows = 16;

// The scanner follows a chain of lengths, so it would wait for each cache line in turn.
constexpr int64_t kPrefetchRows = 4;

constexpr uint32_t kFeaturesTag = wire::Tag(1, wire::kDelimited);
constexpr uint32_t kListsTag = wire::Tag(2, wire::kDelimited);

Status CheckSpec(const FeatureSpec& spec, bool is_list) {
  const auto refuse = [&](const auto&... pieces) {
    return errors::InvalidArgument("the spec of ", Quote(spec.name), pieces...);
  };
  if (spec.kind == FeatureKind::kUnset) return refuse(" has no kind");
  if (spec.length.value_or(0) < 0 || spec.padding_step.value_or(0) < 0) {
    return refuse(" has a negative length");
  }
  const Feature& fallback = spec.default_value;
  if (fallback.kind == FeatureKind::kUnset) return OkStatus();
  if (is_list || !spec.length)
    return refuse(" has a default, which needs a feature of fixed length");
  if (fallback.kind != spec.kind || std::ssize(fallback) != *spec.length) {
    return refuse(": expected a default of ", *spec.length, " values of ", spec.kind, ", found ",
                  fallback.size(), " of ", fallback.kind);
  }
  return OkStatus();
}

}  // namespace

class ExampleParser::Program {
 public:
  Program(std::vector<FeatureSpec> features, std::vector<FeatureSpec> lists, bool is_sequence,
          const ExampleParserOptions& options)
      : features_(std::move(features)),
        lists_(std::move(lists)),
        is_sequence_(is_sequence),
        options_(options),
        feature_scanner_(features_, options.unset),
        list_scanner_(lists_, UnsetFeature::kNoValues) {
    for (FeatureSpec& spec : features_) {
      slots_.push_back(feature_scanner_.SlotOf(spec.name));
      for (std::string_view& text : spec.default_value.bytes) text = defaults_->emplace_back(text);
    }
    for (const FeatureSpec& spec : lists_) {
      slots_.push_back(feature_scanner_.num_slots() + list_scanner_.SlotOf(spec.name));
    }
  }

  std::span<const FeatureSpec> features() const { return features_; }
  std::span<const FeatureSpec> lists() const { return lists_; }
  const ExampleParserOptions& options() const { return options_; }

  // The fault is that of some bad record of the first tile that has one.
  StatusOr<std::vector<FeatureColumn>> Parse(std::span<const std::string_view> records,
                                             ExampleFault& fault) const {
    const int64_t rows = std::ssize(records);
    std::vector<FeatureColumn> columns(slots_.size());
    std::vector<wire::ColumnWriter> writers;
    writers.reserve(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool is_list = i >= features_.size();
      const FeatureSpec& spec = is_list ? lists_[i - features_.size()] : features_[i];
      FL_RETURN_IF_ERROR(writers.emplace_back(spec, is_list, rows, columns[i]).Start());
      if (!spec.default_value.bytes.empty()) columns[i].values->KeepAlive(defaults_);
    }
    const size_t stride = feature_scanner_.num_slots() + list_scanner_.num_slots();
    absl::InlinedVector<std::string_view, 64> tile(stride * std::min(rows, kTileRows));
    for (int64_t first = 0; first < rows; first += kTileRows) {
      const int64_t count = std::min(rows - first, kTileRows);
      if (first > 0) std::memset(static_cast<void*>(tile.data()), 0, tile.size() * sizeof tile[0]);
      for (int64_t i = 0; i < count; ++i) {
        if (const int64_t soon = first + i + kPrefetchRows; soon < rows) {
          PrefetchBytes(records[soon].data(), records[soon].size());
        }
        if (Status status = Scan(records[first + i], &tile[i * stride], fault); !status.ok()) {
          fault.row = first + i;
          return status;
        }
      }
      for (size_t i = 0; i < writers.size(); ++i) {
        FL_RETURN_IF_ERROR(writers[i].Append({&tile[slots_[i]], stride, count}, fault));
      }
    }
    return columns;
  }

 private:
  Status Scan(std::string_view record, std::string_view* slots, ExampleFault& fault) const {
    std::string_view rest = record;
    for (wire::Field map; !rest.empty();) {
      if (!wire::TakeField(rest, map)) return Malformed(record, rest.data());
      const bool is_list = map.tag == kListsTag && (is_sequence_ || options_.reject_other_features);
      if (map.tag != kFeaturesTag && !is_list) continue;
      const wire::MapScanner& scanner = is_list ? list_scanner_ : feature_scanner_;
      std::string_view* const own_slots = is_list ? slots + feature_scanner_.num_slots() : slots;
      if (const char* place = scanner.Scan(map.bytes, own_slots)) return Malformed(record, place);
      if (options_.reject_other_features && own_slots[scanner.num_slots() - 1].data() != nullptr) {
        fault.misfit = true;
        return errors::InvalidArgument("found the ", is_list ? "feature list " : "feature ",
                                       Quote(*scanner.FirstOtherName(map.bytes)),
                                       ", which is not among those expected");
      }
    }
    if (!options_.reject_other_messages) return OkStatus();
    // A wanted name shows that it is an Example, and nearly always the first slot has one.
    for (const size_t slot : slots_) {
      if (!slots[slot].empty()) return OkStatus();
    }
    return RefuseForeignRecord(record);
  }

  Status Malformed(std::string_view record, const char* place) const {
    return wire::MalformedRecord(is_sequence_ ? "SequenceExample" : "Example", record, place);
  }

  std::vector<FeatureSpec> features_;
  const std::vector<FeatureSpec> lists_;
  const bool is_sequence_;
  const ExampleParserOptions options_;
  const wire::MapScanner feature_scanner_;
  const wire::MapScanner list_scanner_;
  std::vector<size_t> slots_;  // For each column. Those of the lists follow those of the features.
  const std::shared_ptr<std::deque<std::string>> defaults_ =
      std::make_shared<std::deque<std::string>>();
};

StatusOr<ExampleParser> ExampleParser::ForExamples(std::vector<FeatureSpec> features,
                                                   const ExampleParserOptions& options) {
  for (const FeatureSpec& spec : features) FL_RETURN_IF_ERROR(CheckSpec(spec, false));
  return ExampleParser(std::make_shared<const Program>(std::move(features),
                                                       std::vector<FeatureSpec>(), false, options));
}

StatusOr<ExampleParser> ExampleParser::ForSequenceExamples(std::vector<FeatureSpec> context,
                                                           std::vector<FeatureSpec> feature_lists,
                                                           const ExampleParserOptions& options) {
  for (const FeatureSpec& spec : context) FL_RETURN_IF_ERROR(CheckSpec(spec, false));
  for (const FeatureSpec& spec : feature_lists) FL_RETURN_IF_ERROR(CheckSpec(spec, true));
  return ExampleParser(
      std::make_shared<const Program>(std::move(context), std::move(feature_lists), true, options));
}

StatusOr<std::vector<FeatureColumn>> ExampleParser::Parse(std::span<const std::string_view> records,
                                                          ExampleFault* fault) const {
  ExampleFault found;
  StatusOr<std::vector<FeatureColumn>> columns = program_->Parse(records, found);
  // An earlier record of the same tile may be bad too, in a column that had not had its turn.
  for (int64_t row = found.row / kTileRows * kTileRows; row < found.row; ++row) {
    ExampleFault earlier;
    if (auto alone = program_->Parse(records.subspan(row, 1), earlier); earlier.row == 0) {
      columns = std::move(alone);
      found = {row, earlier.misfit};
    }
  }
  if (found.row >= 0 && program_->options().reject_other_messages &&
      IsForeignRecord(records[found.row])) {
    columns = RefuseForeignRecord(records[found.row]);
    found.misfit = false;
  }
  if (fault != nullptr) *fault = found;
  return columns;
}

std::span<const FeatureSpec> ExampleParser::features() const { return program_->features(); }
std::span<const FeatureSpec> ExampleParser::feature_lists() const { return program_->lists(); }

}  // namespace feedline
