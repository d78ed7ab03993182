// The stages that drop elements or errors, or count them.
#include "feedline/base/out_of_memory.h"
#include "feedline/datasets/counting_stage.h"
#include "feedline/datasets/tf_data/stages.h"

namespace feedline::datasets {
namespace {

StatusOr<ElementSpec> WithoutCondition(const Arguments& arguments, const StagePtr& input) {
  FL_RETURN_IF_ERROR(arguments.status());
  ElementSpec spec = input->spec();
  if (spec.dtypes.size() < 2 || spec.dtypes.back() != DT_BOOL) {
    return errors::InvalidArgument("expected elements that end with a condition, found ", spec);
  }
  spec.dtypes.pop_back();
  spec.shapes.pop_back();
  return spec;
}

// Its count is 1 once it has stopped.
class KeepStage : public CountingStage {
 public:
  KeepStage(ElementSpec spec, StagePtr input, bool stops)
      : CountingStage(std::move(spec), std::move(input)), stops_(stops) {}

  StatusOr<bool> Next(TensorList& element) override { return NextOfChunk(element); }

  StatusOr<bool> NextChunk(int64_t most, Chunk& chunk) override {
    Gathered kept;
    while (kept.rows() == 0 && counted_ == 0) {
      FL_RETURN_IF_ERROR(PollInterruption());
      Chunk rows;
      FL_ASSIGN_OR_RETURN(const bool found, input().NextChunk(stops_ ? 1 : most, rows));
      if (!found) return false;
      FL_RETURN_IF_ERROR(Sift(std::move(rows), kept));
    }
    if (kept.rows() == 0) return false;
    FL_ASSIGN_OR_RETURN(chunk, kept.Take());
    return true;
  }

 private:
  Status Sift(Chunk rows, Gathered& kept) {
    const ChunkValue conditions = std::move(rows.components.back());
    rows.components.pop_back();
    for (int64_t row = 0, begin = 0; row <= rows.rows; ++row) {
      if (row < rows.rows) {
        const Tensor condition = conditions.Row(row);
        if (condition.num_elements() != 1) {
          return errors::InvalidArgument("expected the predicate to give a scalar, found shape ",
                                         condition.shape());
        }
        if (condition.scalar<bool>()) continue;
        if (stops_) counted_ = 1;
      }
      if (begin < row) kept.Add(rows.Slice(begin, row));
      begin = row + 1;
    }
    return OkStatus();
  }

  const bool stops_;
};

class IgnoreErrorsStage : public CountingStage {
 public:
  IgnoreErrorsStage(StagePtr input, bool warns) : CountingStage(std::move(input)), warns_(warns) {}

  StatusOr<bool> Next(TensorList& element) override { return NextOfChunk(element); }

  // An error that its stage cannot get past, such as that of a missing file, is given after all.
  StatusOr<bool> NextChunk(int64_t most, Chunk& chunk) override {
    for (Status before;;) {
      FL_RETURN_IF_ERROR(PollInterruption());
      StatusOr<bool> found = input().NextChunk(most, chunk);
      const Status& error = found.status();
      if (error.ok() || IsTransient(error) || IsOutOfMemory(error) ||
          (IsRecurring(error) && error == before))
        return found;
      if (warns_) Warn(Cat("ignore_errors passes over this: ", error.message()));
      before = error;
    }
  }

 private:
  const bool warns_;
};

class ExpectCountStage : public CountingStage {
 public:
  static constexpr int64_t kEndless = -1;

  ExpectCountStage(StagePtr input, int64_t count)
      : CountingStage(std::move(input)), count_(count) {}

  StatusOr<bool> Next(TensorList& element) override { return NextOfChunk(element); }

  StatusOr<bool> NextChunk(int64_t most, Chunk& chunk) override {
    if (count_ >= 0) most = std::clamp<int64_t>(count_ - counted_, 1, most);
    FL_ASSIGN_OR_RETURN(const bool found, input().NextChunk(most, chunk));
    counted_ += found ? chunk.rows : 0;
    if (found ? count_ < 0 || counted_ <= count_ : counted_ == count_) return found;
    return errors::FailedPrecondition("expected the dataset to have ",
                                      count_ == kEndless ? "no end" : Cat(count_, " elements"),
                                      ", found ", found ? "at least " : "", counted_);
  }

 private:
  const int64_t count_;
};

}  // namespace

StatusOr<StagePtr> MakeKeepIf(Arguments& arguments) {
  StagePtr input = arguments.Input();
  FL_ASSIGN_OR_RETURN(ElementSpec spec, WithoutCondition(arguments, input));
  return std::make_unique<KeepStage>(std::move(spec), std::move(input), /*stops=*/false);
}

StatusOr<StagePtr> MakeKeepWhile(Arguments& arguments) {
  arguments.CutsOff();
  StagePtr input = arguments.Input();
  FL_ASSIGN_OR_RETURN(ElementSpec spec, WithoutCondition(arguments, input));
  return std::make_unique<KeepStage>(std::move(spec), std::move(input), /*stops=*/true);
}

StatusOr<StagePtr> MakeIgnoreErrors(Arguments& arguments) {
  StagePtr input = arguments.Input();
  const bool warns = arguments.Bool("log_warning");
  FL_RETURN_IF_ERROR(arguments.status());
  return std::make_unique<IgnoreErrorsStage>(std::move(input), warns);
}

StatusOr<StagePtr> MakeExpectCount(Arguments& arguments) {
  StagePtr input = arguments.Input();
  const int64_t count = arguments.Int("cardinality");
  FL_RETURN_IF_ERROR(arguments.status());
  return std::make_unique<ExpectCountStage>(std::move(input), count);
}

}  // namespace feedline::datasets
