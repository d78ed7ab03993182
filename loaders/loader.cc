// One worker at a time makes batches of undecoded records, and all of them decode.
#include <algorithm>
#include <set>

#include "feedline/base/interruption.h"
#include "feedline/base/out_of_memory.h"
#include "feedline/base/worker_pool.h"
#include "feedline/io/storage/url.h"
#include "feedline/loaders/decode/arrays.h"
#include "feedline/loaders/decode/column_tensors.h"
#include "feedline/loaders/loader_dataset.h"
#include "feedline/loaders/mapped_batches.h"
#include "feedline/loaders/order/indexed_sequence.h"
#include "feedline/loaders/order/indexed_state.h"
#include "feedline/loaders/order/stream_sequence.h"
#include "feedline/runtime/resource/philox.h"

namespace feedline::loaders {
namespace {

// Another batch is begun only while those ahead hold less than this.
constexpr size_t kBytesAhead = 48 << 20;
// Beyond this many, reading is what holds a loader back.
constexpr int kMostThreads = 64;
constexpr int kMostDecoding = 16;

// What a row is known to take once it is decoded, which for a small image may be far more.
size_t DenseRowBytes(const std::vector<ColumnInfo>& columns) {
  double bytes = 0;
  for (const ColumnInfo& column : columns) {
    if (column.ragged_rank > 0) continue;
    bytes += static_cast<double>(column.inner_shape.CheckedNumElements().value_or(0)) *
             static_cast<double>(ElementSize(column.dtype));
  }
  return static_cast<size_t>(std::min<double>(bytes, kBytesAhead));
}

// It follows the last batch.
struct Ending final : OrderedWindow::Item {
  Status status;
};

// The threads and the batches ahead, from one place up to the end or an error.
class Run {
 public:
  Run(Sequence& sequence, const LoaderOptions& options, const Format& format)
      : row_bytes_(DenseRowBytes(format.columns)),
        workers_(std::min(ThreadsFor(options.threads), kMostThreads)),
        source_(sequence.Start(workers_)),
        window_({.workers = &workers_,
                 .threads = workers_.threads(),
                 .most_bytes = kBytesAhead,
                 .most_items = static_cast<size_t>(std::min(workers_.threads(), kMostDecoding) + 4),
                 .consumer_produces = false,
                 .meter = options.meter.get()}),
        stream_(window_.Add([this] { return Produce(); })) {}

  BatchSource& source() { return *source_; }

  StatusOr<OrderedWindow::ItemPtr> Take() {
    FL_RETURN_IF_ERROR(window_.Front(stream_).status());
    return window_.Pop(stream_);
  }

 private:
  StatusOr<OrderedWindow::ItemPtr> Produce() {
    const ScopedActivity activity(Activity::kDecoding);
    auto ending = std::make_unique<Ending>();  // Now, since there may be no memory afterwards.
    StatusOr<std::unique_ptr<Batch>> batch = CatchOutOfMemory([&] { return source_->Next(); });
    if (batch.ok() && *batch != nullptr) {
      (*batch)->needs_finish = true;
      (*batch)->workers = open_workers_;
      (*batch)->bytes = std::max<size_t>((*batch)->bytes, (*batch)->rows * row_bytes_);
      return *std::move(batch);
    }
    ending->status = batch.status();
    ending->last = true;
    open_workers_ = nullptr;
    return ending;
  }

  const size_t row_bytes_;
  WorkerPool workers_;
  // They retire once the last batch has been made and decoded.
  std::shared_ptr<WorkerPool> open_workers_{&workers_, std::mem_fn(&WorkerPool::Retire)};
  const std::unique_ptr<BatchSource> source_;
  OrderedWindow window_;
  OrderedWindow::Stream* const stream_;
};

class SequenceLoader final : public Loader {
 public:
  SequenceLoader(std::unique_ptr<Sequence> sequence, LoaderOptions options, Format format,
                 MappingPtr mapping = nullptr)
      : options_(std::move(options)),
        format_(std::move(format)),
        sequence_(std::move(sequence)),
        mapping_(std::move(mapping)) {
    if (const PlanPtr mix = sequence_->plan(); mix != nullptr && mix->is_mix) {
      for (const IndexedSource& source : mix->sources) mixed_.insert(source.data->options.meter);
    }
  }

  const std::vector<ColumnInfo>& columns() const override {
    return mapping_ != nullptr ? mapping_->columns : format_.columns;
  }
  const std::vector<std::string>& files() const override { return options_.files; }
  const SchemaPtr& schema() const override { return format_.schema; }
  int64_t skipped() const override { return sequence_->skipped(); }
  PlanPtr plan() const override { return sequence_->plan(); }
  MappingPtr mapping() const override { return mapping_; }

  bool HasPipe() const override {
    return plan() == nullptr && std::ranges::any_of(files(), [&](const std::string& path) {
             return !IsRemote(path) && options_.file_system->Stat(path).value_or(FileInfo()).kind ==
                                           FileInfo::Kind::kStream;
           });
  }

  Status SetMapping(MappingPtr mapping) override {
    // What has been read ahead can stay if nobody has seen it.
    if (mapped_ != nullptr || front_ != nullptr) {
      if (HasPipe()) {
        return errors::FailedPrecondition(
            "the batches ahead came from a pipe, and cannot be made again with another function or "
            "none");
      }
      Stop();
    }
    mapping_ = std::move(mapping);
    return OkStatus();
  }

  LoaderPtr Fresh() const override {
    return std::make_unique<SequenceLoader>(sequence_->Fresh(), options_, format_, mapping_);
  }

  ReadStats stats() const override {
    ReadStats stats = options_.meter->stats();
    for (const std::shared_ptr<Meter>& meter : mixed_) {
      const ReadStats more = meter->stats();
      stats.bytes += more.bytes;
      stats.requests += more.requests;
      stats.retries += more.retries;
    }
    return stats;
  }

  StatusOr<int64_t> Length() const override {
    if (plan() == nullptr) {
      return errors::FailedPrecondition(
          "a loader has a length only if it is indexed, as by index=True or shuffle=True");
    }
    const Steps steps = plan()->StepsOfPass(0);
    if (steps.end() < kEndless) return steps.CountFrom(0);
    return errors::FailedPrecondition("this loader has no end, and so no length");
  }

  StatusOr<int64_t> Seek(const Route& route) override {
    if (plan() == nullptr) return errors::FailedPrecondition("the loader is not indexed");
    Stop();
    return sequence_->Seek(route);
  }

  Dataset dataset() const override {
    const bool all_full = options_.drop_remainder && mapping_ == nullptr;
    return DatasetOf([start = std::shared_ptr<const Loader>(Fresh())] { return start->Fresh(); },
                     columns(), all_full ? options_.batch_size : -1);
  }

  StatusOr<bool> Next(ColumnBatch& batch, const std::function<bool()>& interrupted) override {
    const auto check = [&] {
      return interrupted && interrupted() ? errors::Cancelled("interrupted") : OkStatus();
    };
    const ScopedInterruption interruption(check);
    return CatchOutOfMemory([&]() -> StatusOr<bool> {
      FL_ASSIGN_OR_RETURN(const std::shared_ptr<const ColumnBatch> next, Peek());
      batch = next != nullptr ? *next : ColumnBatch();
      if (next != nullptr) Pop();
      return next != nullptr;
    });
  }

  StatusOr<std::shared_ptr<const ColumnBatch>> Peek() override {
    const ScopedMeter meter(*options_.meter);
    if (left_at_) options_.meter->Spend(Activity::kConsumer, Meter::Clock::now() - *left_at_);
    const Status status = CatchOutOfMemory([&] { return Prepare(); });
    left_at_ = columns_ != nullptr ? std::optional(Meter::Clock::now()) : std::nullopt;
    FL_RETURN_IF_ERROR(status);
    return columns_;
  }

  void Pop() override {
    Batch& batch = static_cast<Batch&>(*front_);
    sequence_->Advance(batch);
    options_.meter->Count(Tally::kRecords, batch.rows);
    front_ = nullptr;
    columns_ = nullptr;
  }

  void Rewind() override {
    Stop();
    sequence_->Rewind();
  }

  StatusOr<LoaderPtr> ForRange(std::string path, ByteRange range) const override {
    if (!format_.records.has_ranges) {
      return errors::Unimplemented("the ", format_.name, " loader has no byte ranges");
    }
    if (plan() != nullptr) return errors::Unimplemented("an indexed loader has no byte ranges");
    Recipe part{options_, format_, range};
    part.options.files = {std::move(path)};
    part.options.shard_index = 0;
    part.options.shard_count = 1;
    return std::make_unique<SequenceLoader>(NewStreamSequence(part), part.options, format_,
                                            mapping_);
  }

  StatusOr<std::string> Save() override {
    return CatchOutOfMemory([&] { return sequence_->Save(); });
  }

  Status Restore(std::string_view saved) override {
    if (IsIndexedState(saved) && plan() == nullptr) {
      return errors::FailedPrecondition("the state is of an indexed loader, and this is not one");
    }
    if (!IsIndexedState(saved) && plan() != nullptr) {
      return errors::FailedPrecondition(
          "this loader is indexed, and the state is not of such a one; resume it with the options "
          "that it was saved with");
    }
    FL_RETURN_IF_ERROR(CatchOutOfMemory([&] { return sequence_->Restore(saved); }));
    Stop();
    return OkStatus();
  }

 private:
  // Sets `columns_`, unless the loader has ended.
  Status Prepare() {
    if (columns_ != nullptr || ended_) return OkStatus();
    FL_RETURN_IF_ERROR(error_);
    if (run_ == nullptr) {
      FL_RETURN_IF_ERROR(sequence_->Open());
      run_ = std::make_unique<Run>(*sequence_, options_, format_);
    }
    if (mapping_ != nullptr && mapped_ == nullptr) {
      mapped_ = std::make_unique<MappedBatches>([run = run_.get()] { return run->Take(); },
                                                format_.columns, *mapping_, *options_.meter);
    }
    if (front_ == nullptr) {
      FL_ASSIGN_OR_RETURN(front_, mapped_ != nullptr ? mapped_->Take() : run_->Take());
    }
    if (front_->last) {
      Status status = static_cast<Ending&>(*front_).status;
      if (status.ok()) sequence_->Finish(run_->source());
      return End(std::move(status));
    }
    StatusOr<TensorList>& decoded = static_cast<Batch&>(*front_).columns;
    if (!decoded.ok()) return End(decoded.status());
    columns_ = std::make_shared<const ColumnBatch>(ToColumns(columns(), *decoded));
    decoded->clear();
    return OkStatus();
  }

  // An error that may pass is not kept, so the next call reads on from the consumer's place.
  Status End(Status status) {
    Stop();
    ended_ = status.ok();
    if (!IsTransient(status) || (mapping_ != nullptr && HasPipe())) error_ = status;
    return status;
  }

  void Stop() {
    columns_ = nullptr;
    front_ = nullptr;
    mapped_ = nullptr;
    run_ = nullptr;
    ended_ = false;
    error_ = OkStatus();
  }

  const LoaderOptions options_;
  const Format format_;
  const std::unique_ptr<Sequence> sequence_;
  std::set<std::shared_ptr<Meter>> mixed_;  // They count the requests of a mix's sources.
  MappingPtr mapping_;
  std::unique_ptr<Run> run_;
  std::unique_ptr<MappedBatches> mapped_;  // It takes from the run.
  // What has left the run and is not delivered.
  OrderedWindow::ItemPtr front_;
  std::shared_ptr<const ColumnBatch> columns_;
  bool ended_ = false;
  Status error_;
  std::optional<Meter::Clock::time_point> left_at_;  // When the consumer was last given a batch.
};

}  // namespace

void Batch::Finish() {
  const ScopedActivity activity(Activity::kDecoding);
  columns = CatchOutOfMemory([&] { return Decode(); });
  workers = nullptr;
  if (!columns.ok()) return;
  size_t decoded = 0;
  bool holds_records = false;
  for (const Tensor& column : *columns) {
    decoded += column.byte_size() + ArrayBytes(column);
    holds_records |= column.dtype() == DT_STRING;
  }
  bytes = decoded + (holds_records ? bytes : 0);
}

int64_t FreshSeed() {
  Philox random = Philox::FromSeeds(0, 0);
  const uint64_t high = random.NextUint32();
  return static_cast<int64_t>(high << 32 | random.NextUint32());
}

LoaderPtr LoaderOf(std::unique_ptr<Sequence> sequence, LoaderOptions options, Format format) {
  return std::make_unique<SequenceLoader>(std::move(sequence), std::move(options),
                                          std::move(format));
}

StatusOr<LoaderPtr> MakeLoader(LoaderOptions options, Format format) {
  if (options.order != Order::kStreamed) {
    FL_ASSIGN_OR_RETURN(IndexPtr index, Index::Open(options, format));
    return MakeIndexedLoader(std::move(options), std::move(format), AllRecords(std::move(index)));
  }
  std::unique_ptr<Sequence> sequence = NewStreamSequence({options, format});
  return LoaderOf(std::move(sequence), std::move(options), std::move(format));
}

}  // namespace feedline::loaders
