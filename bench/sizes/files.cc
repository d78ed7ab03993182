// Parses the first record of a file.
#include "feedline/files.h"

int main(int /*count*/, char** words) {
  auto cursor = feedline::OpenRecords(*feedline::DefaultFileSystem(), words[1]).value();
  feedline::RecordBatch batch;
  return cursor->Next(1, batch).value() == 1 && feedline::DecodeExample(batch.values[0]).ok() ? 0
                                                                                              : 1;
}
