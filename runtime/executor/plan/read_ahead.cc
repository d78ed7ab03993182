#include "feedline/runtime/executor/plan/read_ahead.h"

#include <optional>
#include <set>

#include "feedline/io/storage/files_ahead.h"
#include "feedline/runtime/executor/step/step.h"

namespace feedline {
namespace {

// Where a node's names come from.
struct NameSource {
  const Kernel* queue;               // Owns the queue.
  std::shared_ptr<const Plan> plan;  // Is fed a row, and fetches the name.
};

class ReadAheadKernel final : public Kernel {
 public:
  ReadAheadKernel(const Kernel& read, FileSystem& files, std::optional<NameSource> source)
      : read_(read), source_(std::move(source)), own_(files) {}

  Status Compute(KernelContext& context) const override {
    if (context.input(0).rank() != 0) return read_.Compute(context);
    const Environment& environment = context.environment();
    const std::shared_ptr<Channel> queue = QueueIn(environment);
    const auto upcoming = [&](size_t count) {
      return queue ? NamesOf(queue->Peek(count), environment) : std::vector<std::string>();
    };
    const Hint hint = AheadOf(queue.get(), environment)
                          .Take(std::string(context.input(0).scalar<std::string_view>()), upcoming);
    return read_.Compute(context);
  }

  bool has_batched_form() const override { return true; }

  Status ComputeBatch(KernelContext& context) const override {
    const Environment& environment = context.environment();
    const auto names = context.input(0).flat<std::string_view>();
    if (names.size() > 1 && !environment.file_system->NativePath(std::string(names[0])).ok()) {
      AheadOf(QueueIn(environment).get(), environment).Announce({names.begin(), names.end()});
    }
    return DeclineBatch();
  }

 private:
  std::shared_ptr<Channel> QueueIn(const Environment& environment) const {
    if (!source_) return nullptr;
    const ResourcePtr found = source_->queue->OwnedResource(environment).value_or(nullptr);
    const bool is_queue = found != nullptr && found->key().kind == Channel::kKind;
    return is_queue ? std::static_pointer_cast<Channel>(found) : nullptr;
  }

  FilesAhead& AheadOf(Channel* queue, const Environment& environment) const {
    return queue != nullptr ? queue->files_ahead(*environment.file_system) : own_;
  }

  // A row that fails here will fail again in its turn.
  std::vector<std::string> NamesOf(const std::vector<TensorList>& rows,
                                   const Environment& environment) const {
    UnscheduledHost host;
    Step step(*source_->plan, environment, host, /*in_runner=*/false);
    std::vector<std::string> names;
    TensorList name;
    for (const TensorList& row : rows) {
      if (step.Feed(row).ok() && step.Advance() && step.status().ok() && step.Fetch(name).ok() &&
          name[0].rank() == 0) {
        names.emplace_back(name[0].scalar<std::string_view>());
      }
      step.Reset();
    }
    return names;
  }

  const Kernel& read_;
  const std::optional<NameSource> source_;
  mutable FilesAhead own_;  // Hints are not state.
};

bool ReadsNamedFile(const Node& node) {
  return node.Has(Trait::kUsesFiles) && !node.Has(Trait::kStateful) && node.inputs.size() == 1 &&
         node.inputs[0].dtype == DT_STRING && node.op->inputs[0].name == "filename";
}

// One that takes several rows is told how many.
bool TakesOneRow(const Node& node) { return node.Has(Trait::kDequeues) && node.inputs.size() == 1; }

bool IsRepeatable(const Node& node) {
  return !node.Has(Trait::kUsesFiles) && !node.Has(Trait::kCalls) && !node.Has(Trait::kUsesScratch);
}

// The one dequeue of single rows that node `id` depends on, or -1 if there is none or the way
// from it cannot be gone twice.
int FindDequeue(NodeTable& table, int id, const Request& request) {
  const Graph& graph = table.graph();
  int dequeue = -1;
  std::set<int> seen;
  for (std::vector<int> pending = {id}; !pending.empty();) {
    const int next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    if (std::ranges::count(request.feeds, next, &TensorId::node) > 0) return -1;
    const NodeTable::Entry* entry = table.Get(next).value_or(nullptr);
    if (entry == nullptr || !IsRepeatable(entry->node)) return -1;
    if (entry->node.Has(Trait::kStateful)) {
      if (dequeue >= 0 || !TakesOneRow(entry->node)) return -1;
      dequeue = next;
      continue;
    }
    for (const std::string& input : graph.node(next).inputs) {
      pending.push_back(graph.FindNode(TensorName::Parse(input).node));
    }
  }
  return dequeue;
}

std::optional<NameSource> FindNameSource(NodeTable& table, int id, const Request& request) {
  const Graph& graph = table.graph();
  const auto first_input = [&](int node) {
    return graph.FindNode(TensorName::Parse(graph.node(node).inputs[0]).node);
  };
  const int dequeue = FindDequeue(table, first_input(id), request);
  if (dequeue < 0) return std::nullopt;
  const int owner = first_input(dequeue);
  const NodeTable::Entry* queue = table.Get(owner).value_or(nullptr);
  if (queue == nullptr || !queue->node.Has(Trait::kResource)) return std::nullopt;

  Signature signature{.fetches = {graph.node(id).inputs[0]}};
  for (size_t i = 0; i < (*table.Get(dequeue))->node.outputs.size(); ++i) {
    signature.feeds.push_back(Cat(graph.node(dequeue).name, ':', i));
  }
  const StatusOr<Request> naming = Request::Resolve(graph, signature);
  // A control edge from the dequeue would run it in spite of the feeds.
  const auto changes_state = [&](int node) {
    return graph.Has(node, Trait::kStateful) || graph.Has(node, Trait::kCalls);
  };
  if (!naming.ok() || std::ranges::any_of(naming->nodes, changes_state)) return std::nullopt;
  StatusOr<std::shared_ptr<const Plan>> plan = CompilePlan(table, *naming, Plan::User::kCaller);
  if (!plan.ok()) return std::nullopt;
  return NameSource{queue->kernel.get(), *std::move(plan)};
}

}  // namespace

KernelPtr ReadingAhead(NodeTable& table, int id, const Request& request) {
  const NodeTable::Entry* entry = table.Get(id).value_or(nullptr);
  if (entry == nullptr || !ReadsNamedFile(entry->node)) return nullptr;
  return std::make_unique<ReadAheadKernel>(*entry->kernel, *table.environment().file_system,
                                           FindNameSource(table, id, request));
}

}  // namespace feedline
