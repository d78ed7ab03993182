// The six ops that parse Examples differ in where they keep keys, types and shapes. This reads any
// of them into one form.
#ifndef FEEDLINE_KERNELS_EXAMPLE_SIGNATURE_H_
#define FEEDLINE_KERNELS_EXAMPLE_SIGNATURE_H_

#include <array>
#include <span>
#include <string>
#include <vector>

#include "feedline/formats/example/parser.h"
#include "feedline/runtime/graph/node.h"

namespace feedline::example_ops {

// In the order of the outputs, and of the parser's columns.
enum Group { kSparse, kDense, kRagged, kSparseLists, kDenseLists, kRaggedLists, kNumGroups };

// Some keys: an attr, one input that is a vector, or a run of inputs that are scalars.
struct KeySource {
  std::string name;
  std::vector<std::string> listed;
  int first_input = -1;
  bool scalars = false;
};

struct FeatureGroup {
  size_t size() const { return types.size(); }

  KeySource keys;
  DataTypeList types;
  PartialShapeList shapes;   // Of dense groups. Only a first dimension can be unknown.
  DataTypeList split_types;  // Of ragged groups.
};

struct Signature {
  // Checks that the node's attrs agree with each other.
  static StatusOr<Signature> Of(const Node& node);

  // The parser for the keys and defaults among a call's inputs. `single` says that the call has
  // a scalar record.
  StatusOr<ExampleParser> Compile(std::span<const Tensor* const> inputs, bool single) const;

  std::array<FeatureGroup, kNumGroups> groups;
  bool is_sequence = false;
  bool takes_scalar = false;
  bool takes_vector = false;
  bool has_list_lengths = false;
  int names_input = -1;
  int first_default_input = 0;
  // The dense lists that may be missing: their keys or, in an input of bools, a flag for each.
  KeySource optional_lists;
};

}  // namespace feedline::example_ops

#endif  // FEEDLINE_KERNELS_EXAMPLE_SIGNATURE_H_
