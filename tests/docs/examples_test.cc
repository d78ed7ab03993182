// Compiles the C++ examples of the docs against the public headers, and runs the embedding walk.
#include <gmock/gmock.h>

#include "feedline/extensions.h"
#include "feedline/extras.h"

namespace feedline::docs {

// What the examples take for granted.
extern const Scope scope;
extern const Output names;
std::vector<std::string> files;
std::string path;
extern const int64_t workers, index;
extern const Dataset batches, lines;
extern const std::span<const std::string_view> records;
extern OpRegistry registry;
extern KernelRegistry kernels;
extern const std::shared_ptr<FileSystem> my_store;
StatusOr<TensorList> Decode(const TensorList& batch);
Status Uppercase(const Node& node, KernelContext& context);
StatusOr<ReaderFormat> DelimitedFormat(const Node& node);

struct Killed {};
std::vector<std::string> used;
size_t killed_at = SIZE_MAX;

void Use(std::string_view record) {
  if (used.size() == killed_at) throw Killed();
  used.emplace_back(record);
}

#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#include "tests/docs/examples.inc"

TEST(DocsTest, ExamplesWereFound) { EXPECT_GE(kExamples, 10); }

TEST(DocsTest, TheEmbeddingWalkGoesOnFromItsLastSave) {
  path = testing::TempDir() + "/snapshot";
  std::vector<std::string> written;
  for (int file = 0; file < 3; ++file) {
    files.push_back(Cat(testing::TempDir(), "/part-", file));
    const auto writer = RecordWriter::Create(*LocalFileSystem(), files.back()).value();
    for (int row = 0; row < 50; ++row) {
      ASSERT_TRUE(writer->Write(written.emplace_back(Cat(file, ':', row))).ok());
    }
    ASSERT_TRUE(writer->Close().ok());
  }

  killed_at = 70;
  EXPECT_THROW(Example1_embedding().IgnoreError(), Killed);
  used.resize(64);  // Two batches were saved.
  killed_at = SIZE_MAX;
  ASSERT_EQ(Example1_embedding(), OkStatus());
  EXPECT_THAT(used, testing::UnorderedElementsAreArray(written));
}

}  // namespace feedline::docs
