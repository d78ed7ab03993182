// A stage whose state is one count.
#ifndef FEEDLINE_DATASETS_COUNTING_STAGE_H_
#define FEEDLINE_DATASETS_COUNTING_STAGE_H_

#include <cstdint>

#include "feedline/datasets/stage.h"

namespace feedline::datasets {

class CountingStage : public Stage {
 protected:
  using Stage::Stage;

  void RewindOwn() override { counted_ = 0; }
  Status SaveOwn(State& state) override {
    state.SetInt("counted", counted_);
    return OkStatus();
  }
  Status RestoreOwn(const State& state) override {
    FL_ASSIGN_OR_RETURN(counted_, state.GetInt("counted", 0, int64_t{1} << 62));
    return OkStatus();
  }

  StatusOr<bool> NextCounted(TensorList& element) {
    FL_ASSIGN_OR_RETURN(const bool found, input().Next(element));
    counted_ += found ? 1 : 0;
    return found;
  }

  int64_t counted_ = 0;
};

}  // namespace feedline::datasets

#endif  // FEEDLINE_DATASETS_COUNTING_STAGE_H_
