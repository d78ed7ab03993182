#include "feedline/ops/builder/operation.h"

namespace feedline {

Operation::Operation(std::shared_ptr<const Graph> graph, Node node)
    : graph_(std::move(graph)), node_(std::make_shared<const Node>(std::move(node))) {}

std::string Operation::name() const { return valid() ? node_->name : ""; }

int Operation::num_outputs() const { return valid() ? static_cast<int>(node_->outputs.size()) : 0; }

Output Operation::output(int index) const {
  return 0 <= index && index < num_outputs() ? Output(*this, index) : Output();
}

Output Operation::output(std::string_view arg_name) const { return outputs(arg_name)[0]; }

OutputList Operation::outputs() const {
  OutputList all;
  for (int index = 0; index < num_outputs(); ++index) all.push_back(output(index));
  return all;
}

OutputList Operation::outputs(std::string_view arg_name) const {
  OutputList found;
  if (!valid()) return found;
  int index = 0;
  for (const ArgDef& arg : node_->op->outputs) {
    for (int64_t left = node_->TensorCount(arg); left > 0; --left, ++index) {
      if (arg.name == arg_name) found.push_back(output(index));
    }
  }
  return found;
}

std::string Output::name() const { return valid() ? Cat(op_.name(), ':', index_) : ""; }

Port Output::port() const { return valid() ? op_.node_->outputs[index_] : Port(); }

}  // namespace feedline
