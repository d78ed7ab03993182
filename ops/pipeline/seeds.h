// From the one seed that a caller gives to the two that random ops take.
#ifndef FEEDLINE_OPS_PIPELINE_SEEDS_H_
#define FEEDLINE_OPS_PIPELINE_SEEDS_H_

#include <cstdint>
#include <optional>

#include "feedline/runtime/graph/attr_value.h"

namespace feedline::ops {

// The attrs that TensorFlow's Python gives an op with that seed in a graph that has none.
inline AttrMap SeedAttrs(std::optional<int64_t> seed) {
  constexpr int64_t kGraphSeed = 87654321;
  constexpr int64_t kModulus = INT32_MAX;
  AttrMap attrs;
  if (seed) {
    attrs.Set("seed", kGraphSeed);
    attrs.Set("seed2", (*seed % kModulus + kModulus) % kModulus);
  }
  return attrs;
}

}  // namespace feedline::ops

#endif  // FEEDLINE_OPS_PIPELINE_SEEDS_H_
