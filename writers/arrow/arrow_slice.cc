#include "feedline/writers/arrow/arrow_slice.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/numbers.h"
#include "feedline/base/bytes.h"

namespace feedline::writers {
namespace {

// A format that has numbers in buffer 1.
struct NumberFormat {
  std::string_view name;  // Without the time zone.
  DataType dtype;
  TimeUnit unit = TimeUnit::kNone;
};

constexpr NumberFormat kNumberFormats[] = {
    {"c", DT_INT8},
    {"C", DT_UINT8},
    {"s", DT_INT16},
    {"S", DT_UINT16},
    {"i", DT_INT32},
    {"I", DT_UINT32},
    {"l", DT_INT64},
    {"L", DT_UINT64},
    {"e", DT_HALF},
    {"f", DT_FLOAT},
    {"g", DT_DOUBLE},
    {"tdD", DT_INT32},
    {"tts", DT_INT32, TimeUnit::kSeconds},
    {"ttm", DT_INT32, TimeUnit::kMilliseconds},
    {"ttu", DT_INT64, TimeUnit::kMicroseconds},
    {"ttn", DT_INT64, TimeUnit::kNanoseconds},
    {"tss", DT_INT64, TimeUnit::kSeconds},
    {"tsm", DT_INT64, TimeUnit::kMilliseconds},
    {"tsu", DT_INT64, TimeUnit::kMicroseconds},
    {"tsn", DT_INT64, TimeUnit::kNanoseconds},
    {"tDs", DT_INT64, TimeUnit::kSeconds},
    {"tDm", DT_INT64, TimeUnit::kMilliseconds},
    {"tDu", DT_INT64, TimeUnit::kMicroseconds},
    {"tDn", DT_INT64, TimeUnit::kNanoseconds},
};

Status Malformed(std::string_view what) {
  return errors::InvalidArgument("its Arrow array is malformed: ", what);
}

Status Unsupported(std::string_view format) {
  if (format.starts_with("d:")) {
    return errors::InvalidArgument("Examples have no decimals; cast it to floats, to integers or, ",
                                   "to keep every digit, to strings");
  }
  const std::string_view kind = format.starts_with("ti")   ? "intervals"
                                : format.starts_with("+u") ? "unions"
                                : format.starts_with("+v") ? "list views"
                                : format.starts_with("+r") ? "run-end encoding"
                                                           : "that type";
  return errors::InvalidArgument("cannot write Arrow's ", kind, " (format ", Quote(format),
                                 "); cast it to numbers, strings or lists of them");
}

// Null if there is none, which is allowed for one that would be empty.
const char* BufferOf(const ArrowSlice& slice, int64_t index) {
  if (index >= slice.array.n_buffers) return nullptr;
  return static_cast<const char*>(slice.array.buffers[index]);
}

StatusOr<Tensor> Bits(const ArrowSlice& slice, int64_t buffer) {
  const char* const bits = BufferOf(slice, buffer);
  if (bits == nullptr && slice.count > 0) return Malformed("a buffer is missing");
  FL_ASSIGN_OR_RETURN(Tensor flags, Tensor::Allocate(DT_BOOL, {slice.count}));
  int64_t bit = slice.first();
  for (bool& flag : flags.mutable_flat<bool>()) {
    flag = (bits[bit / 8] >> bit % 8 & 1) != 0;
    ++bit;
  }
  return flags;
}

StatusOr<Tensor> Numbers(const ArrowSlice& slice, DataType dtype) {
  if (slice.count == 0) return Tensor::Allocate(dtype, {0});
  if (BufferOf(slice, 1) == nullptr) return Malformed("a buffer is missing");
  const size_t size = ElementSize(dtype);
  const char* const data = BufferOf(slice, 1) + slice.first() * size;
  if (reinterpret_cast<uintptr_t>(data) % size == 0) {
    return Tensor::View(dtype, {slice.count}, data, slice.owner);
  }
  FL_ASSIGN_OR_RETURN(Tensor aligned, Tensor::Allocate(dtype, {slice.count}));
  std::memcpy(aligned.mutable_data(), data, aligned.byte_size());
  return aligned;
}

// Calls read(index, element) for each element that is not null.
template <typename T, typename Read>
StatusOr<Tensor> EachValid(const ArrowSlice& slice, Read read) {
  FL_ASSIGN_OR_RETURN(const Tensor present, slice.Presence());
  FL_ASSIGN_OR_RETURN(Tensor values, Tensor::Zeros(kDataTypeOf<T>, {slice.count}));
  const std::span<T> elements = values.mutable_flat<T>();
  for (int64_t i = 0; i < slice.count; ++i) {
    if (present.valid() && !present.flat<bool>()[i]) continue;
    FL_RETURN_IF_ERROR(read(i, elements[i]));
  }
  values.KeepAlive(slice.owner);
  return values;
}

StatusOr<Tensor> Strings(const ArrowSlice& slice, bool are_large) {
  FL_ASSIGN_OR_RETURN(const Tensor offsets, slice.Offsets(are_large));
  const std::span<const int64_t> starts = offsets.flat<int64_t>();
  const char* const characters = BufferOf(slice, 2);
  if (characters == nullptr && starts.back() > 0) return Malformed("a buffer is missing");
  return EachValid<std::string_view>(slice, [&](int64_t i, std::string_view& text) {
    text = {characters + starts[i], static_cast<size_t>(starts[i + 1] - starts[i])};
    return OkStatus();
  });
}

StatusOr<Tensor> FixedStrings(const ArrowSlice& slice, std::string_view width) {
  size_t size = 0;
  if (!absl::SimpleAtoi(ToAbsl(width), &size)) return Unsupported(slice.format());
  const char* const characters = BufferOf(slice, 1);
  if (characters == nullptr && size * slice.count > 0) return Malformed("a buffer is missing");
  return EachValid<std::string_view>(slice, [&](int64_t i, std::string_view& text) {
    text = {characters + (slice.first() + i) * size, size};
    return OkStatus();
  });
}

// Each view is four int32s: the size, and then the string itself or else a prefix, the number of a
// buffer and an offset in it.
StatusOr<Tensor> StringViews(const ArrowSlice& slice) {
  constexpr int64_t kViewBytes = 16;
  constexpr size_t kMostInline = 12;
  const char* const views = BufferOf(slice, 1);
  if (views == nullptr && slice.count > 0) return Malformed("a buffer is missing");
  return EachValid<std::string_view>(slice, [&](int64_t i, std::string_view& text) {
    const char* const view = views + (slice.first() + i) * kViewBytes;
    text = {view + 4, Load<uint32_t>(view)};
    if (text.size() <= kMostInline) return OkStatus();
    const char* const buffer = BufferOf(slice, int64_t{2} + Load<uint32_t>(view + 8));
    if (buffer == nullptr) return Malformed("a buffer is missing");
    text = {buffer + Load<uint32_t>(view + 12), text.size()};
    return OkStatus();
  });
}

StatusOr<Tensor> DaysFromMilliseconds(const ArrowSlice& slice) {
  constexpr int64_t kDay = int64_t{24} * 60 * 60 * 1000;
  FL_ASSIGN_OR_RETURN(const Tensor counts, Numbers(slice, DT_INT64));
  return EachValid<int64_t>(slice, [&](int64_t i, int64_t& days) {
    const int64_t count = counts.flat<int64_t>()[i];
    days = count / kDay;
    return count % kDay == 0 ? OkStatus() : Malformed("a date is not a whole number of days");
  });
}

StatusOr<Tensor> ValuesOf(const ArrowSlice& slice, TimeUnit& unit) {
  const std::string_view format = slice.format();
  if (format == "n") return Tensor::Zeros(DT_BOOL, {slice.count});
  if (format == "b") return Bits(slice, 1);
  if (format == "u" || format == "z") return Strings(slice, /*are_large=*/false);
  if (format == "U" || format == "Z") return Strings(slice, /*are_large=*/true);
  if (format == "vu" || format == "vz") return StringViews(slice);
  if (format.starts_with("w:")) return FixedStrings(slice, format.substr(2));
  if (format == "tdm") return DaysFromMilliseconds(slice);
  for (const NumberFormat& known : kNumberFormats) {
    if (format.substr(0, format.find(':')) != known.name) continue;
    unit = known.unit;
    return Numbers(slice, known.dtype);
  }
  return Unsupported(format);
}

StatusOr<ArrowSlice> PartOf(const ArrowSchema* schema, const ArrowArray* array, int64_t from,
                            int64_t size, const Owner& owner) {
  if (array == nullptr || from < 0 || size < 0 || from > array->length - size) {
    return Malformed("it points beyond its values");
  }
  return ArrowSlice{*schema, *array, from, size, owner};
}

}  // namespace

StatusOr<ArrowSlice> ArrowSlice::Child(int64_t index, int64_t from, int64_t size) const {
  if (index >= schema.n_children || index >= array.n_children) return Malformed("it lacks a child");
  return PartOf(schema.children[index], array.children[index], from, size, owner);
}

StatusOr<ArrowSlice> ArrowSlice::Dictionary(int64_t from, int64_t size) const {
  return PartOf(schema.dictionary, array.dictionary, from, size, owner);
}

StatusOr<Tensor> ArrowSlice::Presence() const {
  if (format() == "n") return Tensor::Zeros(DT_BOOL, {count});
  // The first buffer of a union is no bitmap.
  if (array.null_count == 0 || BufferOf(*this, 0) == nullptr || format().starts_with("+u")) {
    return Tensor();
  }
  FL_ASSIGN_OR_RETURN(const Tensor flags, Bits(*this, 0));
  return std::ranges::count(flags.flat<bool>(), false) > 0 ? flags : Tensor();
}

StatusOr<Tensor> ArrowSlice::Offsets(bool are_large) const {
  FL_ASSIGN_OR_RETURN(Tensor offsets, Tensor::Zeros(DT_INT64, {count + 1}));
  if (count == 0) return offsets;
  const char* const stored = BufferOf(*this, 1);
  if (stored == nullptr) return Malformed("a buffer is missing");
  const std::span<int64_t> all = offsets.mutable_flat<int64_t>();
  for (int64_t i = 0; i <= count; ++i) {
    all[i] = are_large ? Load<int64_t>(stored + (first() + i) * sizeof(int64_t))
                       : Load<int32_t>(stored + (first() + i) * sizeof(int32_t));
  }
  if (all[0] < 0 || !std::ranges::is_sorted(all)) return Malformed("its offsets do not ascend");
  return offsets;
}

Status ArrowSlice::ReadValues(TableColumn& column) const {
  column.has_type = format() != "n";
  FL_ASSIGN_OR_RETURN(column.values, ValuesOf(*this, column.time_unit));
  return OkStatus();
}

}  // namespace feedline::writers
