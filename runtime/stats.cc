#include "feedline/runtime/stats.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "feedline/base/text.h"
#include "feedline/base/text_table.h"

namespace feedline {
namespace {

std::string Seconds(double seconds) { return absl::StrFormat("%.2f s", seconds); }

}  // namespace

std::string DescribeRowsLeftBehind(const QueueStats& queue) {
  return Cat(queue.rows_left_behind, " rows were left behind in ", Quote(queue.name),
             ": too few for a whole batch.");
}

std::string ToString(const SessionStats& stats) {
  std::string notes;
  TextRows queues = {
      {"queue", "size", "capacity", "mean fill", "rows in", "rows out", "starved", "full"}};
  for (const QueueStats& queue : stats.queues) {
    const bool bounded = queue.capacity >= 0;
    queues.push_back({Printable(queue.name), Cat(queue.size), bounded ? Cat(queue.capacity) : "-",
                      bounded ? Cat(std::lround(100 * queue.mean_fill), '%') : "-",
                      Cat(queue.rows_in), Cat(queue.rows_out), Seconds(queue.starved_seconds),
                      Seconds(queue.full_seconds)});
    if (queue.rows_left_behind > 0) notes += DescribeRowsLeftBehind(queue) + '\n';
  }
  TextRows runners = {{"runner", "state", "steps", "steps/s", "busy", "fused"}};
  for (const RunnerStats& runner : stats.runners) {
    runners.push_back({Printable(runner.name), runner.state, Cat(runner.steps),
                       Cat(std::llround(runner.steps_per_second)), Seconds(runner.busy_seconds),
                       runner.fused                   ? "yes"
                       : runner.why_not_fused.empty() ? "-"
                                                      : "no"});
    if (!runner.why_not_fused.empty()) {
      notes += Cat(Quote(runner.name), " is not fused: ", runner.why_not_fused, ".\n");
    }
  }
  if (!stats.bottleneck.empty()) {
    const auto slowest = std::ranges::find(stats.runners, stats.bottleneck, &RunnerStats::name);
    notes += slowest == stats.runners.end()
                 ? "Bottleneck: the consumer; the pipeline keeps ahead of it.\n"
                 : Cat("Bottleneck: the runner ", Quote(slowest->name),
                       slowest->slowest_node.empty()
                           ? ""
                           : ", most of all its node " + Quote(slowest->slowest_node),
                       ".\n");
  }
  return Cat(AlignColumns(queues, Alignment::kNumbers), '\n',
             AlignColumns(runners, Alignment::kNumbers), notes.empty() ? "" : "\n", notes);
}

}  // namespace feedline
