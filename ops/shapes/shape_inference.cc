#include "feedline/ops/shapes/shape_inference.h"

#include <unordered_map>
#include <unordered_set>

#include "feedline/ops/shapes/rule.h"

namespace feedline {
namespace {

using shapes::Fact;

const shapes::Rules& AllRules() {
  static const shapes::Rules* const all = [] {
    auto* rules = new shapes::Rules;
    shapes::AddArrayRules(*rules);
    shapes::AddInputRules(*rules);
    shapes::AddMathRules(*rules);
    return rules;
  }();
  return *all;
}

// Gives later rules dimensions that are sizes or kUnknown, and values that fit their shape.
void Tidy(Fact& fact) {
  if (fact.shape && fact.shape->size() > Shape::kMaxRank) fact.shape.reset();
  fact.shape = shapes::FromPartial(shapes::ToPartial(fact.shape));
  if (fact.values && (shapes::Product(fact.shape) != std::ssize(*fact.values) ||
                      fact.values->size() > shapes::kMaxValues)) {
    fact.values.reset();
  }
}

}  // namespace

class ShapeInference::Walk {
 public:
  explicit Walk(const Graph& graph) : graph_(graph) {}

  // Null if nothing is known.
  const Fact* Infer(std::string_view tensor) {
    // A stack of our own, since graphs can be deep. In a cycle, one input is simply unknown.
    std::vector<std::pair<int, bool>> pending = {{graph_.NodeOf(tensor), false}};
    while (!pending.empty()) {
      const auto [id, inputs_done] = pending.back();
      pending.pop_back();
      if (inputs_done) {
        facts_.emplace(id, Apply(graph_.node(id)));
      } else if (id >= 0 && visited_.insert(id).second) {
        pending.emplace_back(id, true);
        for (const std::string& input : graph_.node(id).inputs) {
          if (!input.starts_with('^')) pending.emplace_back(graph_.NodeOf(input), false);
        }
      }
    }
    return Known(tensor);
  }

 private:
  const Fact* Known(std::string_view tensor) const {
    const auto found = facts_.find(graph_.NodeOf(tensor));
    const int index = TensorName::Parse(tensor).index;
    if (found == facts_.end() || index < 0 || index >= std::ssize(found->second)) return nullptr;
    return &found->second[index];
  }

  std::vector<Fact> Apply(const NodeDef& def) const {
    std::vector<Fact> outputs;
    if (const StatusOr<Node> node = Node::Resolve(def, graph_.ops()); node.ok()) {
      std::vector<const Fact*> inputs;
      for (const std::string& input : def.inputs) {
        if (!input.starts_with('^')) inputs.push_back(Known(input));
      }
      shapes::Site site(*node, std::move(inputs));
      if (const shapes::Rule rule = AllRules().Find(node->op->name)) rule(site);
      outputs = site.TakeOutputs();
    }
    for (Fact& output : outputs) Tidy(output);
    if (const auto* recorded = std::get_if<PartialShapeList>(def.attrs.Find("_output_shapes"))) {
      outputs.resize(std::max(outputs.size(), recorded->size()));
      for (size_t i = 0; i < recorded->size(); ++i) {
        outputs[i].shape = shapes::Combine(outputs[i].shape, shapes::FromPartial((*recorded)[i]));
        Tidy(outputs[i]);
      }
    }
    return outputs;
  }

  const Graph& graph_;
  std::unordered_set<int> visited_;
  std::unordered_map<int, std::vector<Fact>> facts_;
};

ShapeInference::ShapeInference(const Graph& graph) : walk_(std::make_unique<Walk>(graph)) {}

ShapeInference::~ShapeInference() = default;

PartialShape ShapeInference::ShapeOf(std::string_view tensor) {
  const Fact* fact = walk_->Infer(tensor);
  return fact != nullptr ? shapes::ToPartial(fact->shape) : PartialShape();
}

}  // namespace feedline
