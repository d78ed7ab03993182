// Takes a shuffled batch of records.
#include "feedline/datasets.h"

int main(int /*count*/, char** words) {
  auto batches = feedline::TFRecordDataset({words[1]}).Shuffle(100, 1).Batch(8).Prefetch();
  return (*batches.begin()).ok() ? 0 : 1;
}
