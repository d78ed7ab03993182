#include "feedline/runtime/snapshot/pipeline_identity.h"

#include <algorithm>
#include <climits>
#include <set>

#include "absl/strings/str_split.h"
#include "feedline/base/interruption.h"
#include "feedline/runtime/graph/attr_hasher.h"

namespace feedline {
namespace {

// TensorFlow numbers its "metadata" as a process goes, and damage may be skipped from a restore on.
bool BearsOnState(std::string_view attr) {
  return !attr.starts_with('_') && attr != "metadata" && attr != "skip_damage";
}

// Up to its last separator. Empty for what cannot be the name of a file in a folder.
std::string_view FolderIn(std::string_view text) {
  if (text.size() > PATH_MAX || text.find('\0') != std::string_view::npos) return {};
  return text.substr(0, text.find_last_of("/\\") + 1);
}

std::set<int> PipelineOf(const Graph& graph, const std::vector<std::string>& makers) {
  std::set<int> made;
  for (const std::string& maker : makers) made.insert(graph.FindNode(maker));
  const bool functions_have_state = made.erase(-1) > 0;
  std::vector<int> pending(made.begin(), made.end());
  const auto is_made = [&](const std::string& input) { return made.contains(graph.NodeOf(input)); };
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (std::ranges::any_of(graph.node(id).inputs, is_made) || graph.Has(id, Trait::kEnqueues) ||
        (functions_have_state && graph.Has(id, Trait::kCalls))) {
      pending.push_back(id);
    }
  }
  std::set<int> needed;
  while (!pending.empty()) {
    const int id = pending.back();
    pending.pop_back();
    if (id < 0 || !needed.insert(id).second) continue;
    for (const std::string& input : graph.node(id).inputs) pending.push_back(graph.NodeOf(input));
  }
  return needed;
}

}  // namespace

class PipelineIdentity::Digester {
 public:
  Digester(const Graph& graph, const StoredPaths& stored) : graph_(graph), stored_(stored) {}

  Digest Run(const NodeDef& node) {
    Add(node);
    // Not a range: a function may call more.
    for (size_t next = 0; next != called_.size();) Add(*called_[next++]);
    digest_.hash = hasher_.hash;
    return std::move(digest_);
  }

 private:
  void Add(const FunctionDef& function) {
    for (int id = 0; id < function.body.num_nodes(); ++id) Add(function.body.node(id));
    hasher_(function.results);
  }

  void Add(const NodeDef& node) {
    hasher_(node.name);
    hasher_(node.op);
    hasher_(node.inputs);
    const auto* dtype = std::get_if<DataType>(node.attrs.Find("dtype"));
    const bool has_strings = dtype != nullptr && *dtype == DT_STRING;
    for (const auto& [name, value] : node.attrs) {
      if (!BearsOnState(name)) continue;
      hasher_(name);
      if (has_strings && AddStrings(value)) continue;
      if (const auto* function = std::get_if<FunctionName>(&value)) {
        Call(*function);
      } else if (const auto* functions = std::get_if<std::vector<FunctionName>>(&value)) {
        for (const FunctionName& each : *functions) Call(each);
      } else {
        std::visit(hasher_, value);
      }
    }
  }

  // A function counts by its body, since TensorFlow names it anew each time.
  void Call(const FunctionName& name) {
    const FunctionDef* function = graph_.FindFunction(name.name);
    const auto found = std::ranges::find(called_, function);
    hasher_(found - called_.begin());
    if (function != nullptr && found == called_.end()) called_.push_back(function);
  }

  // False if the value is no tensor of strings.
  bool AddStrings(const AttrValue& value) {
    StatusOr<Tensor> tensor = Tensor();
    if (const auto* plain = std::get_if<Tensor>(&value)) tensor = *plain;
    if (const auto* deferred = std::get_if<DeferredTensor>(&value)) tensor = deferred->decode();
    if (!tensor.ok() || tensor->dtype() != DT_STRING) return false;
    hasher_(ToString(tensor->shape()));
    for (const std::string_view text : tensor->flat<std::string_view>()) AddString(text);
    return true;
  }

  void AddString(std::string_view current) {
    const auto remapped = stored_.find(current);
    const std::string_view stored = remapped == stored_.end() ? current : remapped->second;
    const std::string_view folder = FolderIn(stored);
    hasher_(stored.substr(folder.size()));
    if (folder.empty()) return;
    const auto [entry, is_new] = folders_.emplace(folder, folders_.size());
    if (is_new) digest_.folders.emplace_back(folder);
    hasher_(entry->second);
    digest_.names.push_back({std::string(stored), std::string(current), entry->second});
  }

  const Graph& graph_;
  const StoredPaths& stored_;
  AttrHasher hasher_;
  Digest digest_;
  std::vector<const FunctionDef*> called_;
  std::map<std::string, size_t> folders_;
};

PipelineIdentity::PipelineIdentity(const Graph& graph, FileSystem& files)
    : graph_(graph), files_(files) {
  if (!graph.source) return;
  for (const RemappedPath& path : graph.source->remapped_paths)
    stored_[path.current()] = path.original;
}

const PipelineIdentity::Digest& PipelineIdentity::DigestOf(int id) {
  if (!digests_.contains(id)) digests_[id] = Digester(graph_, stored_).Run(graph_.node(id));
  return digests_[id];
}

std::vector<State> PipelineIdentity::Describe(const std::vector<std::string>& makers) {
  std::vector<State> nodes;
  for (const int id : PipelineOf(graph_, makers)) {
    const Digest& digest = DigestOf(id);
    State& node = nodes.emplace_back();
    node.SetBytes("name", graph_.node(id).name);
    node.SetInt("hash", static_cast<int64_t>(digest.hash));
    // As bytes, which no PathMover touches.
    std::string folders;
    for (const std::string& folder : digest.folders) folders += folder + '\0';
    if (!folders.empty()) node.SetBytes("folders", std::move(folders));
  }
  return nodes;
}

StatusOr<std::vector<RemappedPath>> PipelineIdentity::Compare(std::span<const State> saved) {
  std::vector<RemappedPath> moves;
  for (const State& node : saved) {
    FL_ASSIGN_OR_RETURN(const std::string_view name, node.GetBytes("name"));
    FL_ASSIGN_OR_RETURN(const int64_t hash, node.GetInt("hash"));
    const int id = graph_.FindNode(name);
    if (id < 0) return errors::FailedPrecondition("this graph has no node ", Quote(name));
    const Digest& digest = DigestOf(id);
    if (static_cast<int64_t>(digest.hash) != hash) {
      return errors::FailedPrecondition("the node ", Quote(name),
                                        " differs in its op, an input, a value or a function");
    }
    if (digest.folders.empty()) continue;
    FL_RETURN_IF_ERROR(WithContext(FindMoves(digest, node, moves), Cat("the node ", Quote(name))));
  }
  return moves;
}

// The key of a feature has slashes too, so a folder has moved only if a file is found there.
Status PipelineIdentity::FindMoves(const Digest& now, const State& then,
                                   std::vector<RemappedPath>& moves) const {
  FL_ASSIGN_OR_RETURN(const std::string_view joined, then.GetBytes("folders"));
  const std::vector<std::string> folders =
      absl::StrSplit(std::string(joined), '\0', absl::SkipEmpty());
  if (folders.size() != now.folders.size()) return errors::DataLoss("folders are missing");
  std::vector<bool> is_found(folders.size());
  for (const Name& name : now.names) {
    const std::string& folder = now.folders[name.folder];
    if (folders[name.folder] == folder) continue;
    const std::string before = folders[name.folder] + name.stored.substr(folder.size());
    if (!is_found[name.folder] && !files_.Stat(name.current).ok()) {
      const StatusOr<std::vector<std::string>> matches = files_.Glob(name.current);
      if (IsTransient(matches.status())) return matches.status();
      if (!matches.ok() || matches->empty()) {
        return errors::FailedPrecondition("it held ", Quote(before), ", and now holds ",
                                          Quote(name.current), ", which names no file");
      }
    }
    is_found[name.folder] = true;
    moves.push_back({before, before, name.current});
  }
  return OkStatus();
}

}  // namespace feedline
