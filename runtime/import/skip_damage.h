// Lets the readers of a loaded graph skip damage.
#ifndef FEEDLINE_RUNTIME_IMPORT_SKIP_DAMAGE_H_
#define FEEDLINE_RUNTIME_IMPORT_SKIP_DAMAGE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "feedline/runtime/graph/graph.h"

namespace feedline {

// Sets the attr `skip_damage` of each reader that has one, and gives the reader a counter: the node
// "READER/ranges_skipped". Warns if there is no such reader.
Status SkipDamage(int64_t max_ranges, Graph& graph);

// The names of those counters, with just one for readers that share their state.
std::vector<std::string> SkipCounters(const Graph& graph);

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_IMPORT_SKIP_DAMAGE_H_
