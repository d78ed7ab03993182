#include "feedline/formats/tfds/folder.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "feedline/formats/tfds/json_fields.h"
#include "feedline/io/storage/url.h"
#include "feedline/io/stream/encoding.h"

namespace feedline {
namespace {

constexpr std::string_view kInfoFile = "dataset_info.json";
constexpr std::string_view kFeaturesFile = "features.json";
constexpr std::string_view kDefaultConfigFile = ".config/metadata.json";

std::string Below(std::string_view folder, std::string_view name) {
  const auto [inner, container] = SplitChain(folder);
  return Cat(JoinPath(inner, name), container);
}

// Nothing if there is no such file.
StatusOr<std::optional<std::string>> ReadIfThere(FileSystem& files, const std::string& path) {
  StatusOr<std::string> text = ReadWholeFile(files, path, Limit::kRecordBytes);
  if (absl::IsNotFound(text.status())) return std::optional<std::string>();
  FL_RETURN_IF_ERROR(text.status());
  return std::optional(*std::move(text));
}

struct Found {
  std::string folder;
  std::string info;
};

// The names such as "1.2.0", the highest first.
std::vector<std::string> VersionsAmong(const std::vector<std::string>& names) {
  std::multimap<std::array<uint64_t, 3>, std::string, std::greater<>> sorted;
  for (const std::string& name : names) {
    const std::vector<absl::string_view> parts = absl::StrSplit(name, '.');
    std::array<uint64_t, 3> version{};
    bool is_version = parts.size() == version.size();
    for (size_t i = 0; is_version && i < version.size(); ++i) {
      is_version = absl::SimpleAtoi(parts[i], &version[i]);
    }
    if (is_version) sorted.emplace(version, name);
  }
  std::vector<std::string> versions;
  for (const auto& [version, name] : sorted) versions.push_back(name);
  return versions;
}

// The default config, or the only folder. Empty if there is neither.
StatusOr<std::string> ChooseConfig(FileSystem& files, const std::string& folder,
                                   const std::vector<std::string>& names) {
  const std::string path = Below(folder, kDefaultConfigFile);
  FL_ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadIfThere(files, path));
  if (text) {
    const StatusOr<tfds::JsonValue> json = tfds::JsonValue::Parse(*text);
    FL_RETURN_IF_ERROR(WithContext(json.status(), Quote(path)));
    const std::string name = (*json)["default_config_name"].Text().value_or("");
    if (std::ranges::binary_search(names, name)) return name;
  }
  if (names.size() != 1) return std::string();
  FL_ASSIGN_OR_RETURN(const FileInfo only, files.Stat(Below(folder, names[0])));
  return only.kind == FileInfo::Kind::kFolder ? names[0] : "";
}

Status NoDatasetIn(const std::string& folder, std::vector<std::string> names) {
  constexpr size_t kMostShown = 8;
  const std::string more = names.size() > kMostShown ? ", ..." : "";
  names.resize(std::min(names.size(), kMostShown));
  const std::string listed =
      absl::StrJoin(names, ", ", [](std::string* out, const auto& name) { *out += Quote(name); });
  return errors::NotFound(Quote(folder), " has no ", kInfoFile, " and no version folder with one",
                          names.empty() ? "" : Cat("; it holds ", listed, more),
                          "; name the folder of one prepared dataset or config");
}

StatusOr<Found> FindVersion(FileSystem& files, const std::string& folder, bool may_be_config) {
  StatusOr<std::optional<std::string>> info = ReadIfThere(files, Below(folder, kInfoFile));
  if (info.ok() && *info) return Found{folder, **std::move(info)};
  if (const StatusOr<FileInfo> own = files.Stat(folder);
      own.ok() && own->kind != FileInfo::Kind::kFolder) {
    return errors::NotFound(Quote(folder), " is a file; name the folder that has ", kInfoFile);
  }
  FL_RETURN_IF_ERROR(info.status());
  FL_ASSIGN_OR_RETURN(std::vector<std::string> names, files.List(folder));
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  std::ranges::sort(names);
  for (const std::string& version : VersionsAmong(names)) {
    FL_ASSIGN_OR_RETURN(auto text, ReadIfThere(files, Below(Below(folder, version), kInfoFile)));
    if (text) return Found{Below(folder, version), *std::move(text)};
  }
  if (may_be_config) {
    FL_ASSIGN_OR_RETURN(const std::string config, ChooseConfig(files, folder, names));
    if (!config.empty()) return FindVersion(files, Below(folder, config), false);
  }
  return NoDatasetIn(folder, std::move(names));
}

Status ReadLeaves(FileSystem& files, std::string_view info, TfdsFolder& folder) {
  std::string path = folder.PathOf(kFeaturesFile);
  FL_ASSIGN_OR_RETURN(std::optional<std::string> text, ReadIfThere(files, path));
  if (!text && !folder.info.has_features) {
    return errors::FailedPrecondition(
        Quote(folder.path), " has no ", kFeaturesFile, ", which tensorflow-datasets has written ",
        "since version 4; prepare it again, or read its files with read_examples");
  }
  if (!text) path = folder.PathOf(kInfoFile);
  StatusOr<std::vector<TfdsLeaf>> leaves = ParseTfdsFeatures(text ? *text : info);
  FL_RETURN_IF_ERROR(WithContext(leaves.status(), Quote(path)));
  folder.leaves = *std::move(leaves);
  return OkStatus();
}

// Classes that are only numbered have no file.
Status ReadClassNames(FileSystem& files, const TfdsFolder& folder, TfdsLeaf& leaf) {
  std::string stem = absl::StrJoin(leaf.path, "-");
  std::ranges::replace(stem, '/', '.');
  const std::string path = folder.PathOf(Cat(stem, ".labels.txt"));
  FL_ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadIfThere(files, path));
  if (!text) return OkStatus();
  const StatusOr<std::string> decoded = DecodeText(*text);
  FL_RETURN_IF_ERROR(WithContext(decoded.status(), Quote(path)));
  for (absl::string_view line : absl::StrSplit(*decoded, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty()) leaf.class_names.emplace_back(line);
  }
  if (leaf.num_classes == 0) leaf.num_classes = std::ssize(leaf.class_names);
  if (leaf.num_classes == std::ssize(leaf.class_names)) return OkStatus();
  return errors::InvalidArgument(Quote(path), " has ", leaf.class_names.size(), " names, and ",
                                 Quote(leaf.name), " has ", leaf.num_classes, " classes");
}

}  // namespace

std::string TfdsFolder::PathOf(std::string_view file) const { return Below(path, file); }

StatusOr<TfdsFolder> OpenTfdsFolder(FileSystem& files, const std::string& path) {
  FL_ASSIGN_OR_RETURN(const Found found, FindVersion(files, path, /*may_be_config=*/true));
  TfdsFolder folder{found.folder};
  StatusOr<TfdsInfo> info = ParseTfdsInfo(found.info);
  FL_RETURN_IF_ERROR(WithContext(info.status(), Quote(folder.PathOf(kInfoFile))));
  folder.info = *std::move(info);
  FL_RETURN_IF_ERROR(ReadLeaves(files, found.info, folder));
  for (TfdsLeaf& leaf : folder.leaves) {
    if (leaf.kind == TfdsLeaf::Kind::kClassLabel || leaf.num_classes > 0) {
      FL_RETURN_IF_ERROR(ReadClassNames(files, folder, leaf));
    }
  }
  return folder;
}

}  // namespace feedline
