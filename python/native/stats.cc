#include "feedline/python/native/stats.h"

namespace feedline::python {
namespace {

py::dict QueueDict(const QueueStats& queue) {
  py::dict dict;
  dict["name"] = ToText(queue.name);
  dict["size"] = queue.size;
  dict["capacity"] = queue.capacity;
  dict["mean_fill"] = queue.mean_fill;
  dict["rows_in"] = queue.rows_in;
  dict["rows_out"] = queue.rows_out;
  dict["starved_seconds"] = queue.starved_seconds;
  dict["full_seconds"] = queue.full_seconds;
  dict["closed"] = queue.closed;
  dict["rows_left_behind"] = queue.rows_left_behind;
  return dict;
}

py::dict RunnerDict(const RunnerStats& runner) {
  py::dict dict;
  dict["name"] = ToText(runner.name);
  dict["queue"] = ToText(runner.queue);
  dict["state"] = ToText(runner.state);
  dict["steps"] = runner.steps;
  dict["steps_per_second"] = runner.steps_per_second;
  dict["busy_seconds"] = runner.busy_seconds;
  dict["fused"] = runner.fused;
  dict["why_not_fused"] = ToText(runner.why_not_fused);
  dict["slowest_node"] = ToText(runner.slowest_node);
  return dict;
}

}  // namespace

py::dict ToDict(const SessionStats& stats) {
  py::list queues;
  for (const QueueStats& queue : stats.queues) queues.append(QueueDict(queue));
  py::list runners;
  for (const RunnerStats& runner : stats.runners) runners.append(RunnerDict(runner));
  py::dict dict;
  dict["queues"] = queues;
  dict["runners"] = runners;
  dict["bottleneck"] = ToText(stats.bottleneck);
  return dict;
}

}  // namespace feedline::python
