// What a built node hands on to the next ones.
#ifndef FEEDLINE_OPS_BUILDER_OPERATION_H_
#define FEEDLINE_OPS_BUILDER_OPERATION_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/runtime/graph/graph.h"

namespace feedline {

class Output;
class OutputList;

// A node of a graph, which it keeps alive. One that could not be built is not valid(), and neither
// are its outputs; its scope has the reason.
class Operation {
 public:
  Operation() = default;
  Operation(std::shared_ptr<const Graph> graph, Node node);

  bool valid() const { return node_ != nullptr; }
  // Null, and empty, if not valid.
  const Graph* graph() const { return graph_.get(); }
  std::string name() const;

  int num_outputs() const;
  // An index or a name that the op does not have gives an output that is not valid.
  Output output(int index) const;
  Output output(std::string_view arg_name) const;
  OutputList outputs() const;
  OutputList outputs(std::string_view arg_name) const;

 private:
  friend class Output;

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<const Node> node_;
};

// One tensor that a node makes.
class Output {
 public:
  Output() = default;

  bool valid() const { return op_.valid(); }
  const Operation& op() const { return op_; }
  int index() const { return index_; }
  // "node:index", as a Session takes it.
  std::string name() const;
  DataType type() const { return port().dtype; }
  bool is_ref() const { return port().is_ref; }

 private:
  friend class Operation;
  Output(Operation op, int index) : op_(std::move(op)), index_(index) {}
  Port port() const;

  Operation op_;
  int index_ = 0;
};

// The lists of a node that could not be built are empty. So that graph code can carry on to its
// one check of the scope, an index past the end gives an output that is not valid.
class OutputList : public std::vector<Output> {
 public:
  using std::vector<Output>::vector;
  Output operator[](size_t index) const { return index < size() ? at(index) : Output(); }
};

}  // namespace feedline

#endif  // FEEDLINE_OPS_BUILDER_OPERATION_H_
