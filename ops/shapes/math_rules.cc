// Rules for element-wise ops, reductions and ranges.
#include <algorithm>

#include "feedline/ops/shapes/rule.h"

namespace feedline::shapes {
namespace {

void Broadcast(Site& site) {
  Ints result;
  for (int i = 0; i < site.num_inputs(); ++i) {
    if (!site.shape(i)) return;
    const Ints& shape = *site.shape(i);
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), 1);
    for (size_t back = 1; back <= shape.size(); ++back) {
      const int64_t size = shape[shape.size() - back];
      int64_t& out = result[result.size() - back];
      if (out == 1 || (out == kUnknown && size != 1)) out = size;
    }
  }
  site.output().shape = result;
}

// Also follows the values, since graphs compute shapes such as the margins of a crop.
template <int64_t (*kOperation)(int64_t, int64_t)>
void Arithmetic(Site& site) {
  Broadcast(site);
  const MaybeInts& a = site.input(0).values;
  const MaybeInts& b = site.input(1).values;
  if (!a || !b || a->empty() || b->empty()) return;
  if (a->size() != 1 && b->size() != 1 && site.shape(0) != site.shape(1)) return;
  Ints& values = site.output().values.emplace();
  for (size_t i = 0; i < std::max(a->size(), b->size()); ++i) {
    values.push_back(kOperation((*a)[i % a->size()], (*b)[i % b->size()]));
  }
}

int64_t Minus(int64_t a, int64_t b) { return Plus(a, Times(b, -1)); }

void Cast(Site& site) {
  site.output().shape = site.shape(0);
  const MaybeInts& values = site.input(0).values;
  const auto fits = [](int64_t value) {
    return value == kUnknown || std::in_range<int32_t>(value);
  };
  const auto dtype = site.attr<DataType>("DstT");
  if (values && (dtype == DT_INT64 || (dtype == DT_INT32 && std::ranges::all_of(*values, fits)))) {
    site.output().values = values;
  }
}

void Reduce(Site& site) {
  const MaybeInts axes = site.values(1);
  if (!site.shape(0) || !axes) return;
  const Ints& shape = *site.shape(0);
  std::vector<bool> reduced(shape.size());
  for (const int64_t given : *axes) {
    const std::optional<size_t> axis = Axis(given, shape.size());
    if (!axis) return;
    reduced[*axis] = true;
  }
  Ints& result = site.output().shape.emplace();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis] || site.attr<bool>("keep_dims")) {
      result.push_back(reduced[axis] ? 1 : shape[axis]);
    }
  }
}

void Range(Site& site) {
  site.output().shape = Ints{kUnknown};
  const int64_t span = Minus(site.scalar(1), site.scalar(0));
  const int64_t step = site.scalar(2);
  if (span == kUnknown || step == kUnknown || step == 0) return;
  const int64_t count = span / step + (span % step != 0 ? 1 : 0);
  site.output().shape = Ints{count};
  if (count > Shape::kMaxRank) return;
  Ints& values = site.output().values.emplace();
  for (int64_t i = 0; i < count; ++i) values.push_back(Plus(site.scalar(0), Times(i, step)));
}

}  // namespace

void AddMathRules(Rules& rules) {
  // clang-format off
  rules.Add({"Abs", "AdjustContrastv2", "AsString", "Ceil", "ClipByValue", "Cos", "DecodeBase64",
             "DecodeCSV", "DecodeCompressed", "DecodeJSONExample", "EncodeBase64", "Exp", "Floor",
             "IsFinite", "IsInf", "IsNan", "Log", "Log1p", "LogicalNot", "Neg", "OnesLike",
             "RandomShuffle", "Reciprocal", "Relu", "Reverse", "ReverseV2", "Rint", "Round",
             "Rsqrt", "Sigmoid", "Sign", "Sin", "Sqrt", "Square", "StringLength", "StringStrip",
             "StringToNumber", "Tanh", "ZerosLike"},
            [](Site& site) { site.SetAllShapes(site.shape(0)); });
  rules.Add({"AddN", "Div", "DivNoNan", "Equal", "FloorDiv", "FloorMod", "Greater", "GreaterEqual",
             "Less", "LessEqual", "LogicalAnd", "LogicalOr", "Maximum", "Minimum", "Mod",
             "NotEqual", "Pow", "RealDiv", "SelectV2", "SquaredDifference", "StringJoin", "Substr",
             "TruncateDiv"},
            Broadcast);
  // clang-format on
  rules.Add({"Add", "AddV2"}, Arithmetic<Plus>);
  rules.Add({"Sub"}, Arithmetic<Minus>);
  rules.Add({"Mul"}, Arithmetic<Times>);
  rules.Add({"Select"},
            [](Site& site) { site.SetAllShapes(Combine(site.shape(1), site.shape(2))); });
  rules.Add({"BroadcastTo"}, [](Site& site) { site.SetAllShapes(site.values(1)); });
  rules.Add({"Cast"}, Cast);
  rules.Add({"All", "Any", "Max", "Mean", "Min", "Prod", "Sum"}, Reduce);
  rules.Add({"Range"}, Range);
}

}  // namespace feedline::shapes
