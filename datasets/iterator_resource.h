// The iterator of a graph.
#ifndef FEEDLINE_DATASETS_ITERATOR_RESOURCE_H_
#define FEEDLINE_DATASETS_ITERATOR_RESOURCE_H_

#include <mutex>
#include <string_view>

#include "feedline/datasets/stage.h"
#include "feedline/runtime/resource/resource.h"

namespace feedline::datasets {

// Thread-safe; calls take turns. Its saved state includes the description of its dataset.
class IteratorResource : public Resource {
 public:
  static constexpr std::string_view kKind = "iterator";

  // `known` is a description whose custom stages a restored state may use, or no tensor.
  IteratorResource(ElementSpec spec, const StageEnvironment& environment, Tensor known)
      : spec_(std::move(spec)), environment_(environment), known_(std::move(known)) {}

  const ElementSpec& spec() const { return spec_; }

  // Goes to the start of a dataset. The methods below are FAILED_PRECONDITION until then.
  Status Start(const Tensor& description);

  StatusOr<bool> Next(Interruption& interruption, TensorList& element);

  // The place within the dataset alone, for SerializeIterator and DeserializeIterator.
  StatusOr<State> SavePosition() const;
  Status RestorePosition(const State& position);

  StatusOr<State> Save() const override;
  Status Restore(const State& state) override;

 private:
  void OnDestroy() override;
  Status CheckStartedLocked() const;
  // Changes nothing if it fails.
  Status OpenLocked(const Tensor& description, const State* position);

  const ElementSpec spec_;
  const StageEnvironment environment_;
  const Tensor known_;
  mutable std::timed_mutex mutex_;
  Tensor description_;
  StagePtr stage_;
};

}  // namespace feedline::datasets

#endif  // FEEDLINE_DATASETS_ITERATOR_RESOURCE_H_
