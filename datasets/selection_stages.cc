// The stages that choose which elements pass, and how often.
#include <limits>

#include "feedline/datasets/counting_stage.h"
#include "feedline/datasets/stages.h"

namespace feedline::datasets {
namespace {

class TakeStage : public CountingStage {
 public:
  TakeStage(StagePtr input, int64_t count) : CountingStage(std::move(input)), count_(count) {}

  StatusOr<bool> Next(TensorList& element) override {
    if (count_ >= 0 && counted_ >= count_) return false;
    return NextCounted(element);
  }

  StatusOr<bool> NextChunk(int64_t most, Chunk& chunk) override {
    if (count_ >= 0) most = std::min(most, count_ - counted_);
    if (most <= 0) return false;
    FL_ASSIGN_OR_RETURN(const bool found, input().NextChunk(most, chunk));
    counted_ += found ? chunk.rows : 0;
    return found;
  }

 private:
  const int64_t count_;
};

class SkipStage : public CountingStage {
 public:
  SkipStage(StagePtr input, int64_t count) : CountingStage(std::move(input)), count_(count) {}

  StatusOr<bool> Next(TensorList& element) override {
    if (count_ < 0) return false;
    while (true) {
      FL_ASSIGN_OR_RETURN(const bool found, NextCounted(element));
      if (!found || counted_ > count_) return found;
    }
  }

 private:
  const int64_t count_;
};

class ShardStage : public CountingStage {
 public:
  ShardStage(StagePtr input, int64_t shards, int64_t index, bool require_non_empty)
      : CountingStage(std::move(input)),
        shards_(shards),
        index_(index),
        require_non_empty_(require_non_empty) {}

  StatusOr<bool> Next(TensorList& element) override {
    while (held_.empty() || (require_non_empty_ && counted_ < shards_)) {
      FL_ASSIGN_OR_RETURN(const bool found, NextCounted(element));
      if (!found && held_.empty()) return false;
      if (!found) {
        held_.clear();
        return errors::InvalidArgument("the dataset has ", counted_, " elements, too few for ",
                                       shards_, " shards that must not be empty");
      }
      if ((counted_ - 1) % shards_ == index_) held_.push_back(std::move(element));
    }
    element = std::move(held_.front());
    held_.pop_front();
    return true;
  }

 private:
  void RewindOwn() override {
    held_.clear();
    CountingStage::RewindOwn();
  }
  Status SaveOwn(State& state) override {
    SaveElements(held_, state);
    return CountingStage::SaveOwn(state);
  }
  Status RestoreOwn(const State& state) override {
    FL_ASSIGN_OR_RETURN(held_, RestoreElements(state, spec()));
    return CountingStage::RestoreOwn(state);
  }

  const int64_t shards_;
  const int64_t index_;
  const bool require_non_empty_;
  std::deque<TensorList> held_;  // The first element, until every shard is known to get one.
};

// Counts the passes that are over.
class RepeatStage : public CountingStage {
 public:
  RepeatStage(StagePtr input, int64_t count) : CountingStage(std::move(input)), count_(count) {
    Leaves(Traces::kInLaterPasses);
  }

  StatusOr<bool> Next(TensorList& element) override {
    return InPasses([&] { return input().Next(element); });
  }
  StatusOr<bool> NextChunk(int64_t most, Chunk& chunk) override {
    return InPasses([&] { return input().NextChunk(most, chunk); });
  }

 private:
  template <typename Read>
  StatusOr<bool> InPasses(const Read& read) {
    while (count_ < 0 || counted_ < count_) {
      FL_RETURN_IF_ERROR(PollInterruption());
      FL_ASSIGN_OR_RETURN(const bool found, read());
      if (found) {
        pass_is_empty_ = false;
        return true;
      }
      if (count_ < 0 && pass_is_empty_) break;
      if (++counted_ != count_ || RewindsAfterLastPass()) input().Rewind();
      pass_is_empty_ = true;
    }
    return false;
  }

  // A shuffle's later seeds depend on it. TensorFlow begins a pass that it never reads, except
  // where it has removed the repeat or fused it with the shuffle.
  bool RewindsAfterLastPass() { return count_ > 1 && input().name() != "Shuffle"; }

  void RewindOwn() override {
    pass_is_empty_ = true;
    CountingStage::RewindOwn();
  }
  Status SaveOwn(State& state) override {
    state.SetInt("pass_is_empty", pass_is_empty_ ? 1 : 0);
    return CountingStage::SaveOwn(state);
  }
  Status RestoreOwn(const State& state) override {
    FL_ASSIGN_OR_RETURN(pass_is_empty_, state.GetInt("pass_is_empty", 0, 1));
    return CountingStage::RestoreOwn(state);
  }

  const int64_t count_;
  bool pass_is_empty_ = true;
};

class FilterStage : public Stage {
 public:
  FilterStage(StagePtr input, Predicate predicate)
      : Stage(std::move(input)), predicate_(std::move(predicate)) {}

  StatusOr<bool> Next(TensorList& element) override {
    while (true) {
      FL_ASSIGN_OR_RETURN(const bool found, input().Next(element));
      if (!found) return false;
      const ScopedInterruption whole(kUninterrupted);  // The element could not be tried again.
      const StatusOr<bool> passes = predicate_(element);
      if (!passes.ok()) return FunctionError(passes.status());
      if (*passes) return true;
    }
  }

 private:
  void RewindOwn() override {}
  Status SaveOwn(State& /*state*/) override { return OkStatus(); }
  Status RestoreOwn(const State& /*state*/) override { return OkStatus(); }

  const Predicate predicate_;
};

template <typename S>
StatusOr<StagePtr> MakeWithCount(Arguments& arguments) {
  StagePtr input = arguments.Input();
  const int64_t count = arguments.Int("count");
  FL_RETURN_IF_ERROR(arguments.status());
  return std::make_unique<S>(std::move(input), count);
}

}  // namespace

StatusOr<StagePtr> MakeTake(Arguments& arguments) {
  arguments.CutsOff();
  return MakeWithCount<TakeStage>(arguments);
}
StatusOr<StagePtr> MakeSkip(Arguments& arguments) { return MakeWithCount<SkipStage>(arguments); }
StatusOr<StagePtr> MakeRepeat(Arguments& arguments) {
  arguments.Repeats();
  return MakeWithCount<RepeatStage>(arguments);
}

StatusOr<StagePtr> MakeShard(Arguments& arguments) {
  StagePtr input = arguments.Input();
  const int64_t shards = arguments.Int("num_shards", 1);
  const int64_t index = arguments.Int("index", 0);
  const bool require_non_empty = arguments.Bool("require_non_empty");
  FL_RETURN_IF_ERROR(arguments.status());
  if (index >= shards) {
    return errors::InvalidArgument("index must be below num_shards, ", shards, ", found ", index);
  }
  return std::make_unique<ShardStage>(std::move(input), shards, index, require_non_empty);
}

StagePtr NewFilterStage(StagePtr input, Predicate predicate) {
  return std::make_unique<FilterStage>(std::move(input), std::move(predicate));
}

}  // namespace feedline::datasets
