// Calls one kernel directly, with no session.
#ifndef FEEDLINE_TESTS_SUPPORT_OP_TESTER_H_
#define FEEDLINE_TESTS_SUPPORT_OP_TESTER_H_

#include <string>
#include <utility>
#include <vector>

#include "feedline/runtime/kernel/kernel.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {

using AttrList = std::vector<std::pair<std::string, AttrValue>>;

// Attrs that follow from the inputs (T, N) may be left out where each input arg is one tensor, or
// only one arg is a list. Resources last as long as the tester.
class OpTester {
 public:
  // `kernels` must outlive the tester.
  OpTester(const KernelRegistry& kernels, std::string op, const AttrList& attrs = {});

  // For kernels that use files or workers.
  Environment& environment() { return environment_; }

  StatusOr<TensorList> Run(const TensorList& inputs);

  // Checks that ComputeBatch accepts `rows`, each a whole list of inputs, and gives what Compute
  // gives for each on a fresh kernel. Inputs whose index is in `shared` are not stacked; they must
  // be equal in all rows.
  testing::AssertionResult BatchAgrees(const std::vector<TensorList>& rows,
                                       const std::vector<int>& shared = {}) const;

 private:
  Status Instantiate(const TensorList& inputs);
  // With `stacked`, calls ComputeBatch and puts split outputs in `split`.
  StatusOr<TensorList> Call(const TensorList& inputs, int64_t rows, const uint8_t* stacked,
                            std::vector<TensorList>* split);

  const KernelRegistry& kernels_;
  const AttrList attrs_;
  const std::string op_;
  ResourceManager resources_;
  Environment environment_;
  Node node_;
  KernelPtr kernel_;
};

}  // namespace feedline

#endif  // FEEDLINE_TESTS_SUPPORT_OP_TESTER_H_
