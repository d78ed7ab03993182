#include "feedline/ops/families.h"
#include "feedline/ops/type_sets.h"

namespace feedline::ops {

void DefineRandomOps(OpRegistry& ops) {
  const std::pair<const char*, const char*> floats[] = {
      {"RandomUniform", "Random numbers that are uniform in [0, 1)."},
      {"RandomStandardNormal",
       "Random numbers with a normal distribution of mean 0 and deviation 1."},
      {"TruncatedNormal", "Standard normal numbers, drawn again until they are between -2 and 2."},
  };
  for (const auto& [name, doc] : floats) {
    ops.Add(name, doc)
        .Input("shape: T")
        .Output("output: dtype")
        .Attr("seed: int = 0")
        .Attr("seed2: int = 0")
        .Attr(TypeAttr("dtype", kFloatTypes))
        .Attr("T: {int32, int64}")
        .Traits({Trait::kStateful});
  }
  ops.Add("RandomUniformInt", "Random integers from `minval` up to but not including `maxval`.")
      .Input("shape: T")
      .Input("minval: Tout")
      .Input("maxval: Tout")
      .Output("output: Tout")
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0")
      .Attr("Tout: {int32, int64}")
      .Attr("T: {int32, int64}")
      .Traits({Trait::kStateful});
  ops.Add("RandomShuffle", "The rows of a tensor in a random order.")
      .Input("value: T")
      .Output("output: T")
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0")
      .Attr("T: type")
      .Traits({Trait::kStateful});
}

}  // namespace feedline::ops
