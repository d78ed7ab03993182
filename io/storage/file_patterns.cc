#include "feedline/io/storage/file_patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_split.h"
#include "feedline/base/interruption.h"
#include "feedline/io/storage/files_ahead.h"
#include "feedline/io/storage/folder_tree.h"
#include "feedline/io/storage/shard_names.h"
#include "feedline/io/storage/url.h"

namespace feedline {
namespace {

using Kind = FileInfo::Kind;
using Names = std::set<std::string>;
using Parts = std::vector<std::string>;

constexpr std::string_view kWildcards = "*?[\\";

bool HasWildcard(std::string_view text) { return text.find_first_of(kWildcards) != text.npos; }

Parts PartsOf(std::string_view path) {
  return absl::StrSplit(ToAbsl(path), '/', absl::SkipEmpty());
}

bool Fits(const char* pattern, const std::string& name) {
  return fnmatch(pattern, name.c_str(), 0) == 0;
}

// What the writers put beside their records.
constexpr std::string_view kSchemaFile = "schema.pbtxt";

// Hidden files, and what Hadoop, Spark, Beam and file managers put beside data.
bool IsNeverData(const std::string& name) {
  constexpr const char* kPatterns[] = {
      ".*",           "_SUCCESS*", "_temporary*",      "_started_*",
      "_committed_*", "_metadata", "_common_metadata", "_spark_metadata",
      "_delta_log",   "_logs",     "*_$folder$",       "beam-temp-*",
      "lost+found",   "__MACOSX",  "Thumbs.db",        "desktop.ini"};
  return std::ranges::any_of(kPatterns, [&](const char* pattern) { return Fits(pattern, name); });
}

// In a job's output, any name that starts with "_" is a marker, unless it is a partition's.
// Elsewhere it may well be data, as "_DSC0001.JPG" is.
bool IsPassedOver(const std::string& name, const Names& siblings) {
  if (IsNeverData(name) || name == kSchemaFile) return true;
  if (!name.starts_with('_') || name.find('=') != name.npos) return false;
  const auto part = siblings.lower_bound("part-");
  return siblings.contains("_SUCCESS") || (part != siblings.end() && part->starts_with("part-"));
}

// As in a shell, a part of a pattern gets such names only by spelling out how they start. A schema
// is also got by how it ends.
bool LeavesOut(const std::string& part, const std::string& name, const Names& siblings) {
  const bool is_asked_for = !HasWildcard(part) || part.starts_with('_') || IsNeverData(part) ||
                            (name == kSchemaFile && !part.ends_with('*'));
  return !is_asked_for && IsPassedOver(name, siblings);
}

// The folder before a pattern's first wildcard.
std::string RootOf(std::string_view pattern) {
  const size_t slash = pattern.rfind('/', pattern.find_first_of(kWildcards));
  return slash == pattern.npos ? "./" : std::string(pattern.substr(0, slash + 1));
}

// Gathers the files of one name.
class Expansion {
 public:
  Expansion(FileSystem& files, const std::string& root, std::string_view container,
            std::string_view file_in_folder)
      : tree_(files, root, container), container_(container), file_in_folder_(file_in_folder) {}

  std::vector<std::string> paths() const {
    std::vector<std::string> paths;
    for (const std::string& path : found_) paths.push_back(path + container_);
    return paths;
  }

  Status AddFolder(const std::string& top) {
    FL_ASSIGN_OR_RETURN(const Parts folders, FoldersFrom(top));
    for (const std::string& folder : folders) {
      FL_ASSIGN_OR_RETURN(const Names* names, tree_.NamesIn(folder));
      for (const std::string& name : *names) {
        if (file_in_folder_.empty() ? IsPassedOver(name, *names) : name != file_in_folder_)
          continue;
        const std::string path = JoinPath(folder, name);
        FL_ASSIGN_OR_RETURN(const Kind kind, tree_.KindOf(path));
        if (kind == Kind::kFile) found_.insert(path);
        // A database's folder stands for that database, whatever else lies in it.
        if (folder == top && name == file_in_folder_) return OkStatus();
      }
    }
    return OkStatus();
  }

  Status AddPattern(const std::string& pattern) {
    if (pattern.find("**") == pattern.npos) return AddGlob(pattern);
    const std::string root = RootOf(pattern);
    const size_t start = pattern.starts_with(root) ? root.size() : 0;
    const Status listed = tree_.NamesIn(root).status();
    if (absl::IsNotFound(listed) || absl::IsFailedPrecondition(listed)) return OkStatus();
    FL_RETURN_IF_ERROR(listed);
    return AddMatches(root, PartsOf(pattern.substr(start)));
  }

 private:
  // With no `**`, the file system can match a pattern without listing all that is below it.
  Status AddGlob(const std::string& pattern) {
    FL_ASSIGN_OR_RETURN(const Parts matches, tree_.Glob(pattern));
    const Parts parts = PartsOf(pattern);
    const Names all(matches.begin(), matches.end());
    Names folders;
    for (const std::string& path : matches) {
      if (CaughtHidden(path, parts, all)) continue;
      FL_ASSIGN_OR_RETURN(const Kind kind, tree_.KindOf(path));
      (kind == Kind::kFolder ? folders : found_).insert(path);
    }
    FL_RETURN_IF_ERROR(tree_.ListAhead(pattern, folders));
    for (const std::string& folder : folders) FL_RETURN_IF_ERROR(AddFolder(folder));
    return OkStatus();
  }

  // Parts are paired from the end, since a match may be spelled with another start.
  static bool CaughtHidden(std::string_view path, const Parts& parts, const Names& matches) {
    for (auto part = parts.rbegin(); part != parts.rend() && !path.empty(); ++part) {
      const std::string folder(path.substr(0, path.rfind('/') + 1));
      const std::string name(path.substr(folder.size()));
      Names siblings;  // The two that IsPassedOver looks for, as far as the matches show them.
      for (const char* start : {"_SUCCESS", "part-"}) {
        const auto next = matches.lower_bound(folder + start);
        if (next != matches.end() && next->starts_with(folder + start)) siblings.insert(start);
      }
      if (LeavesOut(*part, name, siblings)) return true;
      path = path.substr(0, path.find_last_not_of('/', folder.size() - 1) + 1);
      if (folder.empty()) break;
    }
    return false;
  }

  Status AddMatches(const std::string& folder, Parts parts) {
    if (parts.empty()) return AddFolder(folder);
    const std::string part = parts.front();
    parts.erase(parts.begin());
    if (part == "**") {
      if (parts.empty()) return AddFolder(folder);
      FL_ASSIGN_OR_RETURN(const Parts folders, FoldersFrom(folder));
      for (const std::string& each : folders) FL_RETURN_IF_ERROR(AddMatches(each, parts));
      return OkStatus();
    }
    if (const size_t stars = part.find("**"); stars != part.npos) {
      // "a**b" is "a*b" or "a*/**/*b", and "**b" is "**/*b".
      const std::string before = part.substr(0, stars);
      const std::string after =
          '*' + part.substr(std::min(part.find_first_not_of('*', stars), part.size()));
      parts.insert(parts.begin(), before + after);
      if (!before.empty()) FL_RETURN_IF_ERROR(AddMatches(folder, parts));
      parts.front() = after;
      parts.insert(parts.begin(), "**");
      if (!before.empty()) parts.insert(parts.begin(), before + '*');
      return AddMatches(folder, parts);
    }
    FL_ASSIGN_OR_RETURN(const Names* names, tree_.NamesIn(folder));
    for (const std::string& name : *names) {
      if (!Fits(part.c_str(), name) || LeavesOut(part, name, *names)) continue;
      const std::string path = JoinPath(folder, name);
      FL_ASSIGN_OR_RETURN(const Kind kind, tree_.KindOf(path));
      if (kind == Kind::kFolder) FL_RETURN_IF_ERROR(AddMatches(path, parts));
      if (kind == Kind::kFile && parts.empty()) found_.insert(path);
    }
    return OkStatus();
  }

  // `top` and the folders below it, each once, however many links lead to it.
  StatusOr<Parts> FoldersFrom(const std::string& top) {
    Parts folders = {top};
    const std::string real_top = JoinPath(tree_.RealPath(top), "");
    Names seen = {real_top};
    for (size_t next = 0; next < folders.size(); ++next) {
      FL_RETURN_IF_ERROR(ScopedInterruption::Check());
      FL_ASSIGN_OR_RETURN(const Names* names, tree_.NamesIn(folders[next]));
      for (const std::string& name : *names) {
        if (IsPassedOver(name, *names)) continue;
        std::string path = JoinPath(folders[next], name);
        const StatusOr<Kind> kind = tree_.KindOf(path);
        // A link to nothing is an error only where its name is wanted.
        if (absl::IsNotFound(kind.status())) continue;
        FL_RETURN_IF_ERROR(kind.status());
        if (*kind != Kind::kFolder) continue;
        const std::string real = JoinPath(tree_.RealPath(path), "");
        const bool leads_up = real_top.starts_with(real);
        if (!leads_up && seen.insert(real).second) folders.push_back(std::move(path));
      }
    }
    return folders;
  }

  FolderTree tree_;
  const std::string container_;
  const std::string_view file_in_folder_;
  Names found_;
};

// Fails unless all of `shards`, for which `name` stands, exist.
Status CheckShards(FileSystem& files, const std::string& name, const Parts& shards) {
  FilesAhead ahead(files, Wanted::kInfo);
  for (size_t i = 0; i < shards.size(); ++i) {
    ahead.MoveTo(shards, i);
    const Status found = files.Stat(shards[i]).status();
    if (absl::IsNotFound(found)) {
      return errors::NotFound(Quote(name), " stands for ", shards.size(), " shards, and ",
                              Quote(shards[i]), " is missing");
    }
    FL_RETURN_IF_ERROR(found);
  }
  return OkStatus();
}

StatusOr<std::vector<std::string>> Expand(FileSystem& files, const std::string& name,
                                          std::string_view file_in_folder) {
  const StatusOr<FileInfo> literal = files.Stat(name);
  if (literal.ok() && literal->kind != Kind::kFolder) return Parts{name};
  if (!literal.ok() && name == "-") return Parts{"/dev/stdin"};
  // A store that cannot be reached would only fail again for the pattern.
  if (absl::IsPermissionDenied(literal.status()) || IsTransient(literal.status())) {
    return literal.status();
  }
  const ChainedPath chain = SplitChain(name);
  const std::string path(chain.path);
  Expansion expansion(files, RootOf(path), chain.container, file_in_folder);
  if (literal.ok()) {
    FL_RETURN_IF_ERROR(expansion.AddFolder(path));
  } else if (HasWildcard(path)) {
    FL_RETURN_IF_ERROR(expansion.AddPattern(path));
  } else if (!absl::IsNotFound(literal.status()) && !absl::IsFailedPrecondition(literal.status())) {
    return literal.status();
  } else if (IsRemote(name)) {
    // Some stores know a folder only by the objects below it, and others cannot list at all.
    const Status listed = expansion.AddFolder(path);
    if (!listed.ok() && (IsInterruption(listed) || !expansion.paths().empty())) return listed;
  }
  std::vector<std::string> paths = expansion.paths();
  if (!paths.empty()) return paths;
  if (const Parts shards = ShardsNamedBy(name).value_or(Parts());
      !literal.ok() && !shards.empty()) {
    FL_RETURN_IF_ERROR(CheckShards(files, name, shards));
    return shards;
  }
  if (!literal.ok()) return errors::NotFound("no file is named or matches ", Quote(name));
  return errors::NotFound("the folder ", Quote(name), " holds no ",
                          file_in_folder.empty() ? "data file" : file_in_folder);
}

}  // namespace

StatusOr<std::vector<std::string>> ExpandPatterns(
    FileSystem& files, std::span<const std::string> names, std::string_view file_in_folder,
    const std::function<void(std::string_view)>& warn) {
  std::vector<std::string> paths;
  FilesAhead ahead(files, Wanted::kInfo);
  for (size_t i = 0; i < names.size(); ++i) {
    ahead.MoveTo(names, i);
    FL_ASSIGN_OR_RETURN(const Parts own, Expand(files, names[i], file_in_folder));
    paths.insert(paths.end(), own.begin(), own.end());
  }
  // Whoever names one shard wants that one.
  if (warn == nullptr || (names.size() == 1 && paths.front() == names.front())) return paths;
  for (const std::string& sentence : DescribeMissingShards(files, paths)) warn(sentence);
  return paths;
}

}  // namespace feedline
