#include <algorithm>

#include "absl/strings/str_join.h"
#include "feedline/base/progress.h"
#include "feedline/base/text_table.h"
#include "feedline/cli/graph/preflight.h"

namespace feedline::cli {
namespace {

constexpr size_t kMostFilesShown = 10;
constexpr size_t kLineWidth = 100;

// A heading over rows whose columns line up. All text is escaped here.
class Section {
 public:
  explicit Section(std::string heading) : heading_(std::move(heading)) {}

  void Add(std::vector<std::string> cells) {
    for (std::string& cell : cells) cell = Printable(cell);
    cells[0].insert(0, "  ");
    rows_.push_back(std::move(cells));
  }

  std::string Text() const {
    return rows_.empty() ? "" : Cat('\n', heading_, '\n', AlignColumns(rows_));
  }

 private:
  std::string heading_;
  TextRows rows_;
};

std::string Files(const Preflight& preflight) {
  Section section("Files");
  bool any_missing = false;
  for (const NamedFiles& named : preflight.files) {
    const NodeDef& node = preflight.graph->node(named.node);
    if (named.entries.empty()) section.Add({"(known only at run time)", "", "from " + node.name});
    const size_t shown = std::min(named.entries.size(), kMostFilesShown);
    for (size_t i = 0; i < shown; ++i) {
      const NamedFiles::Entry& entry = named.entries[i];
      section.Add({entry.path, entry.state, i == 0 ? "from " + node.name : ""});
      any_missing = any_missing || !entry.found;
    }
    if (shown == named.entries.size()) continue;
    const auto missing = std::ranges::count(named.entries, false, &NamedFiles::Entry::found);
    section.Add({Cat("... ", Counted(std::ssize(named.entries), "name"), " in all"),
                 Cat(missing, " not found")});
  }
  if (any_missing) section.Add({"To look elsewhere: --map-path OLD=NEW, or --set NODE=PATH."});
  return section.Text();
}

std::string Resources(const Graph& graph, std::string heading,
                      const std::vector<Preflight::Resource>& resources) {
  Section section(std::move(heading));
  for (const auto& [id, settings] : resources) {
    section.Add({graph.node(id).name, graph.node(id).op, settings});
  }
  return section.Text();
}

std::string Runners(const Preflight& preflight) {
  Section section(preflight.graph->queue_runners.empty()
                      ? "Runners (inferred: the graph lists none)"
                      : "Runners");
  for (const Preflight::Runner& runner : preflight.runners) {
    std::string what = "fills " + runner.queue;
    if (!runner.main_ops.empty()) what += " by " + absl::StrJoin(runner.main_ops, ", ");
    if (!runner.supported) what += runner.node < 0 ? "; not in the graph" : "; cannot run";
    section.Add({runner.name, what});
  }
  return section.Text();
}

std::string Fetches(const Preflight& preflight) {
  Section section("Tensors to fetch");
  for (const Preflight::Fetch& fetch : preflight.fetches) {
    std::string note = fetch.fills.empty() ? "" : "goes on to " + fetch.fills;
    if (!fetch.unfilled.empty())
      note =
          Cat("waits until you feed ", absl::StrJoin(fetch.unfilled, ", "), ": no runner fills it");
    if (!fetch.blocked_by.empty())
      note = "cannot run: needs " + absl::StrJoin(fetch.blocked_by, ", ");
    for (const auto& [name, type] : fetch.tensors) section.Add({name, type, note});
  }
  if (preflight.fetches.empty()) section.Add({"None comes from a queue, a reader or a dataset."});
  return section.Text();
}

std::string Unsupported(const Preflight& preflight) {
  Section needed("Unsupported or wrong in the input pipeline");
  std::map<std::pair<std::string, std::string>, std::vector<std::string>>
      users;  // By op and problem.
  for (const auto& [id, problem] : preflight.problems) {
    users[{preflight.graph->node(id).op, problem}].push_back(preflight.graph->node(id).name);
  }
  for (const auto& [op, places] : preflight.lacking_in_functions) {
    std::ranges::copy(places, std::back_inserter(users[{op, std::string(kNoSuchOp)}]));
  }
  for (const auto& [fault, nodes] : users) {
    needed.Add({nodes[0] + (nodes.size() > 1 ? Cat(" and ", nodes.size() - 1, " more") : ""),
                fault.first, fault.second});
  }
  if (users.empty()) needed.Add({"Nothing."});

  Section others("Unsupported elsewhere, which matters only to a fetch that needs it");
  std::string line;
  for (const auto& [op, count] : preflight.other_unsupported_ops) {
    const std::string item = count == 1 ? op : Cat(op, " (", count, ')');
    if (!line.empty()) line += ',';
    if (!line.empty() && line.size() + item.size() + 4 > kLineWidth) {
      others.Add({std::exchange(line, "")});
    }
    line += line.empty() ? item : ' ' + item;
  }
  if (!line.empty()) others.Add({line});
  return needed.Text() + others.Text();
}

}  // namespace

std::string ToText(const Preflight& preflight) {
  const Graph& graph = *preflight.graph;
  return Cat(graph.source ? Printable(graph.source->path) + ": " : "",
             Counted(graph.num_nodes(), "node"), '\n', Files(preflight),
             Resources(graph, "Readers", preflight.readers),
             Resources(graph, "Queues", preflight.queues), Runners(preflight), Fetches(preflight),
             Unsupported(preflight));
}

}  // namespace feedline::cli
