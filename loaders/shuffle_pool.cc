// The draws are those of a RandomShuffleQueue's store. The slots are not the queue's, which
// allocate for every string: here a record moves into the memory of the one that has just left.
#include <algorithm>

#include "feedline/loaders/stages.h"
#include "feedline/queues/row_store.h"

namespace feedline::loaders {
namespace {

constexpr int64_t kDrainedRows = 256;
constexpr size_t kLargestBlock = 256 << 10;
constexpr size_t kCacheLine = 64;

struct Slot {
  // Takes row `row` of a chunk.
  void Fill(const TensorList& chunk, size_t row) {
    const std::string_view value = chunk[kValues].flat<std::string_view>()[row];
    const std::string_view key =
        chunk.size() > kKeys ? chunk[kKeys].flat<std::string_view>()[row] : "";
    // One long record must not leave a slot large for good.
    if (bytes.capacity() > 4 * (value.size() + key.size() + kCacheLine)) std::string().swap(bytes);
    bytes.assign(value);
    if (!key.empty()) bytes.append(key);
    value_size = value.size();
    origin = reinterpret_cast<const Origin*>(chunk[kOrigins].data())[row];
  }

  std::string bytes;  // The value, then the key.
  size_t value_size = 0;
  Origin origin{};
};

// A store only passes its rows around.
Row* AsRow(Slot* slot) { return reinterpret_cast<Row*>(slot); }
Slot& AsSlot(Row* row) { return *reinterpret_cast<Slot*>(row); }

// Copies slots, one after another, into a new chunk.
class ChunkWriter {
 public:
  ChunkWriter(const ElementSpec& spec, std::span<Row* const> rows) : rows_(rows) {
    for (size_t i = 0; i < spec.dtypes.size(); ++i) {
      chunk_.emplace_back(spec.dtypes[i],
                          spec.shapes[i].dims().WithoutLeading().WithLeading(std::ssize(rows)));
    }
  }

  Status CopyNext() {
    Prefetch();
    const Slot& slot = AsSlot(rows_[done_]);
    const size_t size = slot.bytes.size();
    if (size > room_) {
      room_ = std::max(size, std::min(kLargestBlock, size * (rows_.size() - done_)));
      FL_ASSIGN_OR_RETURN(const BufferPtr block, Buffer::Allocate(room_));
      next_ = block->data();
      chunk_[kValues].KeepAlive(block);
      if (chunk_.size() > kKeys) chunk_[kKeys].KeepAlive(block);
    }
    const std::string_view copy(next_, slot.bytes.copy(next_, size));
    next_ += size;
    room_ -= size;
    chunk_[kValues].mutable_flat<std::string_view>()[done_] = copy.substr(0, slot.value_size);
    if (chunk_.size() > kKeys) {
      chunk_[kKeys].mutable_flat<std::string_view>()[done_] = copy.substr(slot.value_size);
    }
    reinterpret_cast<Origin*>(chunk_[kOrigins].mutable_data())[done_++] = slot.origin;
    return OkStatus();
  }

  StatusOr<TensorList> Finish() && {
    while (done_ < rows_.size()) FL_RETURN_IF_ERROR(CopyNext());
    return std::move(chunk_);
  }

 private:
  // Every draw misses the cache twice: at the slot and at its bytes.
  void Prefetch() const {
    constexpr size_t kAhead = 4;
    if (done_ + 2 * kAhead < rows_.size()) __builtin_prefetch(rows_[done_ + 2 * kAhead], 1);
    if (done_ + kAhead >= rows_.size()) return;
    const std::string& bytes = AsSlot(rows_[done_ + kAhead]).bytes;
    for (size_t at = 0; at < std::min(bytes.size(), 16 * kCacheLine); at += kCacheLine) {
      __builtin_prefetch(bytes.data() + at, 1);
    }
  }

  const std::span<Row* const> rows_;
  TensorList chunk_;
  size_t done_ = 0;
  char* next_ = nullptr;
  size_t room_ = 0;
};

class ShufflePool : public datasets::Stage {
 public:
  ShufflePool(datasets::StagePtr input, std::shared_ptr<const Plan> plan)
      : Stage(std::move(input)), plan_(std::move(plan)) {
    BeginPass();
  }

  StatusOr<bool> Next(datasets::Interruption& interruption, TensorList& element) override {
    // Records have left the pool by the time memory runs out, so that error must last.
    FL_RETURN_IF_ERROR(failure_);
    for (drawn_.clear(); drawn_.empty();) {
      StatusOr<bool> found = input().Next(interruption, element);
      const bool draining = !found.value_or(false);
      if (draining && (store_->size() == 0 || interruption.happened())) return found;
      StatusOr<TensorList> chunk = draining ? Drain() : Exchange(element);
      if (!chunk.ok()) return failure_ = chunk.status();
      element = *std::move(chunk);
    }
    return true;
  }

 private:
  // A record leaves each time one fills the pool, so the draws do not depend on the chunks. All are
  // made before any copying, which lets the slots be prefetched.
  StatusOr<TensorList> Exchange(const TensorList& chunk) {
    filled_.resize(chunk[kValues].dim(0));
    for (Row*& row : filled_) {
      store_->Add({&(row = TakeSlot()), 1});
      if (store_->size() < plan_->options.shuffle) continue;
      store_->Draw(1, drawn_);
      free_.push_back(drawn_.back());
    }
    ChunkWriter writer(spec(), drawn_);
    for (size_t row = 0; row < filled_.size(); ++row) {
      AsSlot(filled_[row]).Fill(chunk, row);
      if (row + drawn_.size() >= filled_.size()) FL_RETURN_IF_ERROR(writer.CopyNext());
    }
    return std::move(writer).Finish();
  }

  StatusOr<TensorList> Drain() {
    store_->Draw(std::min(store_->size(), kDrainedRows), drawn_);
    free_.insert(free_.end(), drawn_.begin(), drawn_.end());
    return ChunkWriter(spec(), drawn_).Finish();
  }

  Row* TakeSlot() {
    if (free_.empty()) return AsRow(&slots_.emplace_back());
    Row* row = free_.back();
    free_.pop_back();
    return row;
  }

  void BeginPass() { store_ = RowStore::Shuffled(*plan_->options.seed, plan_->SeedOfPass(pass_)); }

  void RewindOwn() override {
    store_->Draw(store_->size(), free_);
    ++pass_;
    BeginPass();
  }

  Status SaveOwn(State& state) override {
    FL_RETURN_IF_ERROR(failure_);
    std::vector<Row*> rows;
    store_->List(rows);
    FL_ASSIGN_OR_RETURN(TensorList chunk, ChunkWriter(spec(), rows).Finish());
    datasets::SaveElements({std::move(chunk)}, state);
    state.SetChild("random", store_->Save());
    state.SetInt("pass", pass_);
    return OkStatus();
  }

  Status RestoreOwn(const State& state) override {
    FL_ASSIGN_OR_RETURN(pass_, state.GetInt("pass", 0, int64_t{1} << 40));
    FL_ASSIGN_OR_RETURN(const State* random, state.GetChild("random"));
    FL_RETURN_IF_ERROR(store_->Restore(*random));
    FL_ASSIGN_OR_RETURN(const auto chunks, RestoreChunks(state, spec()));
    for (const TensorList& chunk : chunks) {
      for (int64_t i = 0; i < chunk[kValues].dim(0); ++i) {
        Row* const row = TakeSlot();
        AsSlot(row).Fill(chunk, i);
        store_->Add({&row, 1});
      }
    }
    return OkStatus();
  }

  const std::shared_ptr<const Plan> plan_;
  std::deque<Slot> slots_;
  std::unique_ptr<RowStore> store_;
  int64_t pass_ = 0;
  std::vector<Row*> free_;
  std::vector<Row*> filled_;
  std::vector<Row*> drawn_;
  Status failure_;
};

}  // namespace

datasets::StagePtr NewShufflePool(datasets::StagePtr input, std::shared_ptr<const Plan> plan) {
  return std::make_unique<ShufflePool>(std::move(input), std::move(plan));
}

}  // namespace feedline::loaders
