#include "feedline/loaders/tfds/leaves.h"

#include <algorithm>

#include "feedline/loaders/decode/advice.h"
#include "feedline/loaders/decode/cells.h"
#include "feedline/loaders/decode/column_tensors.h"
#include "feedline/loaders/decode/stored_numbers.h"
#include "feedline/loaders/images.h"

namespace feedline::loaders {
namespace {

using Kind = TfdsLeaf::Kind;

bool HoldsBytes(const TfdsLeaf& leaf) {
  return leaf.kind == Kind::kImage || leaf.kind == Kind::kFrame ||
         leaf.encoding != TfdsLeaf::Encoding::kNone;
}

bool IsNested(const TfdsLeaf& leaf) { return leaf.sequences.size() > 1; }

// Of a record's values, for items of the shape `item`. Nested sequences count as one.
Shape StoredShape(const TfdsLeaf& leaf, const Shape& item) {
  if (!leaf.sequences.empty())
    return item.WithLeading(IsNested(leaf) ? -1 : leaf.sequences[0].length);
  return leaf.optional && (item.rank() == 0 || item[0] != -1) ? item.WithLeading(-1) : item;
}

Shape StoredShape(const TfdsLeaf& leaf) {
  return StoredShape(leaf, HoldsBytes(leaf) ? Shape() : Shape(leaf.shape));
}

StatusOr<ColumnInfo> ParsedColumn(const TfdsLeaf& leaf) {
  if (leaf.kind == Kind::kCustom) {
    return errors::Unimplemented("only the Python class ", Quote(leaf.class_name),
                                 " can read it; name the other features");
  }
  FL_ASSIGN_OR_RETURN(const DataType dtype, TypeOf(leaf));
  ColumnInfo column{.name = leaf.name,
                    .dtype = HoldsBytes(leaf) ? DT_STRING : dtype,
                    .inner_shape = StoredShape(leaf),
                    .is_text = leaf.kind == Kind::kText,
                    .path = leaf.path,
                    .class_names = leaf.class_names};
  if (column.inner_shape.rank() > 0 && column.inner_shape[0] == -1) {
    column.is_optional_scalar =
        leaf.optional && leaf.sequences.empty() && (HoldsBytes(leaf) || leaf.shape.empty());
    column.ragged_rank = std::max(1, static_cast<int>(leaf.sequences.size()));
    column.inner_shape = column.inner_shape.WithoutLeading();
  }
  if (!column.inner_shape.CheckedNumElements() || StoredType(column.dtype) == DT_INVALID) {
    return errors::InvalidArgument("an Example cannot hold ", leaf, " with no encoding");
  }
  if (HasStoredShapes(leaf)) {
    column.dtype = DT_VARIANT;
    column.array_dtype = dtype;
    column.array_shape = Shape(leaf.shape);
  }
  return column;
}

StatusOr<DecoderPtr> DecoderFor(const Leaf& leaf, const TfdsFeature* asked) {
  const TfdsLeaf& stored = leaf.stored;
  if (asked != nullptr && asked->image) {
    const bool has_pixels = leaf.is_image() ? stored.dtype != "float32" : stored.dtype == "string";
    if (has_pixels) return ImageFeature(stored.name, *asked->image).decoder;
    return errors::InvalidArgument("it is ", stored, ", and cannot be read as an Image");
  }
  if (stored.kind == Kind::kImage && (asked == nullptr || !asked->encoded))
    return StoredImageDecoder(stored);
  if (stored.encoding == TfdsLeaf::Encoding::kNone || HasStoredShapes(stored)) return nullptr;
  return StoredTensorDecoder(stored);
}

StatusOr<Leaf> MakeLeaf(const TfdsLeaf& stored, const TfdsFeature* asked) {
  Leaf leaf{stored};
  FL_ASSIGN_OR_RETURN(leaf.parsed, ParsedColumn(stored));
  FL_ASSIGN_OR_RETURN(leaf.decoder, DecoderFor(leaf, asked));
  return leaf;
}

// The features of one leaf in one batch, put together.
class Assembly {
 public:
  Assembly(const Leaf& leaf, const ValueContext& rows, ColumnBatch::iterator& next)
      : leaf_(leaf), rows_(rows), next_(next) {}

  StatusOr<Column> Run() {
    FL_ASSIGN_OR_RETURN(Column column, Take());
    if (leaf_.stored.optional && leaf_.stored.sequences.empty())
      FL_RETURN_IF_ERROR(CheckOptional(column));
    const ValueContext values =
        ContextOfValues(column, leaf_.stored.name, NameOfEntries(leaf_.stored), rows_);
    if (HasStoredShapes(leaf_.stored)) {
      FL_ASSIGN_OR_RETURN(const Column shapes, Take());
      FL_RETURN_IF_ERROR(CheckShapesFit(column, shapes));
      FL_ASSIGN_OR_RETURN(column.values,
                          DecodeShapedTensors(leaf_.stored, column.values, shapes.values, values));
    } else if (leaf_.parsed.dtype == DT_UINT64) {  // TFDS stores the bits.
      column.values = Tensor::Adopt(DT_UINT64, column.values.shape(), column.values.buffer());
    } else if (leaf_.parsed.dtype != column.values.dtype()) {
      int64_t misfit = 0;
      StatusOr<Tensor> converted = ConvertStored(column.values, leaf_.parsed.dtype, misfit);
      if (!converted.ok()) return WithContext(converted.status(), values.describe(misfit));
      column.values = *std::move(converted);
    }
    return column;
  }

 private:
  template <typename... Pieces>
  Status Refuse(int64_t row, const Pieces&... pieces) const {
    return errors::InvalidArgument(rows_.describe(row), ": leaf ", Quote(leaf_.stored.name), ": ",
                                   pieces...);
  }

  // Each level's features say how many entries each record has there, which the lengths of the
  // level above have to add up to.
  StatusOr<Column> Take() {
    if (!IsNested(leaf_.stored)) return KeepAbsent(std::move(*next_++));
    Column nested{.row_splits = {next_->row_splits[0]}};
    for (size_t level = 1; level < leaf_.stored.sequences.size(); ++level, ++next_) {
      FL_ASSIGN_OR_RETURN(nested.row_splits.emplace_back(),
                          SplitsOf(next_[0], next_[1].row_splits[0]));
    }
    nested.values = std::move(next_++->values);
    return nested;
  }

  Column KeepAbsent(Column column) const {
    if (!leaf_.stored.optional || leaf_.parsed.is_optional_scalar) column.absent = Tensor();
    return column;
  }

  StatusOr<Tensor> SplitsOf(const Column& lengths, const Tensor& below) const {
    FL_ASSIGN_OR_RETURN(Tensor splits, Tensor::Zeros(DT_INT64, {lengths.values.dim(0) + 1}));
    const std::span<int64_t> out = splits.mutable_flat<int64_t>();
    const std::span<const int64_t> own = lengths.row_splits[0].flat<int64_t>();
    for (int64_t row = 0; row + 1 < std::ssize(own); ++row) {
      const int64_t end = below.flat<int64_t>()[row + 1];
      bool fits = true;
      for (int64_t i = own[row]; i < own[row + 1] && fits; ++i) {
        const int64_t length = lengths.values.flat<int64_t>()[i];
        fits = length >= 0 && length <= end - out[i];
        if (fits) out[i + 1] = out[i] + length;
      }
      if (!fits || out[own[row + 1]] != end) {
        return Refuse(row, "its row lengths do not add up to its ",
                      end - below.flat<int64_t>()[row], " entries");
      }
    }
    return splits;
  }

  Status CheckOptional(const Column& column) const {
    const std::vector<int64_t>& shape = leaf_.stored.shape;
    if (!HoldsBytes(leaf_.stored) && !shape.empty() && shape[0] == -1) return OkStatus();
    const std::span<const int64_t> splits = column.row_splits[0].flat<int64_t>();
    for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
      const int64_t count = splits[row + 1] - splits[row];
      if (count > 1) return Refuse(row, "expected one item or none, found ", count);
    }
    return OkStatus();
  }

  Status CheckShapesFit(const Column& values, const Column& shapes) const {
    for (size_t level = 0; level < values.row_splits.size(); ++level) {
      const auto ours = values.row_splits[level].flat<int64_t>();
      const auto at = std::ranges::mismatch(ours, shapes.row_splits[level].flat<int64_t>()).in1;
      if (at == ours.end()) continue;
      int64_t row = at - ours.begin() - 1;
      while (level-- > 0) row = RangeOf(values.row_splits[level], row);
      return Refuse(row, "it does not have a shape for each value");
    }
    return OkStatus();
  }

  const Leaf& leaf_;
  const ValueContext& rows_;
  ColumnBatch::iterator& next_;
};

struct ValuePlace {
  int64_t row;
  int64_t entry;  // Along the row's first dimension.
};

ValuePlace Locate(const Column& column, int64_t value) {
  const Shape inner = column.values.shape().WithoutLeading();
  const int64_t each = std::max<int64_t>(inner.num_elements(), 1);
  ValuePlace place{value / each, inner.rank() == 0 ? 0 : value % each * inner[0] / each};
  for (size_t level = column.row_splits.size(); level-- > 0;) {
    const int64_t above = RangeOf(column.row_splits[level], place.row);
    place = {above, place.row - column.row_splits[level].flat<int64_t>()[above]};
  }
  return place;
}

}  // namespace

bool IsWithin(std::string_view leaf, std::string_view branch) {
  return leaf.starts_with(branch) && (leaf.size() == branch.size() || leaf[branch.size()] == '/');
}

Status NoSuchLeaf(std::string_view name, std::span<const std::string> names) {
  const std::optional<std::string> nearest = NearestName(name, names);
  return errors::InvalidArgument("there is no leaf ", Quote(name),
                                 nearest ? Cat("; the nearest is ", Quote(*nearest)) : "");
}

StatusOr<std::vector<Leaf>> ChooseLeaves(const std::vector<TfdsLeaf>& all,
                                         const TfdsOptions& options) {
  std::vector<std::string> names;
  for (const TfdsLeaf& leaf : all) names.push_back(leaf.name);
  for (const TfdsFeature& asked : options.features) {
    const bool exists = std::ranges::any_of(names, [&](const std::string& name) {
      return asked.image ? name == asked.name : IsWithin(name, asked.name);
    });
    if (!exists) return NoSuchLeaf(asked.name, names);
  }
  std::vector<Leaf> leaves;
  for (const TfdsLeaf& stored : all) {
    const TfdsFeature* closest = nullptr;
    for (const TfdsFeature& asked : options.features) {
      const bool is_closer = closest == nullptr || asked.name.size() >= closest->name.size();
      if (IsWithin(stored.name, asked.name) && is_closer) closest = &asked;
    }
    if (closest == nullptr && !options.keep_others && !options.features.empty()) continue;
    StatusOr<Leaf> leaf = MakeLeaf(stored, closest);
    if (!leaf.ok()) return WithContext(leaf.status(), Cat("the leaf ", Quote(stored.name)));
    leaves.push_back(*std::move(leaf));
  }
  return leaves;
}

std::vector<FeatureRequest> StoredFeatures(const TfdsLeaf& leaf) {
  std::vector<FeatureRequest> features;
  const auto add = [&](const std::string& name, DataType dtype, const Shape& shape) {
    for (size_t level = 1; level < leaf.sequences.size(); ++level) {
      features.push_back({Cat(name, "/ragged_row_lengths_", level - 1), DT_INT64, Shape{-1}});
    }
    features.push_back({IsNested(leaf) ? name + "/ragged_flat_values" : name, dtype, shape});
  };
  if (HasStoredShapes(leaf)) {
    add(leaf.name + "/value", DT_STRING, StoredShape(leaf));
    add(leaf.name + "/shape", DT_INT64, StoredShape(leaf, {std::ssize(leaf.shape)}));
  } else {
    add(leaf.name, HoldsBytes(leaf) ? DT_STRING : StoredType(TypeOf(leaf).value_or(DT_INVALID)),
        StoredShape(leaf));
  }
  return features;
}

StatusOr<LeafParser> LeafParser::Create(std::vector<Leaf> leaves) {
  std::vector<FeatureRequest> features;
  for (const Leaf& leaf : leaves)
    std::ranges::move(StoredFeatures(leaf.stored), std::back_inserter(features));
  FL_ASSIGN_OR_RETURN(ExampleDecoder decoder,
                      ExampleDecoder::Create(features, {}, false, {.reject_other_messages = true}));
  return LeafParser(std::move(leaves), std::move(decoder));
}

StatusOr<ColumnBatch> LeafParser::Parse(const Tensor& records, const ValueContext& rows) const {
  FL_ASSIGN_OR_RETURN(const TensorList tensors, features_.Decode(records, rows));
  ColumnBatch stored = ToColumns(features_.columns(), tensors);
  ColumnBatch batch;
  auto next = stored.begin();
  for (const Leaf& leaf : leaves_) {
    FL_ASSIGN_OR_RETURN(batch.emplace_back(), Assembly(leaf, rows, next).Run());
  }
  return batch;
}

ValueContext ContextOfValues(const Column& column, const std::string& leaf, std::string_view entry,
                             const ValueContext& rows) {
  const auto describe = [&, entry](int64_t value) {
    const ValuePlace place = Locate(column, value);
    return Cat(rows.describe(place.row), ": leaf ", Quote(leaf),
               entry.empty() ? "" : Cat(", ", entry, ' ', place.entry));
  };
  return {describe, [&](int64_t value) { return rows.draws(Locate(column, value).row); },
          std::cref(rows.warn), rows.workers};
}

std::string_view NameOfEntries(const TfdsLeaf& leaf) {
  if (leaf.sequences.empty()) return "";
  return leaf.sequences[0].is_dataset || leaf.path[0] == "steps" ? "step" : "item";
}

Status AppendDecoded(const Column& column, const ValueDecoder* decoder, const ValueContext& values,
                     ColumnBatch& batch) {
  if (decoder == nullptr) {
    batch.push_back(column);
    return OkStatus();
  }
  FL_ASSIGN_OR_RETURN(TensorList decoded, decoder->Decode(column.values, values));
  for (Tensor& tensor : decoded)
    batch.push_back({std::move(tensor), column.row_splits, column.absent});
  return OkStatus();
}

}  // namespace feedline::loaders
