// Adds a node of any op by name. The class of each standard op is a thin layer over this.
//
//   Output shouted = NodeBuilder(scope, "Shout").Input(text).Attr("times", 2).Build().output(0);
#ifndef FEEDLINE_OPS_BUILDER_NODE_BUILDER_H_
#define FEEDLINE_OPS_BUILDER_NODE_BUILDER_H_

#include <string>
#include <string_view>
#include <vector>

#include "feedline/ops/builder/input.h"
#include "feedline/ops/builder/scope.h"

namespace feedline {

class NodeBuilder {
 public:
  NodeBuilder(const Scope& scope, std::string_view op);
  NodeBuilder(const NodeBuilder&) = delete;
  NodeBuilder& operator=(const NodeBuilder&) = delete;
  ~NodeBuilder();

  // One call for each input in the op's definition, in order: Inputs for a list.
  NodeBuilder& Input(const feedline::Input& input);
  NodeBuilder& Inputs(const InputList& inputs);

  // The attrs that give the types and number of the inputs need not be set.
  NodeBuilder& Attr(std::string_view name, AttrValue value);
  NodeBuilder& Attrs(const AttrMap& attrs);

  // Checks the node against its op and adds it, with a constant "node/input" for each literal. An
  // error goes to the scope. Call it once.
  Operation Build();

 private:
  StatusOr<Operation> TryBuild(const OpDef& op);
  void AdaptOldHandles(const OpDef& op);
  Status InferAttrs(const OpDef& op);
  Status Connect(const OpDef& op, const std::vector<Port>& ports);
  Status CheckSameGraph(const Operation& source) const;

  Scope scope_;
  NodeDef def_;
  std::vector<InputList> args_;
};

namespace ops {

// A constant of the type as written, or of `dtype`: Const(scope, {1, 2}, DT_INT64).
Output Const(const Scope& scope, const Literal& value);
Output Const(const Scope& scope, const Literal& value, DataType dtype);

// The output itself, or a new constant for a literal.
Output AsOutput(const Scope& scope, const Input& input);

// The base of each op's Attrs. It holds only what was set, so an exported node has no other attrs.
class OptionalAttrs {
 public:
  const AttrMap& values() const { return values_; }

 protected:
  void SetValue(std::string_view name, AttrValue value) { values_.Set(name, std::move(value)); }

 private:
  AttrMap values_;
};

}  // namespace ops
}  // namespace feedline

#endif  // FEEDLINE_OPS_BUILDER_NODE_BUILDER_H_
