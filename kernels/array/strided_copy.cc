#include "feedline/kernels/array/strided_copy.h"

#include <cassert>
#include <cstring>
#include <utility>

namespace feedline {
namespace {

using Plane = StridedCopy::Plane;
using PlaneFunction = void (*)(Plane plane, char* to, const char* from);

constexpr int kTo = 0;
constexpr int kFrom = 1;

// kBlock is the size of a block, or 0 for any.
template <size_t kBlock>
void CopyPlane(Plane plane, char* to, const char* from) {
  const auto& [outer, inner, block] = plane;
  for (int64_t i = 0; i < outer.size; ++i) {
    char* line_to = to + i * outer.strides[kTo];
    const char* line_from = from + i * outer.strides[kFrom];
#pragma GCC unroll 4
    for (int64_t j = 0; j < inner.size; ++j) {
      std::memcpy(line_to + j * inner.strides[kTo], line_from + j * inner.strides[kFrom],
                  kBlock != 0 ? kBlock : block);
    }
  }
}

// NEON has the shuffles that CopyChannels is compiled to, and SSE2 lacks them.
#ifdef __x86_64__
#define FEEDLINE_WITH_SHUFFLES [[gnu::target("avx2")]]
bool HasShuffles() { return __builtin_cpu_supports("avx2"); }
#else
#define FEEDLINE_WITH_SHUFFLES
bool HasShuffles() { return true; }
#endif

// Three planes become the channels of an image, or the reverse.
template <size_t kBlock, bool kInterleave>
FEEDLINE_WITH_SHUFFLES void CopyChannels(Plane plane, char* __restrict to,
                                         const char* __restrict from) {
  const int64_t apart = plane.outer.strides[kInterleave ? kFrom : kTo];
  constexpr int64_t kSize = kBlock;
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int64_t pixel = 0; pixel < plane.inner.size; ++pixel) {
    for (int64_t channel = 0; channel < 3; ++channel) {
      const int64_t packed = (pixel * 3 + channel) * kSize;
      const int64_t planar = channel * apart + pixel * kSize;
      std::memcpy(to + (kInterleave ? packed : planar), from + (kInterleave ? planar : packed),
                  kBlock);
    }
  }
}

template <size_t kBlock>
PlaneFunction ChooseForChannels(const Plane& plane) {
  if (plane.outer.size == 3 && HasShuffles()) {
    const auto is_packed = [&](int side, int other) {
      return plane.outer.strides[side] == kBlock && plane.inner.strides[side] == 3 * kBlock &&
             plane.inner.strides[other] == kBlock;
    };
    if (is_packed(kTo, kFrom)) return CopyChannels<kBlock, true>;
    if (is_packed(kFrom, kTo)) return CopyChannels<kBlock, false>;
  }
  return CopyPlane<kBlock>;
}

PlaneFunction Choose(const Plane& plane) {
  switch (plane.block) {
    // clang-format off
    case 1: return ChooseForChannels<1>(plane);
    case 2: return CopyPlane<2>;
    case 3: return CopyPlane<3>;
    case 4: return ChooseForChannels<4>(plane);
    case 8: return CopyPlane<8>;
    case 12: return CopyPlane<12>;
    case 16: return CopyPlane<16>;
    default: return CopyPlane<0>;
      // clang-format on
  }
}

}  // namespace

void LoopNest::Add(int64_t size, const Offsets& strides) {
  assert(size > 0);
  if (size == 1) return;
  const Offsets spans = {size * strides[0], size * strides[1], size * strides[2]};
  if (depth_ > 0 && loops_[depth_ - 1].strides == spans) size *= loops_[--depth_].size;
  loops_[depth_++] = {size, strides};
}

LoopNest::Loop LoopNest::TakeInnermost() {
  const Loop loop = innermost();
  if (depth_ > 0) --depth_;
  return loop;
}

void LoopNest::Run(int level, Offsets at, absl::FunctionRef<void(const Offsets&)> body) const {
  if (level == depth_) return body(at);
  const Loop& loop = loops_[level];
  for (int64_t turn = 0; turn < loop.size; ++turn) {
    Run(level + 1, at, body);
    for (size_t i = 0; i < at.size(); ++i) at[i] += loop.strides[i];
  }
}

StridedCopy::StridedCopy(size_t element_size, LoopNest& nest)
    : element_size_(static_cast<int64_t>(element_size)), nest_(nest) {
  const LoopNest::Offsets strides = nest.innermost().strides;
  const bool contiguous = strides[kTo] == 1 && strides[kFrom] == 1;
  plane_.block = element_size * (contiguous ? nest.TakeInnermost().size : 1);
  for (LoopNest::Loop* loop : {&plane_.inner, &plane_.outer}) {
    *loop = nest.TakeInnermost();
    for (int64_t& stride : loop->strides) stride *= element_size_;
  }
  // A loop of a few turns costs more to start than to run, so it goes outside.
  constexpr int64_t kShortLoop = 4;
  if (plane_.inner.size <= kShortLoop && plane_.outer.size > plane_.inner.size &&
      plane_.block <= 16) {
    std::swap(plane_.inner, plane_.outer);
  }
  copy_plane_ = Choose(plane_);
}

void StridedCopy::Run(char* to, const char* from) const {
  nest_.ForEach([&](const LoopNest::Offsets& at) {
    copy_plane_(plane_, to + at[kTo] * element_size_, from + at[kFrom] * element_size_);
  });
}

}  // namespace feedline
