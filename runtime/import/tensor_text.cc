#include "feedline/runtime/import/tensor_text.h"

#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace feedline::loading {
namespace {

std::string_view Trim(std::string_view text) {
  return FromAbsl(absl::StripAsciiWhitespace(ToAbsl(text)));
}

bool IsQuote(char c) { return c == '"' || c == '\''; }

// Splits at the commas that are outside brackets and outside quoted items.
StatusOr<std::vector<std::string_view>> SplitItems(std::string_view list) {
  std::vector<std::string_view> items;
  size_t start = 0;
  int depth = 0;
  bool item_begins = true;
  for (size_t i = 0; i < list.size(); ++i) {
    const char c = list[i];
    if (item_begins && IsQuote(c)) {
      i = list.find(c, i + 1);
      if (i == std::string_view::npos) break;
    }
    depth += (c == '[') - (c == ']');
    if (c == ',' && depth == 0) {
      items.push_back(Trim(list.substr(start, i - start)));
      start = i + 1;
    }
    item_begins = c == ',' || c == '[' || (item_begins && c == ' ');
    if (depth < 0) break;
    if (i + 1 == list.size() && depth == 0) {
      if (const auto last = Trim(list.substr(start)); !last.empty()) items.push_back(last);
      return items;
    }
  }
  if (list.empty()) return items;
  return errors::InvalidArgument("the brackets or quotes of ", Quote(list), " do not pair up");
}

// Appends the items of a list at `axis`, and fills in or checks the dimensions from there on.
Status Flatten(std::string_view text, int axis, Shape& shape, std::vector<std::string_view>& out) {
  if (axis == shape.rank()) {
    const bool quoted = text.size() >= 2 && IsQuote(text.front()) && text.back() == text.front();
    out.push_back(quoted ? text.substr(1, text.size() - 2) : text);
    return OkStatus();
  }
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  } else if (shape.rank() > 1) {
    return errors::InvalidArgument("expected lists nested ", shape.rank(), " deep, found ",
                                   Quote(text));
  }
  FL_ASSIGN_OR_RETURN(const auto items, SplitItems(text));
  if (shape[axis] >= 0 && shape[axis] != std::ssize(items)) {
    return errors::InvalidArgument("expected ", shape[axis], " items in each list, found ",
                                   items.size(), " in ", Quote(text));
  }
  shape[axis] = std::ssize(items);
  for (const std::string_view item : items) FL_RETURN_IF_ERROR(Flatten(item, axis + 1, shape, out));
  return OkStatus();
}

template <typename T>
bool ParseValue(absl::string_view text, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return absl::SimpleAtob(absl::StripAsciiWhitespace(text), &value);
  } else if constexpr (std::is_integral_v<T>) {
    std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t> wide = 0;
    if (!absl::SimpleAtoi(text, &wide) || !std::in_range<T>(wide)) return false;
    value = static_cast<T>(wide);
    return true;
  } else {
    double wide = 0;
    if (!absl::SimpleAtod(text, &wide)) return false;
    using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
    value = T(static_cast<Real>(wide));
    // A number that is too large must not turn into infinity.
    return !std::isinf(static_cast<Real>(value)) || text.find_first_of("iI") != text.npos;
  }
}

template <typename T>
StatusOr<Tensor> ParseValues(const Shape& shape, std::span<const std::string_view> items) {
  FL_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(kDataTypeOf<T>, shape));
  for (size_t i = 0; i < items.size(); ++i) {
    if (!ParseValue(ToAbsl(items[i]), tensor.mutable_flat<T>()[i])) {
      return errors::InvalidArgument("expected a value of type ", kDataTypeOf<T>, ", found ",
                                     Quote(items[i]));
    }
  }
  return tensor;
}

}  // namespace

StatusOr<Tensor> TensorFromText(std::string_view text, DataType dtype, int rank) {
  if (dtype == DT_STRING && rank == 0) {
    if (text.starts_with('[') && text.ends_with(']') && text.find(',') != std::string_view::npos) {
      Warn(Cat(Quote(text), " is taken as one string, since its constant is not a list"));
    }
    return Tensor::String(text);
  }
  Shape shape(std::vector<int64_t>(rank, -1));
  std::vector<std::string_view> items;
  FL_RETURN_IF_ERROR(Flatten(Trim(text), 0, shape, items));
  for (int axis = 0; axis < rank; ++axis) shape[axis] = std::max<int64_t>(shape[axis], 0);
  switch (dtype) {
    // clang-format off
    case DT_STRING: return Tensor::Of<std::string_view>(shape, items);
    case DT_BOOL: return ParseValues<bool>(shape, items);
    case DT_INT8: return ParseValues<int8_t>(shape, items);
    case DT_INT16: return ParseValues<int16_t>(shape, items);
    case DT_INT32: return ParseValues<int32_t>(shape, items);
    case DT_INT64: return ParseValues<int64_t>(shape, items);
    case DT_UINT8: return ParseValues<uint8_t>(shape, items);
    case DT_UINT16: return ParseValues<uint16_t>(shape, items);
    case DT_UINT32: return ParseValues<uint32_t>(shape, items);
    case DT_UINT64: return ParseValues<uint64_t>(shape, items);
    case DT_HALF: return ParseValues<Half>(shape, items);
    case DT_BFLOAT16: return ParseValues<BFloat16>(shape, items);
    case DT_FLOAT: return ParseValues<float>(shape, items);
    case DT_DOUBLE: return ParseValues<double>(shape, items);
    default: return errors::InvalidArgument("a value of type ", dtype, " cannot be given as text");
      // clang-format on
  }
}

}  // namespace feedline::loading
