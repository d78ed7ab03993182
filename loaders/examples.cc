#include "feedline/loaders/examples.h"

#include <algorithm>

#include "feedline/formats/tfrecord.h"
#include "feedline/loaders/decode/advice.h"
#include "feedline/loaders/decode/column_tensors.h"
#include "feedline/loaders/decode/example_decoder.h"
#include "feedline/loaders/decode/example_inference.h"
#include "feedline/loaders/format.h"
#include "feedline/loaders/order/permutation.h"
#include "feedline/loaders/sequence.h"

namespace feedline {
namespace {

using Requests = std::vector<FeatureRequest>;

// The decoder of the features that were chosen, with advice for a record that does not fit them.
struct ChosenFeatures {
  StatusOr<TensorList> Decode(const Tensor& records, const loaders::ValueContext& rows) const {
    ExampleFault fault;
    StatusOr<TensorList> columns = decoder.Decode(records, rows, &fault);
    if (columns.ok() || !fault.misfit) return columns;
    const std::string advice = loaders::AdviceForMisfit(
        records.flat<std::string_view>()[fault.row], decoder.stored_columns(), inferred, takes_all);
    return Status(columns.status().code(), Cat(columns.status().message(), advice));
  }

  // `inferred`, for each of the decoder's columns. One that was inferred is stored as it is.
  std::vector<bool> InferredColumns() const {
    const std::vector<ColumnInfo>& stored = decoder.stored_columns();
    std::vector<bool> each;
    size_t next = 0;
    for (const ColumnInfo& column : decoder.columns()) {
      const bool begins_feature = next < stored.size() && stored[next].name == column.name &&
                                  stored[next].is_feature_list == column.is_feature_list;
      each.push_back(begins_feature && inferred[next++]);
    }
    return each;
  }

  loaders::ExampleDecoder decoder;
  std::vector<bool> inferred;  // For each of the decoder's stored columns.
  bool takes_all;
};

StatusOr<ChosenFeatures> Choose(const FeatureSelection& selection, loaders::KnownFeatures known,
                                bool sequences, const std::function<void(std::string_view)>& warn) {
  const bool all = selection.wants_all();
  const bool infers = selection.needs_inference();
  if (!sequences && (!selection.feature_lists.empty() || (all && !known.feature_lists.empty()))) {
    return errors::InvalidArgument("there are feature lists in ", known.source,
                                   "; use read_sequence_examples, or name the features to read");
  }
  FL_ASSIGN_OR_RETURN(
      const Requests features,
      loaders::Select(selection.features, all, std::move(known.features), known.source, warn));
  FL_ASSIGN_OR_RETURN(const Requests lists,
                      loaders::Select(selection.feature_lists, all, std::move(known.feature_lists),
                                      known.source, warn));
  std::vector<bool> inferred = loaders::WhichAreInferred(features, selection.features, infers);
  std::ranges::copy(loaders::WhichAreInferred(lists, selection.feature_lists, infers),
                    std::back_inserter(inferred));
  const ExampleParserOptions strictness{.reject_other_features = infers && all,
                                        .reject_other_messages = true};
  FL_ASSIGN_OR_RETURN(loaders::ExampleDecoder decoder,
                      loaders::ExampleDecoder::Create(features, lists, sequences, strictness));
  return ChosenFeatures{std::move(decoder), std::move(inferred), infers && all};
}

StatusOr<LoaderPtr> Read(LoaderOptions options, const FeatureSelection& selection, bool sequences) {
  FL_ASSIGN_OR_RETURN(options, loaders::Resolve(std::move(options)));
  FL_ASSIGN_OR_RETURN(loaders::KnownFeatures known, loaders::FromGivenSchema(options, selection));
  const bool infers = selection.needs_inference();
  loaders::ExampleSample sample;
  if (infers) {
    FL_ASSIGN_OR_RETURN(sample, loaders::SampleExamples(options, selection.infer_bytes));
    const std::string source =
        Cat(sample.coverage == loaders::Coverage::kAll ? "" : "what was looked at of ",
            loaders::DescribeFiles(options.files));
    FL_ASSIGN_OR_RETURN(known, loaders::FromSchema(InferSchema(sample.seen), "", source));
  }
  loaders::Format format{.name = sequences ? "sequence examples" : "examples",
                         .records = TfRecordFormat(),
                         .schema = known.schema};
  FL_ASSIGN_OR_RETURN(ChosenFeatures chosen,
                      Choose(selection, std::move(known), sequences, options.warn));
  const std::vector<ColumnInfo>& stored = chosen.decoder.stored_columns();
  FL_RETURN_IF_ERROR(loaders::CheckOneKindEach(
      sample.seen, stored, chosen.inferred, [&](const SpecInference::Place& place) {
        return DescribeRecord(options.files[place.file], place.index, place.offset);
      }));
  FL_RETURN_IF_ERROR(loaders::WarnOfAbsentColumns(options, selection.infer_bytes,
                                                  infers ? &sample : nullptr, stored));
  format.settings = chosen.decoder.settings();
  format.columns = chosen.decoder.columns();
  format.inferred = chosen.InferredColumns();
  format.is_random = chosen.decoder.is_random();
  format.decode = [chosen = std::move(chosen)](const loaders::RawBatch& records) {
    return chosen.Decode(records.values, loaders::ContextOfRecords(records));
  };
  return MakeLoader(std::move(options), std::move(format));
}

std::string DescribeRow(int64_t row) { return Cat("record ", row); }

StatusOr<SpecInference> LookAt(std::span<const std::string_view> records) {
  SpecInference seen;
  for (int64_t row = 0; row < std::ssize(records); ++row) {
    if (seen.Add(records[row], {0, row, row})) continue;
    return WithContext(WhyNoExample(records[row]), DescribeRow(row));
  }
  return seen;
}

}  // namespace

StatusOr<LoaderPtr> ReadExamples(LoaderOptions options, const FeatureSelection& selection) {
  return Read(std::move(options), selection, false);
}

StatusOr<LoaderPtr> ReadSequenceExamples(LoaderOptions options, const FeatureSelection& selection) {
  return Read(std::move(options), selection, true);
}

StatusOr<ParsedExamples> ParseExamples(const Tensor& records, const FeatureSelection& selection,
                                       const ParseOptions& options) {
  if (records.dtype() != DT_STRING || records.rank() != 1) {
    return errors::InvalidArgument("expected a vector of serialized Examples, found ",
                                   records.dtype(), records.shape());
  }
  const LoaderOptions reading{.warn = options.warn, .file_system = options.file_system};
  FL_ASSIGN_OR_RETURN(loaders::KnownFeatures known, loaders::FromGivenSchema(reading, selection));
  SpecInference seen;
  if (selection.needs_inference()) {
    FL_ASSIGN_OR_RETURN(seen, LookAt(records.flat<std::string_view>()));
    FL_ASSIGN_OR_RETURN(known, loaders::FromSchema(InferSchema(seen), "", "the records"));
  }
  FL_ASSIGN_OR_RETURN(const ChosenFeatures chosen,
                      Choose(selection, std::move(known), /*sequences=*/false, options.warn));
  FL_RETURN_IF_ERROR(loaders::CheckOneKindEach(
      seen, chosen.decoder.stored_columns(), chosen.inferred,
      [](const SpecInference::Place& place) { return DescribeRow(place.index); }));

  const bool draws_seed = !options.seed && chosen.decoder.is_random();
  const int64_t seed = draws_seed ? loaders::FreshSeed() : options.seed.value_or(0);
  WorkerPool workers(options.threads);
  const loaders::ValueContext rows{DescribeRow,
                                   [&](int64_t row) { return loaders::DrawsAt(seed, row); },
                                   options.warn, &workers};
  FL_ASSIGN_OR_RETURN(const TensorList tensors, chosen.Decode(records, rows));
  return ParsedExamples{chosen.decoder.columns(),
                        loaders::ToColumns(chosen.decoder.columns(), tensors)};
}

}  // namespace feedline
