// Takes a batch of Examples, with inferred features.
#include "feedline/loaders.h"

int main(int /*count*/, char** words) {
  feedline::ColumnBatch batch;
  return feedline::ReadExamples({.files = {words[1]}}, {}).value()->Next(batch).ok() ? 0 : 1;
}
