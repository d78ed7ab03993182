// The nested loops behind every op that rearranges or broadcasts elements.
#ifndef FEEDLINE_KERNELS_ARRAY_STRIDED_COPY_H_
#define FEEDLINE_KERNELS_ARRAY_STRIDED_COPY_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"

namespace feedline {

// Loops that step through up to three arrays at once, as few as will do. No loop may be empty,
// and their sizes must have a product that fits.
class LoopNest {
 public:
  using Offsets = std::array<int64_t, 3>;
  struct Loop {
    int64_t size;
    Offsets strides;  // In elements.
  };

  // Adds a loop inside the others, or joins it with the last if that one only continues it.
  void Add(int64_t size, const Offsets& strides);

  // With no loops left, these give one of size 1 and strides of 1.
  Loop innermost() const { return depth_ == 0 ? Loop{1, {1, 1, 1}} : loops_[depth_ - 1]; }
  Loop TakeInnermost();

  // Calls `body` for each turn of the innermost loop, in order; once if there are no loops.
  void ForEach(absl::FunctionRef<void(const Offsets&)> body) const { Run(0, {}, body); }

 private:
  void Run(int level, Offsets at, absl::FunctionRef<void(const Offsets&)> body) const;

  // Each loop has at least two turns, so there cannot be more.
  std::array<Loop, 63> loops_;
  int depth_ = 0;
};

// Copies elements of any type. The loops' first strides are the target's, the second the source's.
class StridedCopy {
 public:
  // Takes loops out of `nest`, which must outlive it.
  StridedCopy(size_t element_size, LoopNest& nest);

  // The two must not overlap.
  void Run(char* to, const char* from) const;

  // The two innermost loops, with strides in bytes, and the bytes that each turn copies.
  struct Plane {
    LoopNest::Loop outer;
    LoopNest::Loop inner;
    size_t block;
  };

 private:
  const int64_t element_size_;
  const LoopNest& nest_;
  Plane plane_;
  void (*copy_plane_)(Plane plane, char* to, const char* from);
};

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_ARRAY_STRIDED_COPY_H_
