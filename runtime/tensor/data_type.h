// The element types of tensors.
#ifndef FEEDLINE_RUNTIME_TENSOR_DATA_TYPE_H_
#define FEEDLINE_RUNTIME_TENSOR_DATA_TYPE_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

// The names and numbers are TensorFlow's. An imported graph may hold other numbers too.
enum DataType : int {
  DT_INVALID = 0,
  DT_FLOAT = 1,
  DT_DOUBLE = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 5,
  DT_INT8 = 6,
  DT_STRING = 7,
  DT_COMPLEX64 = 8,
  DT_INT64 = 9,
  DT_BOOL = 10,
  DT_BFLOAT16 = 14,
  DT_UINT16 = 17,
  DT_COMPLEX128 = 18,
  DT_HALF = 19,
  DT_RESOURCE = 20,
  DT_VARIANT = 21,
  DT_UINT32 = 22,
  DT_UINT64 = 23,
};

using DataTypeList = std::vector<DataType>;

// IEEE binary16. Conversion from float rounds to nearest, ties to even.
struct Half {
  Half() = default;
  explicit Half(float value);
  explicit operator float() const;
  uint16_t bits;
};

// The upper half of a float, rounded likewise.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const;
  uint16_t bits;
};

class Resource;
struct Variant;

// The type of the elements that have the C++ type T. Every one can be copied with memcpy.
template <typename T>
inline constexpr DataType kDataTypeOf = DT_INVALID;
// clang-format off
template <> inline constexpr DataType kDataTypeOf<bool> = DT_BOOL;
template <> inline constexpr DataType kDataTypeOf<int8_t> = DT_INT8;
template <> inline constexpr DataType kDataTypeOf<int16_t> = DT_INT16;
template <> inline constexpr DataType kDataTypeOf<int32_t> = DT_INT32;
template <> inline constexpr DataType kDataTypeOf<int64_t> = DT_INT64;
template <> inline constexpr DataType kDataTypeOf<uint8_t> = DT_UINT8;
template <> inline constexpr DataType kDataTypeOf<uint16_t> = DT_UINT16;
template <> inline constexpr DataType kDataTypeOf<uint32_t> = DT_UINT32;
template <> inline constexpr DataType kDataTypeOf<uint64_t> = DT_UINT64;
template <> inline constexpr DataType kDataTypeOf<Half> = DT_HALF;
template <> inline constexpr DataType kDataTypeOf<BFloat16> = DT_BFLOAT16;
template <> inline constexpr DataType kDataTypeOf<float> = DT_FLOAT;
template <> inline constexpr DataType kDataTypeOf<double> = DT_DOUBLE;
template <> inline constexpr DataType kDataTypeOf<std::complex<float>> = DT_COMPLEX64;
template <> inline constexpr DataType kDataTypeOf<std::complex<double>> = DT_COMPLEX128;
template <> inline constexpr DataType kDataTypeOf<std::string_view> = DT_STRING;
template <> inline constexpr DataType kDataTypeOf<Resource*> = DT_RESOURCE;
template <> inline constexpr DataType kDataTypeOf<const Variant*> = DT_VARIANT;
// clang-format on

// The bytes of one element; 0 for a type that feedline does not have.
size_t ElementSize(DataType dtype);

// Whether elements point at memory outside the tensor: strings, resources and variants.
constexpr bool IsIndirect(DataType dtype) {
  return dtype == DT_STRING || dtype == DT_RESOURCE || dtype == DT_VARIANT;
}

// TensorFlow's names in op definitions and errors: "float", "int64", "half", ...
std::string ToString(DataType dtype);
std::string ToString(const DataTypeList& dtypes);
std::optional<DataType> DataTypeFromName(std::string_view name);

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_TENSOR_DATA_TYPE_H_
