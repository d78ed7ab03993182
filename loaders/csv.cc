#include "feedline/loaders/csv.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/str_join.h"
#include "feedline/loaders/decode/advice.h"
#include "feedline/loaders/decode/csv_columns.h"
#include "feedline/loaders/decode/csv_tables.h"
#include "feedline/loaders/format.h"

namespace feedline {
namespace {

using loaders::CsvColumn;
using loaders::CsvColumnWriter;
using loaders::CsvTables;
using table::TableFile;
using Requests = std::vector<FeatureRequest>;

StatusOr<std::vector<std::string>> FirstHeader(const LoaderOptions& options, CsvTables& tables) {
  for (const std::string& path : options.files) {
    FL_ASSIGN_OR_RETURN(const TableFile* table, tables.Get(path));
    if (!table->layout().names.empty()) return table->layout().names;
  }
  return std::vector<std::string>();
}

Requests InferredColumns(const LoaderOptions& options, const FeatureSelection& selection,
                         const std::vector<std::string>& names, loaders::CsvSample& sample) {
  Requests requests;
  for (const std::string& name : names) {
    requests.push_back(sample.columns[name].Result(name));
    const std::optional<std::string> word = sample.columns[name].StrayWord();
    const auto request = std::ranges::find(selection.features, name, &FeatureRequest::name);
    const bool listed = request != selection.features.end();
    if (word && (listed ? request->dtype == DT_INVALID : selection.wants_all())) {
      options.warn(Cat("the column ", Quote(name), " is mostly numbers, and is read as strings ",
                       "because of values such as ", Quote(*word, 80)));
    }
  }
  return requests;
}

bool HasFractions(const FeatureRequest& feature) {
  return feature.dtype == DT_FLOAT || feature.dtype == DT_DOUBLE;
}

struct Decoder {
  // One file, and the cell that each feature has in its rows.
  struct Source {
    const TableFile* table = nullptr;
    std::vector<size_t> cells;
    char decimal = '.';
  };

  StatusOr<Source> SourceOf(const std::string& path) const {
    Source source;
    FL_ASSIGN_OR_RETURN(source.table, tables->Get(path));
    source.decimal = source.table->layout().decimal.value_or(decimal);
    const std::vector<std::string>& names = source.table->layout().names;
    std::multimap<std::string_view, size_t> places;
    for (const std::string& name : names) places.emplace(name, places.size());
    for (const auto& [feature, guarded] : *columns) {
      if (const size_t count = places.count(feature.name); count != 1) {
        const auto nearest = count == 0 ? loaders::NearestName(feature.name, names) : std::nullopt;
        return errors::InvalidArgument(Quote(path), ": expected one column ", Quote(feature.name),
                                       ", found ", count, " in the header ",
                                       Quote(absl::StrJoin(names, ", ")),
                                       nearest ? Cat("; the nearest is ", Quote(*nearest)) : "");
      }
      source.cells.push_back(places.extract(feature.name).mapped());
    }
    if (!reject_others || places.empty()) return source;
    return errors::InvalidArgument(Quote(path), " has a column ", Quote(places.begin()->first),
                                   " that the first file lacks; name the columns to read");
  }

  StatusOr<TensorList> operator()(const loaders::RawBatch& records) const {
    std::map<int64_t, Source> sources;
    std::array<int64_t, 16> seen;  // Spares nearly all rows the search of the map.
    seen.fill(-1);
    for (size_t row = 0; row < records.origins.size(); ++row) {
      const int64_t file = records.origins[row].file;
      if (std::exchange(seen[file % seen.size()], file) == file) continue;
      const auto [source, is_new] = sources.try_emplace(file);
      if (is_new) {
        FL_ASSIGN_OR_RETURN(source->second, SourceOf(records.path(row)));
      }
    }
    if (const Source* source = Uniform(sources)) {
      std::optional<TensorList> parsed = loaders::ParsePlainRows(
          records.values, source->table->layout().dialect, *columns, source->cells);
      if (parsed) return *std::move(parsed);
    }
    return DecodeCellByCell(records, sources);
  }

  // A source that stands for all of them, if they are alike, with decimal points, and all their
  // cells are wanted.
  static const Source* Uniform(const std::map<int64_t, Source>& sources) {
    if (sources.empty()) return nullptr;
    const Source& first = sources.begin()->second;
    for (const auto& [file, source] : sources) {
      const table::Layout& layout = source.table->layout();
      if (layout.dialect != first.table->layout().dialect || source.cells != first.cells ||
          source.cells.size() != layout.names.size() || source.decimal != '.') {
        return nullptr;
      }
    }
    return &first;
  }

  StatusOr<TensorList> DecodeCellByCell(const loaders::RawBatch& records,
                                        const std::map<int64_t, Source>& sources) const {
    std::vector<CsvColumnWriter> writers;
    for (const CsvColumn& column : *columns) {
      FL_ASSIGN_OR_RETURN(CsvColumnWriter writer, CsvColumnWriter::Create(column, records.values));
      writers.push_back(std::move(writer));
    }
    std::vector<std::string_view> cells;
    const std::span<const std::string_view> rows = records.views();
    for (size_t row = 0; row < rows.size(); ++row) {
      const Source& source = sources.at(records.origins[row].file);
      if (const Status status = AddRow(rows[row], source, cells, writers); !status.ok()) {
        const loaders::Origin& origin = records.origins[row];
        return WithContext(status, source.table->DescribeRow(origin.index, origin.offset));
      }
    }
    TensorList out;
    for (CsvColumnWriter& writer : writers) std::move(writer).Finish(out);
    return out;
  }

  Status AddRow(std::string_view row, const Source& source, std::vector<std::string_view>& cells,
                std::vector<CsvColumnWriter>& writers) const {
    FL_RETURN_IF_ERROR(source.table->Split(row, cells));
    const CsvDialect& dialect = source.table->layout().dialect;
    for (size_t i = 0; i < source.cells.size(); ++i) {
      const std::string_view cell = cells[source.cells[i]];
      if (writers[i].Add(row, cell, dialect, source.decimal)) [[likely]]
        continue;
      const auto& [feature, guarded] = (*columns)[i];
      const std::string declaration =
          Cat("overrides={", loaders::PythonString(feature.name), ": ",
              loaders::PythonType(loaders::TypeToDeclare(cell, source.decimal)), '}');
      return errors::InvalidArgument(
          "column ", Quote(feature.name), ": ", writers[i].Explain(cell, source.decimal),
          guarded && feature.dtype != DT_STRING ? loaders::HowToDeclare(declaration) : "");
    }
    return OkStatus();
  }

  std::shared_ptr<CsvTables> tables;
  std::shared_ptr<const std::vector<CsvColumn>> columns;
  char decimal;  // Of the files that leave it open.
  bool reject_others;
};

Status CheckOptions(const CsvOptions& csv, const FeatureSelection& selection) {
  if (!selection.feature_lists.empty()) return errors::InvalidArgument("CSV has no feature lists");
  const auto ends_line = [](std::optional<char> c) { return c == '\n' || c == '\r'; };
  if (csv.delimiter == csv.quote.value_or('"') || ends_line(csv.delimiter)) {
    return errors::InvalidArgument("the delimiter cannot be a quote or a line ending");
  }
  for (const std::optional<char> mark : {csv.quote, csv.escape}) {
    if (mark && (ends_line(mark) || mark == ' ' || mark == csv.delimiter.value_or(','))) {
      return errors::InvalidArgument(
          "quote and escape cannot be the delimiter, a space or a line ending");
    }
  }
  if (csv.decimal && csv.decimal != '.' && csv.decimal != ',') {
    return errors::InvalidArgument("decimal must be '.' or ',', found ", Quote({&*csv.decimal, 1}));
  }
  if (csv.skip_lines.value_or(0) >= 0) return OkStatus();
  return errors::InvalidArgument("skip_lines must be at least 0, found ", *csv.skip_lines);
}

// Saved state holds it. A quote of '"' gives the same rows whether it is set or not.
std::string Describe(const CsvOptions& csv) {
  const char quote = csv.quote.value_or('"');
  return Cat(
      "delimiter=", csv.delimiter.value_or('?'), " decimal=", csv.decimal.value_or('?'),
      " encoding=", csv.encoding, " skip_lines=", csv.skip_lines ? Cat(*csv.skip_lines) : "?",
      " names=", absl::StrJoin(csv.names, ","), ' ', quote == '"' ? "" : Cat("quote=", quote, ' '),
      csv.escape ? Cat("escape=", *csv.escape, ' ') : "");
}

}  // namespace

StatusOr<LoaderPtr> ReadCsv(LoaderOptions options, const FeatureSelection& selection,
                            const CsvOptions& csv) {
  FL_RETURN_IF_ERROR(CheckOptions(csv, selection));
  FL_ASSIGN_OR_RETURN(options, loaders::Resolve(std::move(options)));
  const auto tables = std::make_shared<CsvTables>(options, csv);
  loaders::Format format{.name = "csv"};
  format.records.open = [tables](FileSystem&, const std::string& path,
                                 const CursorOptions& cursor) -> StatusOr<CursorPtr> {
    FL_ASSIGN_OR_RETURN(const TableFile* table, tables->Get(path));
    return table->OpenRows(cursor);
  };

  const bool infers = selection.needs_inference();
  FL_ASSIGN_OR_RETURN(loaders::KnownFeatures known, loaders::FromGivenSchema(options, selection));
  format.schema = known.schema;
  loaders::CsvSample sample;
  if (infers) {
    FL_ASSIGN_OR_RETURN(const std::vector<std::string> names, FirstHeader(options, *tables));
    FL_ASSIGN_OR_RETURN(sample, loaders::SampleCsv(options, selection.infer_bytes, *tables));
    known.features = InferredColumns(options, selection, names, sample);
    known.source = Quote(options.files[0]);
  }
  FL_ASSIGN_OR_RETURN(const Requests features,
                      loaders::Select(selection.features, selection.wants_all(),
                                      std::move(known.features), known.source, options.warn));
  format.inferred = loaders::WhichAreInferred(features, selection.features, infers);
  auto columns = std::make_shared<std::vector<CsvColumn>>();
  for (const FeatureRequest& feature : features) {
    FL_RETURN_IF_ERROR(loaders::CheckCsvFeature(feature));
    format.columns.push_back({feature.name, feature.dtype, feature.shape ? 0 : 1,
                              feature.shape.value_or(Shape()), false, feature.default_value});
    format.columns.back().is_optional_scalar = !feature.shape;
    columns->push_back(
        {feature, format.inferred[columns->size()] && sample.coverage == loaders::Coverage::kPart});
  }
  if (!infers && !csv.decimal && std::ranges::any_of(features, HasFractions)) {
    FL_ASSIGN_OR_RETURN(sample.decimal,
                        loaders::FindDecimalMark(options, selection.infer_bytes, *tables));
  }
  format.settings = Describe(csv) + loaders::DescribeDefaults(features);
  format.decode =
      Decoder{tables, std::move(columns), sample.decimal, infers && selection.wants_all()};
  return MakeLoader(std::move(options), std::move(format));
}

}  // namespace feedline
