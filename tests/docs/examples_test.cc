// Compiles the C++ examples of the docs against the public headers.
#include <gtest/gtest.h>

#include "feedline/extensions.h"
#include "feedline/extras.h"

namespace feedline::docs {

// What the examples take for granted.
extern const Scope scope;
extern const Output names;
extern const std::vector<std::string> files;
extern const std::string path;
extern const int64_t workers, index;
extern const Dataset batches, lines;
extern const std::span<const std::string_view> records;
extern OpRegistry registry;
extern KernelRegistry kernels;
extern const std::shared_ptr<FileSystem> my_store;
StatusOr<TensorList> Decode(const TensorList& batch);
Status Uppercase(const Node& node, KernelContext& context);
StatusOr<ReaderFormat> DelimitedFormat(const Node& node);
void Use(std::string_view record);

#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#include "tests/docs/examples.inc"

TEST(DocsTest, ExamplesWereFound) { EXPECT_GE(kExamples, 10); }

}  // namespace feedline::docs
