// A dataset as it travels through a graph: a scalar variant tensor that names a stage and holds its
// arguments, of which the first may be the description of its input.
#ifndef FEEDLINE_DATASETS_DESCRIPTION_H_
#define FEEDLINE_DATASETS_DESCRIPTION_H_

#include <functional>
#include <limits>
#include <span>
#include <string_view>

#include "feedline/datasets/stage.h"

namespace feedline::datasets {

// Hands out a description's arguments in order, and checks them. After a wrong one it returns
// harmless values and keeps the first error, so a maker reads them all and then looks at status().
class Arguments {
 public:
  Arguments(std::span<const Tensor> values, const StageEnvironment& environment)
      : rest_(values), environment_(environment) {}

  // Null after an error.
  StagePtr Input();
  // Say these ahead of Input, for a stage that rewinds its inputs or may leave them unfinished.
  void Repeats() { environment_.is_repeated = true; }
  void CutsOff() { environment_.may_be_cut_off |= environment_.is_repeated; }
  int64_t Int(std::string_view name, int64_t lowest = std::numeric_limits<int64_t>::min());
  bool Bool(std::string_view name);
  std::string_view String(std::string_view name);
  // A scalar or a vector.
  Tensor Strings(std::string_view name);
  std::span<const int64_t> Ints(std::string_view name);
  // Elements of any shape, from what TypesOf gave.
  ElementSpec Types();
  bool empty() const { return rest_.empty() || !status_.ok(); }
  // All that have not been read yet.
  std::span<const Tensor> Rest() { return std::exchange(rest_, {}); }

  const Status& status() const { return status_; }
  const StageEnvironment& environment() const { return environment_; }

 private:
  const Tensor* Take(std::string_view name, DataType dtype, int highest_rank);

  std::span<const Tensor> rest_;
  StageEnvironment environment_;
  Status status_;
};

using StageMaker = std::function<StatusOr<StagePtr>(Arguments& arguments)>;

Tensor TypesOf(const DataTypeList& dtypes);

// A stage that descriptions name. The name is part of saved state.
struct NamedStage {
  std::string_view name;
  StatusOr<StagePtr> (*make)(Arguments&);
};

// Adds the stages that a program links only if it runs tf.data graphs. They must last.
void SetFurtherStages(const std::vector<NamedStage>* stages);

// A built-in stage, such as "Range" or "Shuffle": plain data, which any process can build.
Tensor Describe(std::string_view stage, TensorList arguments);

// A stage that `maker` builds, which exists only in this process.
Tensor DescribeCustom(std::string_view stage, TensorList arguments, StageMaker maker);

// Checks a description and makes its stages, at the start of the data.
StatusOr<StagePtr> BuildStages(const Tensor& description, StageEnvironment environment);

// Checks a description and tells what its elements are.
StatusOr<ElementSpec> SpecOf(const Tensor& description);

// A checked description as a State and back. A custom stage is saved without its maker, and takes
// the one at the same place in `known`, which may be no tensor.
State SaveDescription(const Tensor& description);
StatusOr<Tensor> RestoreDescription(const State& state, const Tensor& known);

}  // namespace feedline::datasets

#endif  // FEEDLINE_DATASETS_DESCRIPTION_H_
