#include "feedline/kernels/example/signature.h"
#include "feedline/readers/feature_tensors.h"

#include <algorithm>

namespace feedline::example_ops {
namespace {

// The names of one group's attrs and inputs. Those that an op lacks are simply not found.
struct GroupNames {
  std::string_view keys;
  std::string_view types;
  std::array<std::string_view, 2> counts;
  std::string_view shapes;
  std::string_view split_types;
};

constexpr std::array<GroupNames, kNumGroups> kExampleNames = {{
    {"sparse_keys", "sparse_types", {"Nsparse", "num_sparse"}},
    {"dense_keys", "Tdense", {"Ndense"}, "dense_shapes"},
    {"ragged_keys", "ragged_value_types", {}, {}, "ragged_split_types"},
}};

constexpr std::array<GroupNames, kNumGroups> kSequenceNames = {{
    {"context_sparse_keys", "context_sparse_types", {"Ncontext_sparse"}},
    {"context_dense_keys", "Tcontext_dense", {"Ncontext_dense"}, "context_dense_shapes"},
    {"context_ragged_keys", "context_ragged_value_types", {}, {}, "context_ragged_split_types"},
    {"feature_list_sparse_keys", "feature_list_sparse_types", {"Nfeature_list_sparse"}},
    {"feature_list_dense_keys",
     "feature_list_dense_types",
     {"Nfeature_list_dense"},
     "feature_list_dense_shapes"},
    {"feature_list_ragged_keys",
     "feature_list_ragged_value_types",
     {},
     {},
     "feature_list_ragged_split_types"},
}};

template <typename T>
const T* FindAttr(const Node& node, std::string_view name) {
  return std::get_if<T>(node.attrs.Find(name));
}

// Where the attr or input `name` is. Neither listed nor an input if the op has no such thing.
KeySource Locate(const Node& node, std::string_view name) {
  KeySource source{std::string(name)};
  if (const auto* listed = FindAttr<std::vector<std::string>>(node, name)) source.listed = *listed;
  int64_t index = 0;
  for (const ArgDef& arg : node.op->inputs) {
    if (arg.name == name) {
      source.first_input = static_cast<int>(index);
      source.scalars = !arg.count_attr.empty();
    }
    index += node.TensorCount(arg);
  }
  return source;
}

Status CheckShape(const PartialShape& shape, std::string_view attr, bool may_pad) {
  if (shape.has_rank()) {
    const bool padded = may_pad && shape.dims().rank() > 0 && shape.dims()[0] == -1;
    if ((padded ? shape.dims().WithoutLeading() : shape.dims()).CheckedNumElements()) {
      return OkStatus();
    }
  }
  return errors::InvalidArgument(attr, ": expected shapes that are fully known",
                                 may_pad ? " after the first dimension" : "", ", found ", shape);
}

StatusOr<FeatureGroup> ReadGroup(const Node& node, const GroupNames& names, bool may_pad) {
  FeatureGroup group;
  const auto* types = FindAttr<DataTypeList>(node, names.types);
  if (types == nullptr) return group;
  group.types = *types;
  group.keys = Locate(node, names.keys);
  const auto check_size = [&](std::string_view attr, int64_t size) {
    if (size == std::ssize(*types)) return OkStatus();
    return errors::InvalidArgument(names.types, " is for ", types->size(), " features, but ", attr,
                                   " is for ", size);
  };
  for (std::string_view attr : names.counts) {
    if (const auto* count = FindAttr<int64_t>(node, attr)) {
      FL_RETURN_IF_ERROR(check_size(attr, *count));
    }
  }
  if (group.keys.first_input < 0) {
    FL_RETURN_IF_ERROR(check_size(names.keys, std::ssize(group.keys.listed)));
  }
  if (!names.shapes.empty()) {
    group.shapes = node.attr<PartialShapeList>(names.shapes);
    FL_RETURN_IF_ERROR(check_size(names.shapes, std::ssize(group.shapes)));
    for (const PartialShape& shape : group.shapes) {
      FL_RETURN_IF_ERROR(CheckShape(shape, names.shapes, may_pad));
    }
  }
  if (!names.split_types.empty()) {
    group.split_types = node.attr<DataTypeList>(names.split_types);
    FL_RETURN_IF_ERROR(check_size(names.split_types, std::ssize(group.split_types)));
  }
  return group;
}

StatusOr<std::vector<std::string>> ReadKeys(const KeySource& source, size_t count,
                                            std::span<const Tensor* const> inputs) {
  if (source.first_input < 0) return source.listed;
  std::vector<std::string> keys;
  for (const Tensor* input : inputs.subspan(source.first_input, source.scalars ? count : 1)) {
    if (source.scalars && input->rank() != 0) {
      return errors::InvalidArgument(source.name, ": expected scalars, found shape ",
                                     input->shape());
    }
    for (std::string_view key : input->flat<std::string_view>()) keys.emplace_back(key);
  }
  if (keys.size() != count) {
    return errors::InvalidArgument(source.name, ": expected ", count, " keys, found ", keys.size());
  }
  return keys;
}

Status SetDenseLayout(const Shape& shape, const Tensor& fallback, FeatureSpec& spec) {
  if (shape.rank() > 0 && shape[0] == -1) {
    spec.padding_step = shape.WithoutLeading().num_elements();
    if (fallback.num_elements() == 1) return OkStatus();
    return errors::InvalidArgument("feature ", Quote(spec.name),
                                   ": expected one value to pad with, found shape ",
                                   fallback.shape());
  }
  spec.length = shape.num_elements();
  if (fallback.num_elements() == 0) return OkStatus();
  if (fallback.shape() != shape) {
    return errors::InvalidArgument("feature ", Quote(spec.name), ": expected a default of shape ",
                                   shape, ", found ", fallback.shape());
  }
  spec.default_value = FeatureOf(fallback);
  return OkStatus();
}

// For each of the dense lists named `keys`, whether a record may lack it.
StatusOr<std::vector<bool>> MayBeMissing(const KeySource& source, std::span<const std::string> keys,
                                         std::span<const Tensor* const> inputs) {
  const Tensor listed =
      source.first_input < 0 ? Tensor::Strings(source.listed) : *inputs[source.first_input];
  if (listed.dtype() == DT_BOOL) {
    if (listed.num_elements() == std::ssize(keys)) {
      return std::vector<bool>(listed.flat<bool>().begin(), listed.flat<bool>().end());
    }
    return errors::InvalidArgument(source.name, ": expected ", keys.size(), " flags, found ",
                                   listed.num_elements());
  }
  if (listed.rank() != 1) {
    return errors::InvalidArgument(source.name, ": expected a vector, found shape ",
                                   listed.shape());
  }
  std::vector<bool> flags;
  for (std::string_view key : keys) {
    flags.push_back(std::ranges::count(listed.flat<std::string_view>(), key) > 0);
  }
  return flags;
}

}  // namespace

StatusOr<Signature> Signature::Of(const Node& node) {
  const std::string& op = node.op->name;
  Signature signature;
  signature.is_sequence = node.attrs.Find("Tcontext_dense") != nullptr;
  signature.takes_vector = !op.starts_with("ParseSingle");
  signature.takes_scalar = !signature.takes_vector || op.ends_with("V2");
  signature.has_list_lengths = signature.takes_vector;
  const bool sequence = signature.is_sequence;
  signature.names_input = Locate(node, sequence ? "debug_name" : "names").first_input;
  signature.first_default_input =
      Locate(node, sequence ? "context_dense_defaults" : "dense_defaults").first_input;
  signature.optional_lists = Locate(node, "feature_list_dense_missing_assumed_empty");
  for (int group = 0; group < kNumGroups; ++group) {
    const GroupNames& names = (sequence ? kSequenceNames : kExampleNames)[group];
    FL_ASSIGN_OR_RETURN(signature.groups[group], ReadGroup(node, names, !sequence));
  }
  return signature;
}

StatusOr<ExampleParser> Signature::Compile(std::span<const Tensor* const> inputs,
                                           bool single) const {
  std::vector<FeatureSpec> features;
  std::vector<FeatureSpec> lists;
  for (int index = 0; index < kNumGroups; ++index) {
    const FeatureGroup& group = groups[index];
    FL_ASSIGN_OR_RETURN(const auto keys, ReadKeys(group.keys, group.size(), inputs));
    std::vector<bool> optional;
    if (index == kDenseLists) {
      FL_ASSIGN_OR_RETURN(optional, MayBeMissing(optional_lists, keys, inputs));
    }
    for (size_t i = 0; i < group.size(); ++i) {
      FeatureSpec& spec = (index < kSparseLists ? features : lists).emplace_back();
      spec.name = keys[i];
      spec.kind = KindOf(group.types[i]);
      if (index == kDense) {
        const Tensor& fallback = *inputs[first_default_input + i];
        FL_RETURN_IF_ERROR(SetDenseLayout(group.shapes[i].dims(), fallback, spec));
      } else if (index == kDenseLists) {
        spec.length = group.shapes[i].dims().num_elements();
        spec.list_required = !optional[i];
      }
    }
  }
  if (!is_sequence) {
    const UnsetFeature unset = single ? UnsetFeature::kIgnored : UnsetFeature::kIgnoredIfDense;
    return ExampleParser::ForExamples(std::move(features), {.unset = unset});
  }
  return ExampleParser::ForSequenceExamples(std::move(features), std::move(lists),
                                            {.unset = UnsetFeature::kNoValues});
}

}  // namespace feedline::example_ops
