// The places in a dataset that version 1 wrote.
#include <gmock/gmock.h>

#include "feedline/graphs.h"

namespace feedline {
namespace {

// It has every kind of stage that keeps state.
Dataset Sample() {
  return TextLineDataset(
             {"tests/fixtures/v1/data/lines-0.txt", "tests/fixtures/v1/data/lines-1.txt"})
      .Skip(1)
      .Shard(2, 1)
      .Shuffle(5, 7)
      .Repeat(2)
      .Map([](const TensorList& line) -> StatusOr<TensorList> { return line; },
           {{DT_STRING}, {Shape()}}, 2)
      .Batch(2)
      .Take(15)
      .Prefetch(2);
}

std::string Stored(std::string_view name) {
  return ReadWholeFile(*LocalFileSystem(), Cat("tests/fixtures/v1/", name), Limit::kRecordBytes)
      .value();
}

std::vector<TensorList> AfterThree() {
  std::vector<TensorList> elements;
  for (const StatusOr<TensorList>& element : Sample().Skip(3)) elements.push_back(element.value());
  return elements;
}

TEST(StoredStateTest, AnIteratorResumes) {
  const auto iterator = Sample().MakeIterator().value();
  ASSERT_EQ(iterator->Restore(Stored("iterator.state")), OkStatus());
  std::vector<TensorList> rest;
  for (TensorList element; iterator->Next(element).value();) rest.push_back(element);
  EXPECT_EQ(rest.size(), 12);
  EXPECT_EQ(rest, AfterThree());
}

TEST(StoredStateTest, ASessionsIteratorResumes) {
  const Scope scope = Scope::NewRootScope();
  const InitializableIterator iterator = MakeInitializableIterator(scope, Sample());
  ClientSession session(scope);
  ASSERT_EQ(session.Restore(Stored("iterator.snapshot")), OkStatus());
  for (const TensorList& expected : AfterThree())
    EXPECT_EQ(session.Run(iterator.next).value(), expected);
}

}  // namespace
}  // namespace feedline
