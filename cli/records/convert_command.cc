// feedline convert IN OUT
#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "feedline/base/interruption.h"
#include "feedline/base/worker_pool.h"
#include "feedline/cli/records/inputs.h"
#include "feedline/cli/records/json_records.h"
#include "feedline/cli/stop_signals.h"
#include "feedline/loaders/csv.h"
#include "feedline/loaders/records.h"
#include "feedline/writers/example_writer.h"
#include "feedline/writers/shard_set.h"

namespace feedline::cli {
namespace {

constexpr int64_t kRowsAtOnce = 4096;

std::string_view FormatByName(std::string_view path) {
  const std::string lower = absl::AsciiStrToLower(ToAbsl(path));
  std::string_view name = lower;
  if (name.ends_with(".gz")) name.remove_suffix(3);
  if (name.ends_with(".csv") || name.ends_with(".tsv")) return "csv";
  return name.ends_with(".jsonl") || name.ends_with(".ndjson") || name.ends_with(".json")
             ? "jsonl"
             : "tfrecord";
}

// The CSV loader gives NaN for an empty cell.
void LeaveOutNans(TableColumn& column) {
  if (column.values.dtype() != DT_DOUBLE) return;
  column.present = {Tensor(DT_BOOL, column.values.shape())};
  std::ranges::transform(column.values.flat<double>(),
                         column.present[0].mutable_flat<bool>().begin(),
                         [](double value) { return !std::isnan(value); });
}

class ConvertCommand final : public Command {
 public:
  void Declare(Arguments& arguments) override {
    inputs_.DeclareOne(arguments);
    arguments.AddText(
        {"OUT",
         "The new file, or NAME@N for N shards; GZIP if it ends in .gz, ZLIB in .z, .zz or .zlib"},
        target_);
    arguments.AddText(
        {"--from", "csv, jsonl or tfrecord; the default goes by the name of IN", "FORMAT"},
        format_);
    arguments.AddFlag({"--float32", "Round the numbers that float32 cannot hold"}, rounds_);
    arguments.AddList({"--raw", "Keep this CSV column exact, as the bytes of a float64", "NAME"},
                      raw_);
    arguments.AddFlag({"--force", "Replace OUT if it exists"}, force_);
    inputs_.DeclareSkipping(arguments);
    arguments.SetExamples(
        {"feedline convert trips.csv trips@4.tfrecord --float32",
         "feedline convert 'parts/*' train@16.tfrecord.gz",
         "feedline cat a.tfrecord | head | feedline convert --from jsonl - b.tfrecord"});
  }

  Status Check() const override {
    if (!format_.empty() && format_ != "csv" && format_ != "jsonl" && format_ != "tfrecord") {
      return errors::InvalidArgument("--from must be csv, jsonl or tfrecord, found ",
                                     Quote(format_));
    }
    if (FormatByName(target_) != "tfrecord") {
      return errors::InvalidArgument("OUT holds TFRecords, and is named ", Quote(target_),
                                     "; cat prints JSON lines");
    }
    FL_ASSIGN_OR_RETURN(const std::vector<std::string> names, writers::FilesNamedBy(target_));
    for (const std::string& name : names) {
      if (force_ || DefaultFileSystem()->Stat(name).value_or(FileInfo()).size == 0) continue;
      return errors::InvalidArgument(Quote(name), " exists; name a new file, or add --force");
    }
    return inputs_.Check();
  }

  StatusOr<int> Run(Output& out) override {
    FL_ASSIGN_OR_RETURN(LoaderOptions options, inputs_.AsLoaderOptions());
    options.batch_size = kRowsAtOnce;
    FL_ASSIGN_OR_RETURN(const std::string_view format, FormatOf(options.files));
    const StopSignals signals(StopSignals::kUsualPatience);
    const ScopedInterruption interruption(signals);
    const Status status =
        format == "csv" ? FromCsv(options) : FromRecords(options, format == "jsonl", out);
    progress_.Erase();
    if (!status.ok() && signals.received() != 0) {
      Report(Cat("stopped; ", Quote(target_), " was not written"));
      return signals.exit_code();
    }
    FL_RETURN_IF_ERROR(WithContext(status, Cat(Quote(target_), " was not written")));
    Report(Cat("wrote ", Counted(records_, "record"), " to ", Quote(target_), " in ",
               progress_.TimeAndRate(records_, "record")));
    return 0;
  }

 private:
  StatusOr<std::string_view> FormatOf(const std::vector<std::string>& paths) const {
    if (paths.empty()) return errors::InvalidArgument("IN stands for no file");
    const std::string_view format = format_.empty() ? FormatByName(paths[0]) : format_;
    for (const std::string& path : paths) {
      if (!format_.empty() || FormatByName(path) == format) continue;
      return errors::InvalidArgument(Quote(paths[0]), " and ", Quote(path),
                                     " seem to differ in format; add --from");
    }
    if (!raw_.empty() && format != "csv") return errors::InvalidArgument("--raw is for CSV files");
    return format;
  }

  Status Count(int64_t records) {
    records_ += records;
    if (progress_.Due())
      progress_.Show(
          Cat(Counted(records_, "record"), ", ", progress_.TimeAndRate(records_, "record")));
    return ScopedInterruption::Check();
  }

  StatusOr<WriterOptions> OptionsFor(const std::vector<ColumnInfo>& columns) const {
    WriterOptions options;
    for (const std::string& name : raw_) {
      const auto column = std::ranges::find(columns, name, &ColumnInfo::name);
      if (column == columns.end())
        return errors::InvalidArgument("--raw: there is no column ", Quote(name));
    }
    for (const ColumnInfo& column : columns) {
      if (std::ranges::count(raw_, column.name) > 0) {
        options.features.push_back(
            {.name = column.name, .dtype = DT_DOUBLE, .encoding = FeatureEncoding::kRaw});
      } else if (rounds_ && column.dtype == DT_DOUBLE) {
        options.features.push_back({column.name, DT_FLOAT});
      }
    }
    return options;
  }

  Status FromCsv(const LoaderOptions& reading) {
    FL_ASSIGN_OR_RETURN(const LoaderPtr loader, ReadCsv(reading));
    FL_ASSIGN_OR_RETURN(WriterOptions options, OptionsFor(loader->columns()));
    options.threads = reading.threads;
    FL_ASSIGN_OR_RETURN(const auto writer, ExampleWriter::Create(target_, std::move(options)));
    const auto advise = [](const Status& status) {
      if (status.message().find("float32") == absl::string_view::npos) return status;
      return Status(status.code(),
                    Cat(status.message(), "; here those are --float32 and --raw NAME"));
    };
    while (true) {
      FL_ASSIGN_OR_RETURN(const auto batch, loader->Peek());
      if (batch == nullptr) return advise(writer->Close());
      Table table = ToTable(loader->columns(), *batch);
      std::ranges::for_each(table, LeaveOutNans);
      FL_RETURN_IF_ERROR(advise(writer->Write(table)));
      FL_RETURN_IF_ERROR(Count(writers::CountRows(table[0])));
      loader->Pop();
    }
  }

  Status FromRecords(const LoaderOptions& reading, bool are_json, Output& out) {
    WorkerPool workers(reading.threads);
    const std::shared_ptr<FileSystem> files = DefaultFileSystem();
    FL_ASSIGN_OR_RETURN(const auto shards,
                        writers::ShardSet::Create(*files, target_, {.workers = &workers}));
    if (are_json) {
      JsonRecords encoder(rounds_);
      for (const std::string& path : reading.files)
        FL_RETURN_IF_ERROR(FromJson(reading, path, encoder, *shards));
      return shards->Publish();
    }
    ScanSteps steps;
    steps.work = [&](const Piece& piece) {
      return Delivery{
          [&, frames = writers::FrameRecords(piece.records.values)]() -> StatusOr<Flow> {
            FL_RETURN_IF_ERROR(frames.status());
            FL_RETURN_IF_ERROR(ScopedInterruption::Check());
            FL_RETURN_IF_ERROR(shards->Write(*frames));
            return Flow::kGoOn;
          },
          piece.bytes()};
    };
    FL_RETURN_IF_ERROR(inputs_.Scan(reading.files, steps, out));
    records_ = shards->records();
    return shards->Publish();
  }

  Status FromJson(LoaderOptions reading, const std::string& path, JsonRecords& encoder,
                  writers::ShardSet& shards) {
    reading.files = {path};
    reading.batch_size = kRowsAtOnce / 4;
    FL_ASSIGN_OR_RETURN(const LoaderPtr loader, ReadLines(std::move(reading)));
    for (size_t first_line = 1;; loader->Pop()) {
      FL_ASSIGN_OR_RETURN(const auto batch, loader->Peek());
      if (batch == nullptr) return OkStatus();
      const std::span<const std::string_view> lines = (*batch)[0].values.flat<std::string_view>();
      size_t bad_line = 0;
      const StatusOr<std::vector<std::string>> records = encoder.Encode(lines, bad_line);
      FL_RETURN_IF_ERROR(
          WithContext(records.status(), Cat("line ", first_line + bad_line, " of ", Quote(path))));
      const std::vector<std::string_view> views(records->begin(), records->end());
      FL_ASSIGN_OR_RETURN(const writers::Frames frames, writers::FrameRecords(views));
      FL_RETURN_IF_ERROR(shards.Write(frames));
      FL_RETURN_IF_ERROR(Count(std::ssize(views)));
      first_line += lines.size();
    }
  }

  Inputs inputs_;
  std::string target_;
  std::string format_;
  std::vector<std::string> raw_;
  bool rounds_ = false;
  bool force_ = false;

  Progress progress_{/*wanted=*/true};
  int64_t records_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeConvertCommand() { return std::make_unique<ConvertCommand>(); }

}  // namespace feedline::cli
