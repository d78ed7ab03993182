// Runs a graph file with the core kernels.
#include "feedline/graphs.h"

int main(int /*count*/, char** words) {
  const auto graph = feedline::LoadGraph(words[1], feedline::ops::StandardOps()).value();
  const auto session = feedline::Session::Create(graph, feedline::CoreKernels()).value();
  return session->StartQueueRunners().ok() && session->Run({}, {words[2]}).ok() ? 0 : 1;
}
