#include "feedline/loaders/arrow/tables.h"

#include <algorithm>

#include "feedline/base/out_of_memory.h"
#include "feedline/loaders/arrow/nesting.h"
#include "feedline/loaders/arrow/nodes.h"
#include "feedline/loaders/decode/column_tensors.h"

namespace feedline {
namespace loaders {
namespace {

// Arrow's format string, or null.
const char* FormatOf(DataType dtype, bool is_text) {
  // clang-format off
  switch (dtype) {
    case DT_BOOL: return "b";
    case DT_INT8: return "c";
    case DT_UINT8: return "C";
    case DT_INT16: return "s";
    case DT_UINT16: return "S";
    case DT_INT32: return "i";
    case DT_UINT32: return "I";
    case DT_INT64: return "l";
    case DT_UINT64: return "L";
    case DT_HALF: return "e";
    case DT_BFLOAT16:  // Arrow has none, and float32 holds them all.
    case DT_FLOAT: return "f";
    case DT_DOUBLE: return "g";
    case DT_STRING: return is_text ? "U" : "Z";
    default: return nullptr;
  }
  // clang-format on
}

// Arrow's names are C strings of UTF-8.
std::string FieldName(const ColumnInfo& info, std::span<const ColumnInfo> columns) {
  const bool clashes = info.is_feature_list && std::ranges::any_of(columns, [&](const auto& other) {
                         return !other.is_feature_list && other.name == info.name;
                       });
  const bool fits = IsUtf8(info.name) && info.name.find('\0') == std::string::npos;
  return Cat(clashes ? "feature_lists/" : "", fits ? info.name : Printable(info.name));
}

StatusOr<ArrowOwned<ArrowSchema>> FieldOf(const ColumnInfo& info, const std::string& name) {
  const NestedType type = NestedTypeOf(info);
  const char* const format = FormatOf(type.dtype, info.is_text);
  if (format == nullptr) return errors::InvalidArgument("Arrow has no type for ", type.dtype);
  const auto name_at = [&](size_t level) { return level == 0 ? name : "item"; };
  ArrowOwned<ArrowSchema> field = SchemaNode(format, name_at(type.sizes.size()));
  for (size_t level = type.sizes.size(); level-- > 0;) {
    const int64_t size = type.sizes[level];
    if (size > INT32_MAX) return errors::InvalidArgument("Arrow has no list of the size ", size);
    field = SchemaNode(size == kVaries ? "+L" : Cat("+w:", size), name_at(level),
                       OnlyChild(std::move(field)));
  }
  return field;
}

// A bit for each flag, set where it is `wanted`.
StatusOr<Tensor> PackBits(const Tensor& flags, bool wanted) {
  const int64_t count = flags.num_elements();
  FL_ASSIGN_OR_RETURN(Tensor bits, Tensor::Zeros(DT_UINT8, {(count + 7) / 8}));
  const std::span<uint8_t> bytes = bits.mutable_flat<uint8_t>();
  for (int64_t i = 0; i < count; ++i) {
    bytes[i / 8] |= static_cast<int>((flags.data()[i] != 0) == wanted) << (i % 8);
  }
  return bits;
}

StatusOr<Validity> ValidityOf(const Tensor& nulls) {
  if (!nulls.valid()) return Validity();
  FL_ASSIGN_OR_RETURN(Tensor bitmap, PackBits(nulls, false));
  const int64_t rows = nulls.dim(0);
  return Validity{std::move(bitmap), rows - std::count(nulls.data(), nulls.data() + rows, 0)};
}

StatusOr<TensorList> StringBuffers(std::span<const std::string_view> strings, bool is_text) {
  FL_ASSIGN_OR_RETURN(Tensor offsets, Tensor::Allocate(DT_INT64, {std::ssize(strings) + 1}));
  int64_t* last = offsets.mutable_flat<int64_t>().data();
  *last = 0;
  for (const std::string_view text : strings) {
    if (is_text && !IsUtf8(text)) {
      return errors::InvalidArgument("expected UTF-8, found ", Quote(text, 80));
    }
    last[1] = last[0] + std::ssize(text);
    ++last;
  }
  FL_ASSIGN_OR_RETURN(Tensor characters, Tensor::Allocate(DT_UINT8, {*last}));
  char* to = characters.mutable_data();
  for (const std::string_view text : strings) to = std::ranges::copy(text, to).out;
  return TensorList{std::move(offsets), std::move(characters)};
}

StatusOr<TensorList> BuffersOf(const Tensor& values, bool is_text) {
  if (values.dtype() == DT_STRING) return StringBuffers(values.flat<std::string_view>(), is_text);
  Tensor buffer = values;
  if (values.dtype() == DT_BOOL) {
    FL_ASSIGN_OR_RETURN(buffer, PackBits(values, true));
  } else if (values.dtype() == DT_BFLOAT16) {
    FL_ASSIGN_OR_RETURN(buffer, Tensor::Allocate(DT_FLOAT, values.shape()));
    std::ranges::transform(values.flat<BFloat16>(), buffer.mutable_flat<float>().begin(),
                           [](BFloat16 value) { return static_cast<float>(value); });
  } else if (IsIndirect(values.dtype())) {
    return errors::InvalidArgument("Arrow has no type for ", values.dtype());
  }
  return TensorList{std::move(buffer)};
}

StatusOr<ArrowOwned<ArrowArray>> ArrayOf(const ColumnInfo& info, const Column& column) {
  FL_ASSIGN_OR_RETURN(const NestedColumn nested, Nest(info, column));
  FL_ASSIGN_OR_RETURN(const Validity of_rows, ValidityOf(nested.nulls));
  const auto validity_at = [&](size_t level) { return level == 0 ? of_rows : Validity(); };
  FL_ASSIGN_OR_RETURN(TensorList buffers, BuffersOf(nested.values, info.is_text));
  ArrowOwned<ArrowArray> array =
      ArrayNode(nested.values.dim(0), validity_at(nested.levels.size()), std::move(buffers));
  for (size_t level = nested.levels.size(); level-- > 0;) {
    const auto& [lists, splits] = nested.levels[level];
    array = ArrayNode(lists, validity_at(level), splits.valid() ? TensorList{splits} : TensorList(),
                      OnlyChild(std::move(array)));
  }
  return array;
}

Status InColumn(const Status& status, const ColumnInfo& info) {
  return WithContext(status, Cat("the column ", Quote(info.name)));
}

StatusOr<ArrowOwned<ArrowSchema>> SchemaOfTable(std::span<const ColumnInfo> columns) {
  std::vector<ArrowOwned<ArrowSchema>> fields;
  for (const ColumnInfo& info : columns) {
    StatusOr<ArrowOwned<ArrowSchema>> field = FieldOf(info, FieldName(info, columns));
    if (!field.ok()) return InColumn(field.status(), info);
    fields.push_back(*std::move(field));
  }
  return SchemaNode("+s", "", std::move(fields));
}

StatusOr<ArrowOwned<ArrowArray>> ArrayOfTable(std::span<const ColumnInfo> columns,
                                              const ColumnBatch& batch) {
  FL_RETURN_IF_ERROR(CheckBatch(columns, batch));
  std::vector<ArrowOwned<ArrowArray>> arrays;
  for (size_t i = 0; i < batch.size(); ++i) {
    StatusOr<ArrowOwned<ArrowArray>> array = ArrayOf(columns[i], batch[i]);
    if (!array.ok()) return InColumn(array.status(), columns[i]);
    arrays.push_back(*std::move(array));
    if (arrays[i]->length != arrays[0]->length) {
      return errors::InvalidArgument("the column ", Quote(columns[i].name), ": expected ",
                                     arrays[0]->length, " rows as in ", Quote(columns[0].name),
                                     ", found ", arrays[i]->length);
    }
  }
  const int64_t rows = arrays.empty() ? 0 : arrays[0]->length;
  return ArrayNode(rows, {}, {}, std::move(arrays));
}

}  // namespace
}  // namespace loaders

StatusOr<ArrowOwned<ArrowSchema>> ToArrowSchema(std::span<const ColumnInfo> columns) {
  return CatchOutOfMemory([&] { return loaders::SchemaOfTable(columns); });
}

StatusOr<ArrowOwned<ArrowArray>> ToArrowArray(std::span<const ColumnInfo> columns,
                                              const ColumnBatch& batch) {
  return CatchOutOfMemory([&] { return loaders::ArrayOfTable(columns, batch); });
}

}  // namespace feedline
