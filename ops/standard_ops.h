// The definitions of the ops that feedline has.
#ifndef FEEDLINE_OPS_STANDARD_OPS_H_
#define FEEDLINE_OPS_STANDARD_OPS_H_

#include "feedline/runtime/graph/op_def.h"

namespace feedline::ops {

// Lives until the process ends.
const OpRegistry& StandardOps();

}  // namespace feedline::ops

#endif  // FEEDLINE_OPS_STANDARD_OPS_H_
