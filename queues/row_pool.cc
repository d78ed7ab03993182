#include "feedline/queues/row_pool.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "feedline/base/limits.h"
#include "feedline/base/out_of_memory.h"
#include "feedline/io/memory/prefetch.h"
#include "feedline/io/memory/scattered_copy.h"
#include "feedline/runtime/tensor/padding.h"

namespace feedline {
namespace {

constexpr int64_t kLargestInlineBytes = 64 << 10;
constexpr size_t kLargestPageBytes = 1 << 20;

// Rows are turned into columns a tile at a time, so that the slots stay in the first-level cache.
constexpr size_t kTileRows = 32;

size_t RoundUp(size_t size, size_t step) { return (size + step - 1) / step * step; }

char* At(Row* row, size_t offset) { return reinterpret_cast<char*>(row) + offset; }

template <typename T>
T& As(Row* row, size_t offset) {
  return *std::launder(reinterpret_cast<T*>(At(row, offset)));
}

// A row with inline strings starts with the buffer that holds their characters.
BufferPtr& CharactersOf(Row* row) { return As<BufferPtr>(row, 0); }

// Calls `copy` with the size as a constant where that turns memcpy into one move.
template <typename Copy>
void WithSize(size_t bytes, Copy copy) {
  switch (bytes) {
    // clang-format off
    case 1: return copy(std::integral_constant<size_t, 1>());
    case 4: return copy(std::integral_constant<size_t, 4>());
    case 8: return copy(std::integral_constant<size_t, 8>());
    case 16: return copy(std::integral_constant<size_t, 16>());
    default: return copy(bytes);
      // clang-format on
  }
}

RowSpan TileAt(RowSpan rows, size_t first) {
  first = std::min(first, rows.size());
  return rows.subspan(first, std::min(kTileRows, rows.size() - first));
}

template <bool kForWriting = false>
void Prefetch(RowSpan rows, size_t bytes) {
  for (Row* row : rows) PrefetchBytes<kForWriting>(row, bytes);
}

// A row that stays in a shuffle pool for long must not keep a whole chunk or read buffer alive.
bool PinsMoreThanItself(const Tensor& value) {
  const size_t pinned = value.buffer()->size();
  return value.dtype() == DT_STRING || pinned < value.byte_size() || pinned / 2 > value.byte_size();
}

}  // namespace

bool RowPool::Column::is_long() const { return bytes >= kLongRowBytes; }

RowPool::RowPool(const QueueSpec& spec) : spec_(spec) {
  for (int i = 0; i < std::ssize(spec.dtypes); ++i) {
    const DataType dtype = spec.dtypes[i];
    const PartialShape shape = spec.ShapeOf(i);
    const auto element = static_cast<int64_t>(ElementSize(dtype));
    if (shape.IsFullyDefined() && shape.dims().num_elements() <= kLargestInlineBytes / element &&
        dtype != DT_RESOURCE && dtype != DT_VARIANT) {
      inline_columns_.push_back(
          {i, shape.dims(), static_cast<size_t>(shape.dims().num_elements() * element)});
    } else {
      tensor_columns_.push_back({i, {}, sizeof(Tensor)});
    }
  }
  for (const Column& column : inline_columns_) {
    if (spec.dtypes[column.component] == DT_STRING) string_columns_.push_back(&column);
  }
  if (!string_columns_.empty()) slot_bytes_ = sizeof(BufferPtr);
  for (Column& column : tensor_columns_)
    column.offset = std::exchange(slot_bytes_, slot_bytes_ + column.bytes);
  // Long columns come last, on whole cache lines.
  for (const bool is_long : {false, true}) {
    for (Column& column : inline_columns_) {
      if (column.is_long() != is_long) continue;
      const size_t element = ElementSize(spec.dtypes[column.component]);
      column.offset = RoundUp(slot_bytes_, is_long ? kCacheLine : std::min<size_t>(element, 8));
      slot_bytes_ = RoundUp(column.offset + column.bytes, is_long ? kCacheLine : 1);
    }
    if (!is_long) short_bytes_ = slot_bytes_;
  }
  slot_bytes_ = RoundUp(std::max<size_t>(slot_bytes_, 1), 8);
}

Status RowPool::TakeSlots(int64_t count, RowList& rows) {
  // Empty components make any number of rows cheap to ask for.
  if (count > GetLimit(Limit::kTensorBytes) / static_cast<int64_t>(slot_bytes_ + sizeof(Row*))) {
    return errors::ResourceExhausted(count, " rows at once are past the limit on a tensor's size");
  }
  const std::lock_guard lock(mutex_);
  while (std::ssize(free_) < count) {
    const int64_t most = std::max<int64_t>(1, kLargestPageBytes / slot_bytes_);
    const int64_t added = std::min(most, std::max(slots_, count));
    FL_ASSIGN_OR_RETURN(BufferPtr page, Buffer::Allocate(added * slot_bytes_));
    if (std::cmp_less(free_.capacity(), slots_ + added)) free_.reserve(2 * slots_ + added);
    pages_.push_back(page);
    for (int64_t i = 0; i < added; ++i) {
      free_.push_back(reinterpret_cast<Row*>(page->data() + i * slot_bytes_));
    }
    slots_ += added;
  }
  rows.assign(free_.end() - count, free_.end());
  free_.resize(free_.size() - count);
  return OkStatus();
}

Status RowPool::Pack(std::span<const Tensor* const> components, bool stacked, int64_t count,
                     RowList& rows) {
  FL_RETURN_IF_ERROR(TakeSlots(count, rows));
  const RowSpan all = SpanOf(rows);
  CopyInline(components, all);
  if (!string_columns_.empty() || !tensor_columns_.empty()) {
    for (Row* row : all) {
      if (!string_columns_.empty()) new (At(row, 0)) BufferPtr();
      for (const Column& column : tensor_columns_) new (At(row, column.offset)) Tensor();
    }
    Status status = CatchOutOfMemory([&] {
      FL_RETURN_IF_ERROR(PackStrings(all));
      return PackTensors(components, stacked, all);
    });
    if (!status.ok()) {
      Free(all);
      rows.clear();
      return status;
    }
  }
  if (spec_.capacity < 0) bytes_.fetch_add(BytesOf(all), std::memory_order_relaxed);
  return OkStatus();
}

void RowPool::CopyInline(std::span<const Tensor* const> components, RowSpan all) {
  Prefetch<true>(TileAt(all, 0), short_bytes_);
  for (size_t first = 0; first < all.size(); first += kTileRows) {
    const RowSpan tile = TileAt(all, first);
    Prefetch<true>(TileAt(all, first + kTileRows), short_bytes_);
    for (const Column& column : inline_columns_) {
      const Tensor& source = *components[column.component];
      const size_t pitch = source.spaced() ? source.row_pitch() : column.bytes;
      const char* from = source.data() + first * pitch;
      // One row by itself is most likely about to be taken out again.
      if (column.is_long() && all.size() > 1) {
        for (Row* row : tile) {
          Scatter(At(row, column.offset), std::exchange(from, from + pitch), column.bytes);
        }
        FinishScattering();
        continue;
      }
      WithSize(column.bytes, [tile, from, pitch, offset = column.offset](auto bytes) mutable {
        for (Row* row : tile)
          std::memcpy(At(row, offset), std::exchange(from, from + pitch), bytes);
      });
    }
  }
}

size_t RowPool::BytesOf(RowSpan rows) const {
  size_t bytes = rows.size() * (slot_bytes_ + 2 * sizeof(Row*));
  for (Row* row : string_columns_.empty() ? RowSpan() : rows) {
    bytes += sizeof(Buffer) + CharactersOf(row)->size();
  }
  for (const Column& column : tensor_columns_) {
    for (Row* row : rows) bytes += As<Tensor>(row, column.offset).PayloadBytes();
  }
  return bytes;
}

Status RowPool::PackStrings(RowSpan rows) {
  const auto for_each_string = [this](Row* row, auto visit) {
    for (const Column* column : string_columns_) {
      for (size_t at = 0; at < column->bytes; at += sizeof(std::string_view)) {
        visit(As<std::string_view>(row, column->offset + at));
      }
    }
  };
  for (Row* row : string_columns_.empty() ? RowSpan() : rows) {
    size_t total = 0;
    for_each_string(row, [&](std::string_view text) { total += text.size(); });
    FL_ASSIGN_OR_RETURN(CharactersOf(row), Buffer::Allocate(total));
    char* next = CharactersOf(row)->data();
    for_each_string(row, [&](std::string_view& text) {
      text = ScatterIfLong(next, text);
      next += text.size();
    });
  }
  if (!string_columns_.empty()) FinishScattering();
  return OkStatus();
}

Status RowPool::PackTensors(std::span<const Tensor* const> components, bool stacked, RowSpan rows) {
  const bool reorders =
      spec_.kind == QueueKind::kRandomShuffle || spec_.kind == QueueKind::kPriority;
  for (const Column& column : tensor_columns_) {
    const Tensor& source = *components[column.component];
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      auto& value = As<Tensor>(rows[i], column.offset);
      value = stacked ? source.Row(i) : source;
      if (reorders && PinsMoreThanItself(value)) {
        FL_ASSIGN_OR_RETURN(value, value.Clone());
      }
    }
  }
  return OkStatus();
}

Status RowPool::UnpackInline(RowSpan rows, bool stacked, std::span<Tensor> components) const {
  Prefetch(TileAt(rows, 0), short_bytes_);
  for (const Column& column : inline_columns_) {
    FL_ASSIGN_OR_RETURN(
        components[column.component],
        Tensor::Allocate(spec_.dtypes[column.component],
                         stacked ? column.shape.WithLeading(std::ssize(rows)) : column.shape));
  }
  for (size_t first = 0; first < rows.size(); first += kTileRows) {
    const RowSpan tile = TileAt(rows, first);
    Prefetch(TileAt(rows, first + kTileRows), short_bytes_);
    for (const Column& column : inline_columns_) {
      if (column.is_long()) continue;
      char* to = components[column.component].mutable_data() + first * column.bytes;
      WithSize(column.bytes, [tile, to, offset = column.offset](auto bytes) mutable {
        for (Row* row : tile) std::memcpy(std::exchange(to, to + bytes), At(row, offset), bytes);
      });
    }
  }
  for (const Column& column : inline_columns_) {
    if (!column.is_long()) continue;
    GatherRows(components[column.component].mutable_data(), rows.size(), column.bytes,
               [&](size_t i) { return At(rows[i], column.offset); });
  }
  if (string_columns_.empty() || rows.empty()) return OkStatus();

  BufferPtr characters = CharactersOf(rows[0]);
  if (rows.size() > 1) {
    characters = Buffer::AllocateOrThrow(0);
    for (Row* row : rows) characters->KeepAlive(CharactersOf(row));
  }
  for (const Column* column : string_columns_) components[column->component].KeepAlive(characters);
  return OkStatus();
}

Status RowPool::Unpack(RowSpan rows, bool stacked, std::span<Tensor> components) const {
  FL_RETURN_IF_ERROR(UnpackInline(rows, stacked, components));
  for (const Column& column : tensor_columns_) {
    Tensor& component = components[column.component];
    if (!stacked) {
      component = As<Tensor>(rows[0], column.offset);
      continue;
    }
    TensorList values;
    values.reserve(rows.size());
    for (Row* row : rows) values.push_back(As<Tensor>(row, column.offset));
    FL_ASSIGN_OR_RETURN(component, StackPadded(values, spec_.dtypes[column.component],
                                               spec_.shapes[column.component].dims()));
  }
  return OkStatus();
}

void RowPool::Release(RowSpan rows) {
  if (rows.empty()) return;
  if (spec_.capacity < 0) bytes_.fetch_sub(BytesOf(rows), std::memory_order_relaxed);
  Free(rows);
}

int RowPool::Shares(Row* row, const Tensor& tensor) const {
  return static_cast<int>(std::ranges::count_if(tensor_columns_, [&](const Column& column) {
    return As<Tensor>(row, column.offset).buffer() == tensor.buffer();
  }));
}

void RowPool::Free(RowSpan rows) {
  if (!string_columns_.empty()) {
    for (Row* row : rows) std::destroy_at(&CharactersOf(row));
  }
  for (const Column& column : tensor_columns_) {
    for (Row* row : rows) std::destroy_at(&As<Tensor>(row, column.offset));
  }
  const std::lock_guard lock(mutex_);
  free_.insert(free_.end(), rows.begin(), rows.end());
}

void RowPool::Trim() {
  const std::lock_guard lock(mutex_);
  if (std::ssize(free_) != slots_) return;
  free_ = {};
  pages_ = {};
  slots_ = 0;
}

int64_t RowPool::PriorityOf(const Row* row) const {
  return As<int64_t>(const_cast<Row*>(row), inline_columns_[0].offset);
}

StatusOr<State> RowPool::Save(RowSpan rows, size_t lent) const {
  TensorList stacked(spec_.dtypes.size());
  FL_RETURN_IF_ERROR(UnpackInline(rows, true, stacked));
  std::vector<State> columns(stacked.size());
  for (const Column& column : inline_columns_) {
    columns[column.component].SetTensor("stacked", std::move(stacked[column.component]));
  }
  for (const Column& column : tensor_columns_) {
    TensorList values;
    for (Row* row : rows) values.push_back(As<Tensor>(row, column.offset));
    for (Tensor& value : std::span(values).first(lent)) {
      FL_ASSIGN_OR_RETURN(value, value.Clone());
    }
    columns[column.component].SetTensors("rows", std::move(values));
  }
  State state;
  state.SetInt("count", std::ssize(rows));
  state.SetChildren("columns", std::move(columns));
  return state;
}

Status RowPool::Restore(const State& state, RowList& rows) {
  FL_ASSIGN_OR_RETURN(const int64_t count, state.GetInt("count", 0, INT32_MAX));
  FL_ASSIGN_OR_RETURN(const std::span<const State> columns, state.GetChildren("columns"));
  TensorList stacked(columns.size());
  std::vector<std::span<const Tensor>> split(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].Has("stacked")) {
      FL_ASSIGN_OR_RETURN(stacked[i], columns[i].GetTensor("stacked"));
    } else {
      FL_ASSIGN_OR_RETURN(split[i], columns[i].GetTensors("rows"));
    }
    const bool whole = stacked[i].valid() ? stacked[i].rank() > 0 && stacked[i].dim(0) == count
                                          : std::ssize(split[i]) == count;
    if (!whole) return errors::DataLoss("saved column ", i, " does not have ", count, " rows");
  }
  TensorList values(columns.size());
  std::vector<const Tensor*> pointers;
  for (const Tensor& value : values) pointers.push_back(&value);
  // One call does it all unless some column is held row by row.
  const bool at_once = std::ranges::all_of(stacked, &Tensor::valid);
  for (int64_t row = 0; row < (at_once ? 1 : count); ++row) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = at_once ? stacked[i] : stacked[i].valid() ? stacked[i].Row(row) : split[i][row];
    }
    FL_RETURN_IF_ERROR(spec_.CountRows(pointers, at_once).status());
    RowList packed;
    FL_RETURN_IF_ERROR(Pack(pointers, at_once, at_once ? count : 1, packed));
    rows.insert(rows.end(), packed.begin(), packed.end());
  }
  return OkStatus();
}

}  // namespace feedline
