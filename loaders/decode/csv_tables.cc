#include "feedline/loaders/decode/csv_tables.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "feedline/base/interruption.h"
#include "feedline/loaders/decode/advice.h"

namespace feedline::loaders {
namespace {

using table::TableFile;
using Columns = std::map<std::string, CsvTypeInference>;

// A thousand files that were saved alike would draw a thousand warnings.
std::function<void(std::string_view)> WithLimit(std::function<void(std::string_view)> warn) {
  return [warn = std::move(warn),
          given = std::make_shared<std::atomic<int64_t>>()](std::string_view message) {
    constexpr int64_t kMostWarnings = 20;
    const int64_t number = (*given)++;
    if (number < kMostWarnings) warn(message);
    if (number == kMostWarnings) warn("more files have such rows, and are no longer listed");
  };
}

// What one thread has seen.
class RowInference {
 public:
  int64_t file() const { return file_; }
  void Enter(int64_t file, const TableFile& table) {
    file_ = file;
    table_ = &table;
    by_cell_.clear();
    for (const std::string& name : table.layout().names) by_cell_.push_back(&columns[name]);
    if (!table.layout().decimal) open_files.insert(file);
    semicolons |= table.layout().dialect.delimiter == ';';
  }

  bool Add(std::string_view row) {
    if (!table_->Split(row, cells_).ok()) return false;
    const std::optional<char> decimal = table_->layout().decimal;
    for (size_t i = 0; i < cells_.size(); ++i) by_cell_[i]->Add(cells_[i], decimal);
    return true;
  }

  Columns columns;
  std::set<int64_t> open_files;  // Those whose decimal mark is open.
  bool semicolons = false;

 private:
  int64_t file_ = -1;
  const TableFile* table_ = nullptr;
  std::vector<CsvTypeInference*> by_cell_;
  std::vector<std::string_view> cells_;
};

struct Findings {
  MarkCounts marks() const {
    MarkCounts all;
    for (const auto& [name, column] : rows.columns) all.Add(column.marks());
    return all;
  }

  RowInference rows;
  Coverage coverage = Coverage::kPart;
};

StatusOr<Findings> Look(const LoaderOptions& options, std::optional<int64_t> bytes,
                        CsvTables& tables) {
  OfEachThread<RowInference> parts;
  Sampler sampler{.bytes = bytes};
  sampler.open = [&](FileSystem&, const std::string& path,
                     const CursorOptions& cursor) -> StatusOr<CursorPtr> {
    FL_ASSIGN_OR_RETURN(const TableFile* table, tables.Get(path));
    return table->OpenSample(cursor);
  };
  // The table of a row has been inspected.
  const auto table_of = [&](const Origin& origin) -> const TableFile& {
    return **tables.Get(options.files[origin.file]);
  };
  sampler.add = [&](int thread, std::string_view row, const Origin& origin) {
    RowInference& part = parts[thread].seen;
    if (part.file() != origin.file) part.Enter(origin.file, table_of(origin));
    return part.Add(row);
  };
  sampler.explain = [&](std::string_view row, const Origin& origin) {
    std::vector<std::string_view> cells;
    const TableFile& table = table_of(origin);
    return WithContext(table.Split(row, cells), table.DescribeRow(origin.index, origin.offset));
  };
  Findings all;
  FL_ASSIGN_OR_RETURN(all.coverage, SampleRecords(options, sampler));
  for (auto& part : parts) {
    for (const auto& [name, column] : part.seen.columns) all.rows.columns[name].Merge(column);
    all.rows.open_files.merge(part.seen.open_files);
    all.rows.semicolons |= part.seen.semicolons;
  }
  return all;
}

StatusOr<char> ChooseMark(const LoaderOptions& options, const Findings& findings) {
  for (const auto& [name, column] : findings.rows.columns) {
    if (findings.rows.open_files.size() > 1 && column.marks().points > 0 &&
        column.marks().commas > 0) {
      return errors::InvalidArgument(
          "the column ", Quote(name), " of ", DescribeFiles(options.files),
          " has both decimal points and decimal commas, and a loader's files share one mark; set ",
          "decimal, or give each kind of file a loader of its own");
    }
  }
  const MarkCounts marks = findings.marks();
  if (marks.commas != marks.points) return marks.commas > marks.points ? ',' : '.';
  if (!findings.rows.semicolons) return '.';
  // Spreadsheets write semicolons because the comma is taken.
  if (marks.doubtful_commas >= marks.doubtful_points) return ',';
  options.warn(Cat("in ", DescribeFiles(options.files),
                   ", a number such as 1.250 is read as 1.25, ",
                   "though its point may group thousands; set decimal to '.' or ','"));
  return '.';
}

}  // namespace

CsvTables::CsvTables(const LoaderOptions& options, CsvOptions csv)
    : files_(options.file_system),
      compression_(options.compression),
      csv_(std::move(csv)),
      warn_(WithLimit(options.warn)) {}

StatusOr<const TableFile*> CsvTables::Get(const std::string& path) {
  std::unique_lock lock(mutex_);
  if (const auto found = tables_.find(path); found != tables_.end()) return &found->second;
  lock.unlock();
  FL_ASSIGN_OR_RETURN(TableFile table,
                      TableFile::Inspect(*files_, path, compression_, csv_, warn_));
  lock.lock();
  const auto [kept, is_new] = tables_.try_emplace(path, std::move(table));
  lock.unlock();
  if (is_new) {
    for (const std::string& doubt : kept->second.layout().doubts) {
      warn_(Cat(Quote(path), ": ", doubt));
    }
  }
  return &kept->second;
}

StatusOr<CsvSample> SampleCsv(const LoaderOptions& options, std::optional<int64_t> bytes,
                              CsvTables& tables) {
  FL_ASSIGN_OR_RETURN(Findings findings, Look(options, bytes, tables));
  FL_ASSIGN_OR_RETURN(const char decimal, ChooseMark(options, findings));
  for (auto& [name, column] : findings.rows.columns) column.Settle(decimal);
  return CsvSample{std::move(findings.rows.columns), findings.coverage, decimal};
}

StatusOr<char> FindDecimalMark(const LoaderOptions& options, std::optional<int64_t> bytes,
                               CsvTables& tables) {
  constexpr int64_t kInspectedFiles = 16;
  constexpr int64_t kFirstLookBytes = 8 << 20;
  // Other faults are for the loader to report in their place.
  bool is_open = false;
  for (const int64_t file : SpreadOver(std::ssize(options.files), kInspectedFiles)) {
    const StatusOr<const TableFile*> table = tables.Get(options.files[file]);
    if (IsTransient(table.status()) || absl::IsFailedPrecondition(table.status())) {
      return table.status();
    }
    is_open = table.ok() && !(*table)->layout().decimal;
    if (is_open) break;
  }
  if (!is_open) return '.';
  StatusOr<Findings> findings =
      Look(options, std::min(bytes.value_or(kFirstLookBytes), kFirstLookBytes), tables);
  if (findings.ok() && findings->coverage == Coverage::kPart &&
      findings->marks().points == findings->marks().commas) {
    findings = Look(options, bytes, tables);
  }
  if (IsTransient(findings.status())) return findings.status();
  return findings.ok() ? ChooseMark(options, *findings) : StatusOr<char>('.');
}

}  // namespace feedline::loaders
