// ShuffleDataset, with TensorFlow's order for the same seeds.
#include <limits>
#include <ranges>

#include "feedline/datasets/stages.h"
#include "feedline/io/memory/prefetch.h"
#include "feedline/io/memory/slot_pool.h"
#include "feedline/runtime/resource/philox.h"

namespace feedline::datasets {
namespace {

// TensorFlow's buffer size for "all of the input".
constexpr int64_t kWholeInput = -2;
// Shorter strings are copied, since each would keep a whole read buffer alive.
constexpr size_t kLongestCopiedStrings = 64 << 10;

constexpr size_t kSlotsAhead = 8;

class ShuffleStage : public Stage {
 public:
  ShuffleStage(StagePtr input, size_t capacity, const Philox& seeds, bool reshuffle)
      : Stage(std::move(input)),
        capacity_(capacity),
        reshuffle_(reshuffle),
        seeds_(seeds),
        random_(GeneratorForPass()) {}

  StatusOr<bool> Next(TensorList& element) override { return NextOfChunk(element); }

  // The buffer is filled before each draw, so every draw after the first takes one more element.
  StatusOr<bool> NextChunk(int64_t most, Chunk& chunk) override {
    Release(drawn_);
    if (buffer_.size() >= capacity_) Draw();
    while (drawn_.empty()) {
      const auto room =
          static_cast<int64_t>(std::min<size_t>(capacity_ - buffer_.size(), kChunkRows));
      Chunk more;
      FL_ASSIGN_OR_RETURN(const bool found,
                          input().NextChunk(std::min(room + most - 1, kChunkRows), more));
      if (!found && buffer_.empty()) return false;
      while (!found && !buffer_.empty() && std::ssize(drawn_) < most) Draw();
      if (found) FL_RETURN_IF_ERROR(Exchange(more));
    }
    FL_ASSIGN_OR_RETURN(chunk, Drawn());
    return true;
  }

 private:
  // An element that is one short string, as a record is, is kept as its text alone.
  struct Slot {
    TensorList Element() const {
      return element.empty() ? TensorList{Tensor::String(text)} : element;
    }

    std::string text;
    TensorList element;
    Origin origin;
  };

  // All rows are copied before any is drawn, so that the draws' cache misses overlap.
  Status Exchange(const Chunk& chunk) {
    const std::span<Slot* const> slots = slots_.Take(chunk.rows);
    for (int64_t row = 0; row < chunk.rows; ++row) {
      PrefetchSlots(slots, row);
      FL_RETURN_IF_ERROR(Fill(*slots[row], chunk, row));
    }
    for (Slot* slot : slots) {
      buffer_.push_back(slot);
      if (buffer_.size() == capacity_) Draw();
    }
    return OkStatus();
  }

  // A free slot was last read on another core, and so was its text.
  static void PrefetchSlots(std::span<Slot* const> slots, size_t row) {
    if (row + 2 * kSlotsAhead < slots.size()) {
      PrefetchBytes<true>(slots[row + 2 * kSlotsAhead], sizeof(Slot));
    }
    if (row + kSlotsAhead < slots.size()) {
      const std::string& text = slots[row + kSlotsAhead]->text;
      PrefetchBytes<true>(text.data(), text.size());
    }
  }

  // Only the text is worth keeping in a slot that is not in use.
  void Release(std::vector<Slot*>& slots) {
    for (Slot* slot : slots) slot->element.clear();
    slots_.GiveBack(slots);
    slots.clear();
  }

  static std::optional<std::string_view> AsText(const Chunk& chunk, int64_t row) {
    const ChunkValue& first = chunk.components[0];
    const bool stacked = first.form == ChunkValue::Form::kStacked;
    const Tensor& tensor = first.form == ChunkValue::Form::kSplit ? first.split[row] : first.tensor;
    if (chunk.components.size() > 1 || tensor.dtype() != DT_STRING ||
        tensor.rank() != (stacked ? 1 : 0))
      return {};
    const std::string_view text =
        reinterpret_cast<const std::string_view*>(tensor.data())[stacked ? row : 0];
    return text.size() <= kLongestCopiedStrings ? std::optional(text) : std::nullopt;
  }

  static Status Fill(Slot& slot, const Chunk& chunk, int64_t row) {
    slot.origin = chunk.origin(row);
    if (const std::optional<std::string_view> text = AsText(chunk, row)) {
      slot.text = *text;
    } else {
      chunk.GetRow(row, slot.element);
    }
    for (Tensor& component : slot.element) {
      const bool pins_more = component.dtype() == DT_STRING
                                 ? component.PayloadBytes() <= kLongestCopiedStrings
                                 : chunk.rows > 1;
      if (!pins_more) continue;
      FL_ASSIGN_OR_RETURN(component, component.Clone());
    }
    return OkStatus();
  }

  void Draw() {
    Slot*& chosen = buffer_[random_.NextUint32() % buffer_.size()];
    drawn_.push_back(chosen);
    chosen = buffer_.front();
    buffer_.pop_front();
  }

  StatusOr<Chunk> Drawn() {
    const int64_t rows = std::ssize(drawn_);
    std::vector<Origin> origins(rows);
    std::ranges::transform(drawn_, origins.begin(), &Slot::origin);
    if (std::ranges::any_of(drawn_, [](const Slot* slot) { return !slot->element.empty(); })) {
      Gathered elements;
      for (const Slot* slot : drawn_) elements.Add(Chunk::Of(slot->Element()));
      Release(drawn_);
      FL_ASSIGN_OR_RETURN(Chunk chunk, elements.Take());
      chunk.origins = std::move(origins);
      return chunk;
    }
    Tensor texts(DT_STRING, {rows});
    std::ranges::copy(drawn_ | std::views::transform(&Slot::text),
                      texts.mutable_flat<std::string_view>().begin());
    texts.KeepAlive(slots_.Lease(std::exchange(drawn_, {})));
    return Chunk{rows, {ChunkValue::Stacked(std::move(texts))}, std::move(origins)};
  }

  Philox GeneratorForPass() { return reshuffle_ ? seeds_.Spawn() : seeds_; }

  void RewindOwn() override {
    drawn_.insert(drawn_.end(), buffer_.begin(), buffer_.end());
    buffer_.clear();
    Release(drawn_);
    random_ = GeneratorForPass();
  }

  Status SaveOwn(State& state) override {
    state.SetChild("seeds", seeds_.Save());
    state.SetChild("random", random_.Save());
    std::deque<TensorList> elements;
    for (const Slot* slot : buffer_) elements.push_back(slot->Element());
    SaveElements(elements, state);
    return OkStatus();
  }

  Status RestoreOwn(const State& state) override {
    FL_ASSIGN_OR_RETURN(const State* seeds, state.GetChild("seeds"));
    FL_ASSIGN_OR_RETURN(seeds_, Philox::Restore(*seeds));
    FL_ASSIGN_OR_RETURN(const State* random, state.GetChild("random"));
    FL_ASSIGN_OR_RETURN(random_, Philox::Restore(*random));
    FL_ASSIGN_OR_RETURN(std::deque<TensorList> elements, RestoreElements(state, spec()));
    for (TensorList& element : elements) {
      Slot& slot = *buffer_.emplace_back(slots_.Take(1)[0]);
      FL_RETURN_IF_ERROR(Fill(slot, Chunk::Of(std::move(element)), 0));
    }
    return OkStatus();
  }

  const size_t capacity_;
  const bool reshuffle_;
  Philox seeds_;
  Philox random_;
  SlotPool<Slot> slots_;
  std::deque<Slot*> buffer_;
  std::vector<Slot*> drawn_;
};

}  // namespace

StatusOr<StagePtr> MakeShuffle(Arguments& arguments) {
  StagePtr input = arguments.Input();
  const int64_t size = arguments.Int("buffer_size");
  const int64_t seed = arguments.Int("seed");
  const int64_t seed2 = arguments.Int("seed2");
  const bool reshuffle = arguments.Bool("reshuffle_each_iteration");
  FL_RETURN_IF_ERROR(arguments.status());
  if (size < 1 && size != kWholeInput) {
    return errors::InvalidArgument("buffer_size must be at least 1, found ", size);
  }
  return std::make_unique<ShuffleStage>(
      std::move(input), size == kWholeInput ? std::numeric_limits<size_t>::max() : size,
      Philox::FromSeeds(seed, seed2), reshuffle);
}

}  // namespace feedline::datasets
