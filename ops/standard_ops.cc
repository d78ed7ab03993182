#include "feedline/ops/standard_ops.h"

#include "feedline/ops/families.h"

namespace feedline::ops {

const OpRegistry& StandardOps() {
  static const OpRegistry* const standard = [] {
    auto* ops = new OpRegistry;
    DefineControlOps(*ops);
    DefineQueueOps(*ops);
    return ops;
  }();
  return *standard;
}

}  // namespace feedline::ops
