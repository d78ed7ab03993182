// Rules for the ops that reshape, join and slice.
#include <algorithm>

#include "feedline/ops/shapes/rule.h"

namespace feedline::shapes {
namespace {

MaybeInts Inserted(MaybeInts shape, int64_t given_axis, int64_t size) {
  const std::optional<size_t> axis = shape ? Axis(given_axis, shape->size() + 1) : std::nullopt;
  if (!axis) return std::nullopt;
  shape->insert(shape->begin() + static_cast<int64_t>(*axis), size);
  return shape;
}

// `shape` with the dimensions `middle` in place of one.
MaybeInts Replaced(const MaybeInts& shape, int64_t given_axis, const MaybeInts& middle) {
  const std::optional<size_t> axis = shape ? Axis(given_axis, shape->size()) : std::nullopt;
  if (!axis) return std::nullopt;
  const auto at = shape->begin() + static_cast<int64_t>(*axis);
  return Join(Join(Ints(shape->begin(), at), middle), Ints(at + 1, shape->end()));
}

int64_t Dimension(const MaybeInts& shape, int64_t given_axis) {
  const std::optional<size_t> axis = shape ? Axis(given_axis, shape->size()) : std::nullopt;
  return axis ? (*shape)[*axis] : kUnknown;
}

int64_t RankOf(const MaybeInts& shape) { return shape ? std::ssize(*shape) : kUnknown; }

void Reshape(Site& site) {
  MaybeInts shape = site.values(1);
  if (!shape) return;
  if (const auto free = std::ranges::find(*shape, -1); free != shape->end()) {
    *free = 1;
    const int64_t total = Product(site.shape(0));
    const int64_t others = Product(shape);
    *free = total != kUnknown && others > 0 ? total / others : kUnknown;
  }
  site.output() = {shape, site.input(0).values};
}

void Squeeze(Site& site) {
  if (!site.shape(0)) return;
  const Ints& shape = *site.shape(0);
  const auto axes = site.attr<Ints>("squeeze_dims");
  Ints result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes.empty() && shape[axis] == kUnknown) return;
    const auto is_this = [&](int64_t given) { return Axis(given, shape.size()) == axis; };
    if (axes.empty() ? shape[axis] != 1 : std::ranges::none_of(axes, is_this)) {
      result.push_back(shape[axis]);
    }
  }
  site.output() = {result, site.input(0).values};
}

void Pack(Site& site) {
  MaybeInts row;
  Ints values;
  for (int i = 0; i < site.num_inputs(); ++i) {
    row = Combine(row, site.shape(i));
    values.push_back(site.scalar(i));
  }
  site.output().shape = Inserted(row, site.attr<int64_t>("axis"), site.num_inputs());
  if (RankOf(row) == 0) site.output().values = values;
}

void Unpack(Site& site) {
  site.SetAllShapes(Replaced(site.shape(0), site.attr<int64_t>("axis"), Ints()));
  const MaybeInts& values = site.input(0).values;
  if (!values || RankOf(site.shape(0)) != 1) return;
  for (int i = 0; i < std::ssize(*values); ++i) site.output(i).values = Ints{(*values)[i]};
}

void Concat(Site& site, int first, int axis_input) {
  const int64_t axis = site.scalar(axis_input);
  MaybeInts shape;
  MaybeInts values = Ints();
  int64_t total = 0;
  for (int i = first; i < first + site.num_inputs() - 1; ++i) {
    shape = Combine(shape, site.shape(i));
    values = Join(values, site.values(i));
    total = Plus(total, Dimension(site.shape(i), axis));
  }
  site.output().shape = Replaced(shape, axis, Ints{total});
  if (RankOf(shape) == 1) site.output().values = values;
}

void Split(Site& site) {
  const int64_t size = Dimension(site.shape(1), site.scalar(0));
  const int64_t part = size == kUnknown ? size : size / std::max(site.num_outputs(), 1);
  site.SetAllShapes(Replaced(site.shape(1), site.scalar(0), Ints{part}));
}

void Slice(Site& site) {
  MaybeInts shape = site.values(2);
  for (int64_t axis = 0; axis < RankOf(shape); ++axis) {
    if ((*shape)[axis] != -1) continue;
    (*shape)[axis] =
        Plus(Dimension(site.shape(0), axis), Times(Dimension(site.values(1), axis), -1));
  }
  site.output().shape = shape;
}

struct Run {
  int64_t first = kUnknown;
  int64_t count = kUnknown;
};

// The elements that begin:end:step picks from `size`; an absent bound means all the way.
Run SliceRun(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step) {
  if (size == kUnknown || begin == kUnknown || end == kUnknown || step == kUnknown || step == 0) {
    return {};
  }
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = size + low;
  const auto place = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, low, high);
  };
  const int64_t from = begin ? place(*begin) : (step > 0 ? low : high);
  const int64_t to = end ? place(*end) : (step > 0 ? high : low);
  const int64_t span = step > 0 ? to - from : from - to;
  return {from, span <= 0 ? 0 : (span - 1) / std::abs(step) + 1};
}

void StridedSlice(Site& site) {
  const MaybeInts begins = site.values(1);
  if (!site.shape(0) || !begins || begins->size() > 32) return;
  const Ints& shape = *site.shape(0);
  const auto has = [&](std::string_view mask, size_t i) {
    return (site.attr<int64_t>(mask) >> i & 1) != 0;
  };
  int64_t unnamed_axes = std::ssize(shape);
  for (size_t i = 0; i < begins->size(); ++i) {
    if (!has("ellipsis_mask", i) && !has("new_axis_mask", i)) --unnamed_axes;
  }
  if (unnamed_axes < 0) return;

  Ints result;
  auto next = shape.begin();
  for (int64_t i = 0; i < std::ssize(*begins); ++i) {
    if (has("ellipsis_mask", i)) {
      for (; unnamed_axes > 0; --unnamed_axes) result.push_back(*next++);
      continue;
    }
    if (has("new_axis_mask", i)) {
      result.push_back(1);
      continue;
    }
    const bool shrinks = has("shrink_axis_mask", i);
    const int64_t step = shrinks ? 1 : Dimension(site.values(3), i);
    std::optional<int64_t> begin;
    std::optional<int64_t> end;
    if (shrinks || !has("begin_mask", i)) begin = (*begins)[i];
    if (!shrinks && !has("end_mask", i)) end = Dimension(site.values(2), i);
    const Run run = SliceRun(*next++, begin, end, step);
    if (!shrinks) result.push_back(run.count);
    if (const MaybeInts& values = site.input(0).values; values && shape.size() == 1) {
      Ints& picked = site.output().values.emplace();
      for (int64_t k = 0; k < run.count && (k == 0 || !shrinks); ++k) {
        picked.push_back((*values)[run.first + k * step]);
      }
    }
  }
  site.output().shape = Join(result, Ints(next, shape.end()));
}

void Transpose(Site& site) {
  MaybeInts shape = site.values(1);
  if (!shape) return;
  for (int64_t& size : *shape) size = Dimension(site.shape(0), size);
  site.output().shape = shape;
}

void Tile(Site& site) {
  MaybeInts shape = site.values(1);
  for (int64_t axis = 0; axis < RankOf(shape); ++axis) {
    (*shape)[axis] = Times((*shape)[axis], Dimension(site.shape(0), axis));
  }
  site.output().shape = shape;
}

void Pad(Site& site) {
  MaybeInts shape = site.shape(0);
  const MaybeInts margins = site.values(1);
  for (int64_t axis = 0; axis < RankOf(shape); ++axis) {
    const int64_t added = Plus(Dimension(margins, 2 * axis), Dimension(margins, 2 * axis + 1));
    (*shape)[axis] = Plus((*shape)[axis], added);
  }
  site.output().shape = shape;
}

}  // namespace

void AddArrayRules(Rules& rules) {
  rules.Add({"Shape"}, [](Site& site) {
    site.output() = {Ints{RankOf(site.shape(0))}, site.shape(0)};
  });
  rules.Add({"Rank"}, [](Site& site) { site.output() = {Ints(), Ints{RankOf(site.shape(0))}}; });
  rules.Add({"Size"}, [](Site& site) { site.output() = {Ints(), Ints{Product(site.shape(0))}}; });
  rules.Add(
      {"Fill", "RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal"},
      [](Site& site) { site.output().shape = site.values(0); });
  rules.Add({"SparseToDense"}, [](Site& site) { site.output().shape = site.values(1); });
  rules.Add({"ExpandDims"}, [](Site& site) {
    site.output() = {Inserted(site.shape(0), site.scalar(1), 1), site.input(0).values};
  });
  rules.Add({"OneHot"}, [](Site& site) {
    site.output().shape = Inserted(site.shape(0), site.attr<int64_t>("axis"), site.scalar(1));
  });
  rules.Add({"Gather"},
            [](Site& site) { site.output().shape = Replaced(site.shape(0), 0, site.shape(1)); });
  rules.Add({"GatherV2"}, [](Site& site) {
    if (site.attr<int64_t>("batch_dims") != 0) return;
    site.output().shape = Replaced(site.shape(0), site.scalar(2), site.shape(1));
  });
  rules.Add({"Where"}, [](Site& site) {
    site.output().shape = Ints{kUnknown, RankOf(site.shape(0))};
  });
  rules.Add({"Concat"}, [](Site& site) { Concat(site, 1, 0); });
  rules.Add({"ConcatV2"}, [](Site& site) { Concat(site, 0, site.num_inputs() - 1); });
  rules.Add({"Reshape"}, Reshape);
  rules.Add({"Squeeze"}, Squeeze);
  rules.Add({"Pack"}, Pack);
  rules.Add({"Unpack"}, Unpack);
  rules.Add({"Split"}, Split);
  rules.Add({"Slice"}, Slice);
  rules.Add({"StridedSlice"}, StridedSlice);
  rules.Add({"Transpose"}, Transpose);
  rules.Add({"Tile"}, Tile);
  rules.Add({"Pad", "PadV2"}, Pad);
}

}  // namespace feedline::shapes
