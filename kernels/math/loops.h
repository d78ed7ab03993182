// The inner loops of arithmetic, on bare arrays that do not overlap, in tables by op.
//
// To keep their number down, loops exist only for the types that ComputeType gives. `loop_for` is
// null for a type that its op does not take.
#ifndef FEEDLINE_KERNELS_MATH_LOOPS_H_
#define FEEDLINE_KERNELS_MATH_LOOPS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "feedline/runtime/tensor/data_type.h"

namespace feedline {

// A type that holds every value of `dtype`, and whose results are right once cast back.
constexpr DataType ComputeType(DataType dtype) {
  switch (dtype) {
    // clang-format off
    case DT_HALF: case DT_BFLOAT16: return DT_FLOAT;
    case DT_INT8: case DT_INT16: case DT_UINT8: case DT_UINT16: return DT_INT32;
    case DT_UINT32: return DT_INT64;
    case DT_COMPLEX64: return DT_COMPLEX128;
    default: return dtype;
      // clang-format on
  }
}

using UnaryLoop = void (*)(const void* x, void* out, int64_t count);

// Between bool, the integers, float and double, and between float and the 16-bit floats; otherwise
// null. Floats that an integer cannot hold become what x86's scalar instructions make of them.
UnaryLoop CastLoop(DataType from, DataType to);

struct UnaryOp {
  std::string_view name;
  UnaryLoop (*loop_for)(DataType dtype);
  bool gives_bool;
};
std::span<const UnaryOp> UnaryOps();

// The operand, if any, of which a binary loop reads only the first element.
enum class Repeated { kNeither, kX, kY };
using BinaryLoop = void (*)(const void* x, const void* y, Repeated repeated, void* out,
                            int64_t count);

struct BinaryOp {
  // What the caller has to check of an integer `y`.
  enum class Needs { kNothing, kNonZero, kNonNegative };

  std::string_view name;
  BinaryLoop (*loop_for)(DataType dtype);
  bool gives_bool;
  Needs needs;
};
std::span<const BinaryOp> BinaryOps();
// The op must exist.
const BinaryOp& GetBinaryOp(std::string_view name);

// Reduces each of `runs` runs of `length` elements, at least one, to one element of `out`. The
// result for a run does not depend on the other runs.
using ReduceLoop = void (*)(const void* x, int64_t runs, int64_t length, void* out);

struct ReduceOp {
  // The result for no elements.
  enum class Empty { kZero, kOne, kLowest, kHighest, kNan, kError };

  std::string_view name;
  ReduceLoop (*loop_for)(DataType dtype);  // Not for int32, whose sums need int64.
  Empty empty;
  bool gives_index = false;  // As an int64.
};
std::span<const ReduceOp> ReduceOps();

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_MATH_LOOPS_H_
