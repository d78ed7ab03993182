#include "feedline/datasets/description.h"

#include <algorithm>
#include <atomic>

#include "feedline/base/limits.h"
#include "feedline/datasets/stages.h"

namespace feedline::datasets {
namespace {

constexpr std::string_view kTypeName = "dataset";

constexpr NamedStage kBuiltIns[] = {
    {"Batch", MakeBatch},
    {"FixedLengthRecord", MakeFixedLength},
    {"PaddedBatch", MakePaddedBatch},
    {"Prefetch", MakePrefetch},
    {"Range", MakeRange},
    {"Repeat", MakeRepeat},
    {"Shard", MakeShard},
    {"Shuffle", MakeShuffle},
    {"Skip", MakeSkip},
    {"Take", MakeTake},
    {"Tensors", MakeTensors},
    {"TensorSlices", MakeTensorSlices},
    {"TextLine", MakeTextLine},
    {"TFRecord", MakeTFRecord},
};

std::atomic<const std::vector<NamedStage>*> further_stages = nullptr;

const NamedStage* FindStage(std::string_view name) {
  const std::vector<NamedStage>* const further = further_stages;
  for (const std::span<const NamedStage> stages :
       {std::span<const NamedStage>(kBuiltIns), further != nullptr
                                                    ? std::span<const NamedStage>(*further)
                                                    : std::span<const NamedStage>()}) {
    const auto found = std::ranges::find(stages, name, &NamedStage::name);
    if (found != stages.end()) return &*found;
  }
  return nullptr;
}

// Null if `tensor` is not a description.
const Variant* AsDescription(const Tensor& tensor) {
  if (tensor.dtype() != DT_VARIANT || tensor.rank() != 0) return nullptr;
  const auto* variant = tensor.scalar<const Variant*>();
  return variant != nullptr && variant->type_name == kTypeName ? variant : nullptr;
}

// From the source to the last stage.
std::vector<const Variant*> Chain(const Tensor& description) {
  std::vector<const Variant*> chain;
  for (const Variant* stage = AsDescription(description); stage != nullptr;) {
    chain.push_back(stage);
    stage = stage->tensors.empty() ? nullptr : AsDescription(stage->tensors[0]);
  }
  std::ranges::reverse(chain);
  return chain;
}

Status CheckDepth(size_t depth) {
  return CheckLimit(Limit::kNesting, depth, "the number of stages in a dataset");
}

// Version 1 saved a loader as the stages from "Records" up to the first "Map". Zero if `saved` does
// not start with those, or `known` with a loader.
size_t StagesOfFormerLoader(std::span<const State> saved, std::span<const Variant* const> known) {
  const auto name = [](const State& stage) { return stage.GetBytes("stage").value_or(""); };
  const auto last = std::ranges::find(saved, "Map", name);
  const bool fits = last != saved.end() && name(saved[0]) == "Records" && !known.empty() &&
                    known[0]->metadata == "Loader";
  return fits ? last - saved.begin() + 1 : 0;
}

}  // namespace

const Tensor* Arguments::Take(std::string_view name, DataType dtype, int highest_rank) {
  if (status_.ok() && rest_.empty()) status_ = errors::InvalidArgument(name, " is missing");
  if (!status_.ok()) return nullptr;
  const Tensor* value = rest_.data();
  rest_ = rest_.subspan(1);
  if (value->dtype() == dtype && value->rank() <= highest_rank) return value;
  status_ =
      errors::InvalidArgument(name, " must be a scalar ", highest_rank > 0 ? "or vector " : "",
                              "of type ", dtype, ", found ", value->dtype(), value->shape());
  return nullptr;
}

StagePtr Arguments::Input() {
  const Tensor* description = Take("input_dataset", DT_VARIANT, 0);
  if (description == nullptr) return nullptr;
  StatusOr<StagePtr> input = BuildStages(*description, environment_);
  status_ = input.status();
  return input.ok() ? *std::move(input) : nullptr;
}

int64_t Arguments::Int(std::string_view name, int64_t lowest) {
  const Tensor* tensor = Take(name, DT_INT64, 0);
  if (tensor == nullptr) return lowest;
  const auto value = tensor->scalar<int64_t>();
  if (value < lowest) {
    status_ = errors::InvalidArgument(name, " must be at least ", lowest, ", found ", value);
  }
  return value;
}

bool Arguments::Bool(std::string_view name) {
  const Tensor* tensor = Take(name, DT_BOOL, 0);
  return tensor != nullptr && tensor->scalar<bool>();
}

std::string_view Arguments::String(std::string_view name) {
  const Tensor* tensor = Take(name, DT_STRING, 0);
  return tensor != nullptr ? tensor->scalar<std::string_view>() : "";
}

Tensor Arguments::Strings(std::string_view name) {
  const Tensor* tensor = Take(name, DT_STRING, 1);
  return tensor != nullptr ? *tensor : Tensor();
}

std::span<const int64_t> Arguments::Ints(std::string_view name) {
  const Tensor* tensor = Take(name, DT_INT64, 1);
  return tensor != nullptr ? tensor->flat<int64_t>() : std::span<const int64_t>();
}

ElementSpec Arguments::Types() {
  ElementSpec spec;
  for (const int64_t dtype : Ints("output_types"))
    spec.dtypes.push_back(static_cast<DataType>(dtype));
  spec.shapes.resize(spec.dtypes.size());
  if (status_.ok() && spec.dtypes.empty())
    status_ = errors::InvalidArgument("output_types is empty");
  return spec;
}

Tensor TypesOf(const DataTypeList& dtypes) {
  return Tensor::Vector<int64_t>(std::vector<int64_t>(dtypes.begin(), dtypes.end()));
}

void SetFurtherStages(const std::vector<NamedStage>* stages) { further_stages = stages; }

Tensor Describe(std::string_view stage, TensorList arguments) {
  return VariantTensor({std::string(kTypeName), std::string(stage), std::move(arguments)});
}

Tensor DescribeCustom(std::string_view stage, TensorList arguments, StageMaker maker) {
  return VariantTensor({std::string(kTypeName), std::string(stage), std::move(arguments),
                        std::make_shared<const StageMaker>(std::move(maker))});
}

StatusOr<StagePtr> BuildStages(const Tensor& description, StageEnvironment environment) {
  FL_RETURN_IF_ERROR(CheckDepth(++environment.depth));
  const Variant* variant = AsDescription(description);
  if (variant == nullptr) return errors::InvalidArgument("expected a dataset, found ", description);
  StageMaker maker;
  if (variant->object != nullptr) {
    maker = *static_cast<const StageMaker*>(variant->object.get());
  } else {
    const NamedStage* built_in = FindStage(variant->metadata);
    if (built_in == nullptr) {
      return errors::Unimplemented("there is no dataset stage ", Quote(variant->metadata));
    }
    maker = built_in->make;
  }
  Arguments arguments(variant->tensors, environment);
  FL_ASSIGN_OR_RETURN(StagePtr stage, maker(arguments));
  stage->set_name(variant->metadata);
  return stage;
}

StatusOr<ElementSpec> SpecOf(const Tensor& description) {
  FL_ASSIGN_OR_RETURN(const StagePtr stage, BuildStages(description, {}));
  return stage->spec();
}

State SaveDescription(const Tensor& description) {
  std::vector<State> stages;
  for (const Variant* variant : Chain(description)) {
    State stage;
    stage.SetBytes("stage", variant->metadata);
    stage.SetInt("custom", variant->object != nullptr ? 1 : 0);
    stage.SetTensors("arguments",
                     {variant->tensors.begin() + (stages.empty() ? 0 : 1), variant->tensors.end()});
    stages.push_back(std::move(stage));
  }
  State state;
  state.SetChildren("stages", std::move(stages));
  return state;
}

StatusOr<Tensor> RestoreDescription(const State& state, const Tensor& known) {
  FL_ASSIGN_OR_RETURN(std::span<const State> stages, state.GetChildren("stages"));
  FL_RETURN_IF_ERROR(CheckDepth(stages.size()));
  const std::vector<const Variant*> known_stages = Chain(known);
  Tensor description;
  const size_t former = StagesOfFormerLoader(stages, known_stages);
  if (former > 0) {
    description = VariantTensor(*known_stages[0]);
    stages = stages.subspan(former - 1);
  }
  for (size_t i = former > 0 ? 1 : 0; i < stages.size(); ++i) {
    FL_ASSIGN_OR_RETURN(const std::string_view name, stages[i].GetBytes("stage"));
    FL_ASSIGN_OR_RETURN(const int64_t custom, stages[i].GetInt("custom"));
    FL_ASSIGN_OR_RETURN(const std::span<const Tensor> saved, stages[i].GetTensors("arguments"));
    Variant variant{std::string(kTypeName), std::string(name)};
    if (i > 0) variant.tensors.push_back(description);
    variant.tensors.insert(variant.tensors.end(), saved.begin(), saved.end());
    if (custom != 0) {
      if (i >= known_stages.size() || known_stages[i]->metadata != name) {
        return errors::FailedPrecondition(
            "the saved dataset has a stage ", Quote(name), " that is C++ code, which only an ",
            "iterator made by MakeInitializableIterator for the same dataset can take up");
      }
      variant.object = known_stages[i]->object;
    }
    description = VariantTensor(std::move(variant));
  }
  return description;
}

}  // namespace feedline::datasets
