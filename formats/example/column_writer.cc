#include "feedline/formats/example/column_writer.h"

#include <algorithm>

#include "feedline/base/limits.h"
#include "feedline/formats/example/feature_reader.h"
#include "feedline/formats/example/varints.h"

namespace feedline::wire {
namespace {

template <typename T>
T* Elements(const BufferPtr& buffer) {
  return reinterpret_cast<T*>(buffer->data());
}

template <typename T>
const std::vector<T>& ValuesOf(const Feature& feature) {
  if constexpr (kKindOf<T> == FeatureKind::kBytes) {
    return feature.bytes;
  } else if constexpr (kKindOf<T> == FeatureKind::kFloat) {
    return feature.floats;
  } else {
    return feature.ints;
  }
}

// Reads up to `rows` features for as long as the shortcut takes them, and returns how many it did.
// A function of its own, so that the loop has the registers to itself.
template <typename T>
[[gnu::noinline]] int64_t ReadSingleValues(const std::string_view* slot, size_t stride,
                                           int64_t rows, T* out) {
  T* next = out;
  for (T* const end = out + rows; next != end && ReadSingleValue(*slot, *next); slot += stride)
    ++next;
  return next - out;
}

size_t ValueBytes(FeatureKind kind) {
  if (kind == FeatureKind::kBytes) return sizeof(std::string_view);
  return kind == FeatureKind::kFloat ? sizeof(float) : sizeof(int64_t);
}

StatusOr<BufferPtr> NewSplits(int64_t rows) {
  FL_ASSIGN_OR_RETURN(BufferPtr splits, Buffer::Allocate((rows + 1) * sizeof(int64_t)));
  Elements<int64_t>(splits)[0] = 0;
  return splits;
}

}  // namespace

Status ColumnWriter::Start() {
  // Only a fixed column's size is known. The others start with a value a row, and grow.
  const int64_t per_row = is_list_ ? 1 : spec_.length.value_or(1);
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(total_rows_ * ValueBytes(spec_.kind), per_row, &bytes)) {
    bytes = UINT64_MAX;
  }
  if (bytes > static_cast<uint64_t>(GetLimit(Limit::kTensorBytes))) {
    FL_RETURN_IF_ERROR(CheckLimit(Limit::kTensorBytes, bytes, Cat("a batch of ", Subject(-1))));
  }
  if (spec_.kind == FeatureKind::kInt64 && per_row > 1) bytes += kVarintSlack * sizeof(int64_t);
  FL_ASSIGN_OR_RETURN(column_.values, Buffer::Allocate(bytes));
  if (!spec_.length) {
    FL_ASSIGN_OR_RETURN(column_.value_splits, NewSplits(total_rows_));
  }
  if (is_list_) {
    FL_ASSIGN_OR_RETURN(column_.frame_splits, NewSplits(total_rows_));
  }
  return OkStatus();
}

Status ColumnWriter::Append(const SlotRange& slots, ExampleFault& fault) {
  Status status = spec_.kind == FeatureKind::kInt64   ? AppendAs<int64_t>(slots)
                  : spec_.kind == FeatureKind::kFloat ? AppendAs<float>(slots)
                                                      : AppendAs<std::string_view>(slots);
  if (status.code() == StatusCode::kInvalidArgument) [[unlikely]] {
    fault = {row_, misfit_};
  }
  return status;
}

template <typename T>
Status ColumnWriter::AppendAs(const SlotRange& slots) {
  if (!is_list_) return spec_.length ? AppendFixed<T>(slots) : AppendRagged<T>(slots);
  for (int64_t i = 0; i < slots.rows; ++i) {
    const std::string_view list = slots.first[i * slots.stride];
    if (list.data() == nullptr && spec_.list_required) return Missing();
    FL_RETURN_IF_ERROR(AppendFrames<T>(list));
    Elements<int64_t>(column_.frame_splits)[++row_] = column_.num_frames;
  }
  return OkStatus();
}

template <typename T>
Status ColumnWriter::AppendFixed(const SlotRange& slots) {
  const int64_t length = *spec_.length;
  const int64_t end_row = row_ + slots.rows;
  T* const values = Elements<T>(column_.values);
  for (int64_t row = row_, first_row = row_; row < end_row; ++row) {
    if (length == 1) {
      row += ReadSingleValues(slots.first + (row - first_row) * slots.stride, slots.stride,
                              end_row - row, values + row);
      if (row == end_row) break;
    }
    const std::string_view* const slot = slots.first + (row - first_row) * slots.stride;
    row_ = row;
    column_.num_values = row * length;
    if (slot->data() != nullptr) {
      FL_RETURN_IF_ERROR(AppendValues<T>(*slot, -1));
    } else if (spec_.default_value.kind == FeatureKind::kUnset) {
      return Missing();
    } else {
      std::ranges::copy(ValuesOf<T>(spec_.default_value), values + row * length);
    }
  }
  row_ = end_row;
  column_.num_values = end_row * length;
  return OkStatus();
}

template <typename T>
Status ColumnWriter::AppendRagged(const SlotRange& slots) {
  int64_t* const splits = Elements<int64_t>(column_.value_splits);
  const bool one_fits = spec_.padding_step.value_or(1) == 1;
  for (int64_t i = 0; i < slots.rows; ++i) {
    const std::string_view feature = slots.first[i * slots.stride];
    if (one_fits && (column_.num_values + 1) * sizeof(T) <= column_.values->size() &&
        ReadSingleValue(feature, Elements<T>(column_.values)[column_.num_values])) {
      ++column_.num_values;
    } else if (!feature.empty()) {
      FL_RETURN_IF_ERROR(AppendValues<T>(feature, -1));
    } else if (spec_.marks_absent) {
      FL_RETURN_IF_ERROR(MarkAbsent());
    }
    splits[++row_] = column_.num_values;
  }
  return OkStatus();
}

Status ColumnWriter::MarkAbsent() {
  if (column_.absent == nullptr) {
    FL_ASSIGN_OR_RETURN(column_.absent, Buffer::Allocate(total_rows_));
    std::fill_n(Elements<bool>(column_.absent), total_rows_, false);
  }
  Elements<bool>(column_.absent)[row_] = true;
  return OkStatus();
}

template <typename T>
Status ColumnWriter::AppendFrames(std::string_view list) {
  const int64_t first_frame = column_.num_frames;
  const bool one_fits = spec_.length.value_or(spec_.padding_step.value_or(1)) == 1;
  for (Field frame; !list.empty();) {
    const int64_t index = column_.num_frames - first_frame;
    if (!TakeField(list, frame)) return Refuse({}, kMalformed, index);
    if (frame.number() != 1) continue;
    if (frame.tag != Tag(1, kDelimited)) return Refuse({}, kMalformed, index);
    if (one_fits && (column_.num_values + 1) * sizeof(T) <= column_.values->size() &&
        ReadSingleValue(frame.bytes, Elements<T>(column_.values)[column_.num_values])) {
      ++column_.num_values;
    } else {
      FL_RETURN_IF_ERROR(AppendValues<T>(frame.bytes, index));
    }
    ++column_.num_frames;
    if (spec_.length) continue;
    const size_t used = column_.num_frames * sizeof(int64_t);
    if (used + sizeof(int64_t) > column_.value_splits->size()) {
      FL_RETURN_IF_ERROR(Grow(column_.value_splits, used, used + sizeof(int64_t)));
    }
    Elements<int64_t>(column_.value_splits)[column_.num_frames] = column_.num_values;
  }
  return OkStatus();
}

template <typename T>
Status ColumnWriter::AppendValues(std::string_view feature, int64_t frame) {
  const int64_t used = column_.num_values;
  const auto room = [&] { return static_cast<int64_t>(column_.values->size() / sizeof(T)) - used; };
  const int64_t count = ReadValues(feature, Elements<T>(column_.values) + used, room());
  const int64_t step = spec_.padding_step.value_or(1);
  const bool fits = spec_.length ? count == *spec_.length
                    : step > 1   ? count % step == 0
                                 : step == 1 || count == 0;
  if (count < 0 || !fits) [[unlikely]] {
    FeatureKind kind = FeatureKind::kUnset;
    const bool harmless =
        spec_.takes_any_empty_list && !spec_.length && CountValues(feature, kind) == 0;
    return harmless ? OkStatus() : Refuse(feature, count, frame);
  }
  if (count > room()) [[unlikely]] {
    FL_RETURN_IF_ERROR(Grow(column_.values, used * sizeof(T), (used + count) * sizeof(T)));
    ReadValues(feature, Elements<T>(column_.values) + used, room());
  }
  column_.num_values += count;
  return OkStatus();
}

Status ColumnWriter::Grow(BufferPtr& buffer, size_t used, size_t needed) const {
  const auto limit = static_cast<size_t>(GetLimit(Limit::kTensorBytes));
  if (needed > limit)
    return CheckLimit(Limit::kTensorBytes, needed, Cat("a batch of ", Subject(-1)));
  // Expect the rows to come to be like those so far, but do not let one huge row set the size.
  constexpr size_t kMostGrowth = 32;
  const size_t expected = needed / (row_ + 1) * total_rows_;
  const size_t generous = std::clamp(expected + expected / 8, needed * 3 / 2, needed * kMostGrowth);
  const size_t size = std::min(generous, limit) + kVarintSlack * sizeof(int64_t);
  FL_ASSIGN_OR_RETURN(BufferPtr larger, Buffer::Allocate(size));
  std::memcpy(larger->data(), buffer->data(), used);
  buffer = std::move(larger);
  return OkStatus();
}

std::string ColumnWriter::Subject(int64_t frame) const {
  return Cat(frame < 0 ? "" : Cat("frame ", frame, " of "), is_list_ ? "feature list " : "feature ",
             Quote(spec_.name));
}

Status ColumnWriter::Missing() {
  misfit_ = true;
  return errors::InvalidArgument(Subject(-1), " of type ", spec_.kind, " is required but missing; ",
                                 is_list_ ? "allow it to be missing" : "give it a default",
                                 " if some records lack it");
}

Status ColumnWriter::Refuse(std::string_view feature, int64_t count, int64_t frame) {
  if (count == kMalformed) {
    return errors::InvalidArgument(Subject(frame), ": expected ", spec_.kind,
                                   ", found a cut or malformed list");
  }
  misfit_ = true;
  if (count == kOtherKind) {
    return errors::InvalidArgument(Subject(frame), ": expected type ", spec_.kind, ", found ",
                                   *KindOf(feature));
  }
  const int64_t wanted = spec_.length.value_or(spec_.padding_step.value_or(1));
  return errors::InvalidArgument(Subject(frame), ": expected ",
                                 spec_.length ? "" : "a multiple of ", wanted,
                                 wanted == 1 ? " value" : " values", ", found ", count);
}

}  // namespace feedline::wire
