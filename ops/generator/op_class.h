// How an op's definition appears in C++. The classes and the reference page both start from this.
#ifndef FEEDLINE_OPS_GENERATOR_OP_CLASS_H_
#define FEEDLINE_OPS_GENERATOR_OP_CLASS_H_

#include <string>
#include <vector>

#include "feedline/runtime/graph/op_def.h"

namespace feedline::generator {

struct OpClass {
  struct Arg {
    const ArgDef* def;
    std::string identifier;
    bool is_list;
  };
  struct Attr {
    const AttrDef* def;
    std::string identifier;  // Of a parameter if the attr is required, and otherwise of a method.
  };

  const OpDef* op;
  std::string name;  // Empty if the op has no class.
  std::vector<Arg> inputs;
  std::vector<Arg> outputs;
  // Neither has the attrs that follow from the inputs.
  std::vector<Attr> required_attrs;
  std::vector<Attr> optional_attrs;
};

// One for each op, in the order of their names. Identifiers that would clash get an underscore.
std::vector<OpClass> DescribeClasses(const OpRegistry& ops);

// The header that defines the classes.
std::string WriteClasses(const OpRegistry& ops);

// docs/ops.md.
std::string WriteReference(const OpRegistry& ops);

}  // namespace feedline::generator

#endif  // FEEDLINE_OPS_GENERATOR_OP_CLASS_H_
