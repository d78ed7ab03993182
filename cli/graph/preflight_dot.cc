#include <algorithm>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "feedline/cli/graph/preflight.h"

namespace feedline::cli {
namespace {

constexpr size_t kMostLines = 12;
constexpr size_t kLongestLine = 120;

using Lines = std::vector<std::string>;

// Graphviz reads backslashes and entities in a quoted label, and refuses a very long one.
std::string Label(const Lines& lines) {
  std::string label;
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) {
    const std::string line = Printable(lines[i].substr(0, kLongestLine));
    if (i > 0) label += "\\n";
    label += absl::StrReplaceAll(line, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
    if (lines[i].size() > kLongestLine) label += "...";
  }
  if (lines.size() > kMostLines) label += Cat("\\nand ", lines.size() - kMostLines, " more");
  return label;
}

std::string Box(int id, std::string_view shape, std::string_view color, bool broken,
                const Lines& lines) {
  return Cat("  n", id, " [shape=", shape, ", fillcolor=\"", broken ? "#f8cfcf" : color,
             "\", label=\"", Label(lines), "\"];\n");
}

std::string ResourceBox(const Preflight& preflight, const Preflight::Resource& resource,
                        std::string_view shape, std::string_view color) {
  const NodeDef& node = preflight.graph->node(resource.node);
  Lines lines = {node.name, node.op};
  for (const auto setting : absl::StrSplit(resource.settings, ", ", absl::SkipEmpty())) {
    lines.emplace_back(setting);
  }
  return Box(resource.node, shape, color, preflight.problems.contains(resource.node), lines);
}

}  // namespace

std::string ToDot(const Preflight& preflight) {
  std::string out =
      "digraph pipeline {\n"
      "  nodesep=0.3; ranksep=0.3;\n"
      "  node [style=filled, fontname=\"Helvetica\", fontsize=11];\n";
  for (const NamedFiles& named : preflight.files) {
    Lines lines;
    for (const auto& entry : named.entries)
      lines.push_back(Cat(entry.path, " (", entry.state, ')'));
    if (!lines.empty()) out += Box(named.node, "note", "#ffffff", !named.entries[0].found, lines);
  }
  for (const auto& reader : preflight.readers)
    out += ResourceBox(preflight, reader, "component", "#fdf0c8");
  for (const auto& queue : preflight.queues)
    out += ResourceBox(preflight, queue, "cylinder", "#d6e6f8");
  for (const Preflight::Runner& runner : preflight.runners) {
    Lines lines = {"runner " + runner.name};
    lines.insert(lines.end(), runner.main_ops.begin(), runner.main_ops.end());
    if (runner.node >= 0) out += Box(runner.node, "box", "#eeeeee", !runner.supported, lines);
  }
  for (const Preflight::Fetch& fetch : preflight.fetches) {
    Lines lines;
    for (const auto& [name, type] : fetch.tensors) lines.push_back(Cat(name, "  ", type));
    for (const std::string& op : fetch.blocked_by) lines.push_back("needs " + op);
    out += Box(fetch.node, "box, peripheries=2", "#d5efd5", !fetch.blocked_by.empty(), lines);
  }
  for (const auto& [from, to] : preflight.links) out += Cat("  n", from, " -> n", to, ";\n");
  return out + "}\n";
}

}  // namespace feedline::cli
