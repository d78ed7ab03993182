#include "feedline/readers/records.h"

#include <algorithm>
#include <charconv>

#include "feedline/formats/lines.h"

namespace feedline {
namespace {

StatusOr<Tensor> ShareViews(std::span<const std::string_view> views, std::span<const Owner> owners,
                            Shape shape) {
  FL_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(DT_STRING, std::move(shape)));
  assert(tensor.num_elements() == std::ssize(views));
  std::ranges::copy(views, tensor.mutable_flat<std::string_view>().begin());
  for (const Owner& owner : owners) tensor.KeepAlive(owner);
  return tensor;
}

}  // namespace

StatusOr<Tensor> Records::Values(Shape shape) const {
  return ShareViews(batch.values, batch.owners, std::move(shape));
}

StatusOr<Tensor> Records::Keys(Shape shape) const {
  if (key_style == KeyStyle::kStored) return ShareViews(batch.keys, batch.owners, std::move(shape));
  FL_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(DT_STRING, std::move(shape)));
  const std::span<std::string_view> keys = tensor.mutable_flat<std::string_view>();
  if (keys.empty()) return tensor;
  if (key_style == KeyStyle::kName) {
    std::ranges::fill(keys, *name);
    tensor.KeepAlive(name);
    return tensor;
  }

  constexpr size_t kMostDigits = 20;
  FL_ASSIGN_OR_RETURN(BufferPtr text,
                      Buffer::Allocate(keys.size() * (name->size() + 1 + kMostDigits)));
  const uint64_t first = first_index + (key_style == KeyStyle::kLine ? 1 : 0);
  char* end = text->data();
  for (size_t i = 0; i < keys.size(); ++i) {
    const char* begin = end;
    end += name->copy(end, name->size());
    *end++ = ':';
    const uint64_t number = key_style == KeyStyle::kOffset ? batch.offsets[i] : first + i;
    end = std::to_chars(end, end + kMostDigits, number).ptr;
    keys[i] = {begin, end};
  }
  tensor.KeepAlive(std::move(text));
  return tensor;
}

std::function<std::string(int64_t row)> Records::Origin() && {
  return [name = std::move(name), first = first_index, style = key_style,
          offsets = std::move(batch.offsets)](int64_t row) -> std::string {
    if (style == KeyStyle::kName || row < 0 || row >= std::ssize(offsets)) return Quote(*name);
    if (style == KeyStyle::kStored) return Cat("record ", first + row, " of ", Quote(*name));
    if (style == KeyStyle::kLine) return DescribeLine(*name, first + row, offsets[row]);
    return DescribeRecord(*name, first + row, offsets[row]);
  };
}

}  // namespace feedline
