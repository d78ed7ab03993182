#include "feedline/tests/support/status_matchers.h"

#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

void PrintTo(const Tensor& tensor, std::ostream* out) { *out << ToString(tensor); }

testing::AssertionResult Fails(const Status& status, StatusCode code,
                               std::initializer_list<std::string_view> mentions) {
  if (status.code() != code) {
    return testing::AssertionFailure() << "expected " << code << ", found " << status;
  }
  for (std::string_view words : mentions) {
    if (FromAbsl(status.message()).find(words) == std::string_view::npos) {
      return testing::AssertionFailure() << "no \"" << words << "\" in " << status;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace feedline
