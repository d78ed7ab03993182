#include "feedline/runtime/import/skip_damage.h"

#include <set>
#include <utility>

namespace feedline {
namespace {

constexpr std::string_view kAttr = "skip_damage";

std::vector<int> ReadersThatCanSkip(const Graph& graph) {
  std::vector<int> readers;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    const OpDef* op = graph.ops().Find(graph.node(id).op).def;
    if (op != nullptr && op->Has(Trait::kResource) && op->FindAttr(kAttr) != nullptr) {
      readers.push_back(id);
    }
  }
  return readers;
}

std::string CounterName(const NodeDef& reader) { return reader.name + "/ranges_skipped"; }

}  // namespace

Status SkipDamage(int64_t max_ranges, Graph& graph) {
  const std::vector<int> readers = ReadersThatCanSkip(graph);
  if (readers.empty()) Warn("no damage will be skipped: the graph has no TFRecord reader");
  for (const int id : readers) {
    graph.mutable_attrs(id).Set(kAttr, max_ranges);
    const NodeDef& reader = graph.node(id);
    const bool by_ref = graph.ops().Find(reader.op).ref_handles;
    NodeDef counter{CounterName(reader),
                    by_ref ? "RefReaderNumRangesSkipped" : "ReaderNumRangesSkipped",
                    {reader.name}};
    // A graph that was loaded in this way and exported has its counters already.
    const int old = graph.FindNode(counter.name);
    if (old >= 0 && graph.node(old).op == counter.op) continue;
    FL_RETURN_IF_ERROR(graph.AddNode(std::move(counter)).status());
  }
  return OkStatus();
}

std::vector<std::string> SkipCounters(const Graph& graph) {
  std::vector<std::string> counters;
  std::set<std::pair<std::string, std::string>> shared;
  for (const int id : ReadersThatCanSkip(graph)) {
    const NodeDef& reader = graph.node(id);
    const std::string name = reader.attrs.Text("shared_name");
    if (!name.empty() && !shared.emplace(reader.attrs.Text("container"), name).second) continue;
    if (graph.FindNode(CounterName(reader)) >= 0) counters.push_back(CounterName(reader));
  }
  return counters;
}

}  // namespace feedline
