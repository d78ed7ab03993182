// Runs a graph file with all the kernels, and opens a TFDS folder.
#include "feedline/extras.h"

int main(int /*count*/, char** words) {
  const auto graph = feedline::LoadGraph(words[1], feedline::ops::StandardOps()).value();
  const auto session = feedline::Session::Create(graph, feedline::AllKernels()).value();
  return session->Run({}, {words[2]}).ok() && feedline::ReadTfds({.files = {words[3]}}, {}).ok()
             ? 0
             : 1;
}
