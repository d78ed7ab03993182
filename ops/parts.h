// What the definitions of several families of ops have in common.
#ifndef FEEDLINE_OPS_PARTS_H_
#define FEEDLINE_OPS_PARTS_H_

#include <string_view>

#include "feedline/runtime/graph/op_def.h"

namespace feedline::ops {

// The op `name` + "V2", which older graphs and the builder know as `name`.
inline OpDef& AddV2(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return ops.Add(Cat(name, "V2"), doc).BuilderName(name).RefAlias(name);
}

// The attrs by which nodes share a resource.
inline OpDef& AddNames(OpDef& op) {
  return op.Attr("container: string = ''").Attr("shared_name: string = ''");
}

// An op that only loaded graphs use, so the builder has no class for it.
inline OpDef& AddHidden(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return ops.Add(name, doc).BuilderName("");
}

inline constexpr std::string_view kOutputShapes = "output_shapes: list(shape) >= 1";

// The attrs that describe a dataset's elements.
inline OpDef& WithSpec(OpDef& op) {
  return op.Attr("output_types: list(type) >= 1").Attr(kOutputShapes);
}

}  // namespace feedline::ops

#endif  // FEEDLINE_OPS_PARTS_H_
