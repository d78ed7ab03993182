#include "feedline/loaders/order/identity.h"

#include <algorithm>

#include "feedline/base/crc32c.h"
#include "feedline/io/storage/files_ahead.h"
#include "feedline/loaders/order/stream_place.h"

namespace feedline::loaders {
namespace {

std::vector<std::pair<std::string_view, std::string>> SettingsOf(const Recipe& recipe) {
  const LoaderOptions& options = recipe.options;
  return {{"loader", recipe.format.name},
          {"settings", recipe.format.settings},
          {"batch_size", Cat(options.batch_size)},
          {"shuffle", Cat(options.shuffle)},
          {"epochs", options.epochs < 0 ? "endless" : Cat(options.epochs)},
          {"shard", recipe.range == ByteRange()
                        ? Cat(options.shard_index, " of ", options.shard_count)
                        : Cat("bytes ", recipe.range.begin, " to ", recipe.range.end)},
          {"drop_remainder", options.drop_remainder ? "true" : "false"},
          {"interleave", Cat(options.interleave)}};
}

std::vector<std::string> ColumnsOf(const Format& format) {
  std::vector<std::string> columns;
  for (const ColumnInfo& column : format.columns) {
    columns.push_back(Cat(column.is_feature_list ? "the feature list " : "", Quote(column.name),
                          " as ", column.has_ragged_cells() ? "ragged " : "", column.dtype,
                          column.inner_shape));
  }
  return columns;
}

template <typename T>
StatusOr<std::span<const T>> Values(const State& state, std::string_view name) {
  FL_ASSIGN_OR_RETURN(const Tensor tensor, state.GetTensor(name));
  if (tensor.dtype() == kDataTypeOf<T>) return tensor.flat<T>();  // The state holds the elements.
  return errors::DataLoss("the saved value ", Quote(name), " is of the wrong type");
}

// Version 1 inferred from the first records only, so it may have missed a column or given it too
// narrow a type. Its place among the records holds all the same.
bool DifferOnlyInInference(std::span<const std::string_view> before,
                           std::span<const std::string> now, const std::vector<bool>& inferred) {
  const auto name_of = [](std::string_view column) {
    return column.substr(0, column.rfind(" as "));
  };
  size_t matched = 0;
  for (size_t i = 0; i < now.size(); ++i) {
    const auto was = std::ranges::find(before, name_of(now[i]), name_of);
    const bool is_inferred = i < inferred.size() && inferred[i];
    if (!is_inferred && (was == before.end() || *was != now[i])) return false;
    matched += was != before.end() ? 1 : 0;
  }
  return matched == before.size();
}

Status CheckSameColumns(const State& saved, const Format& format) {
  FL_ASSIGN_OR_RETURN(const auto before, Values<std::string_view>(saved, "columns"));
  const std::vector<std::string> now = ColumnsOf(format);
  const auto [was, is] = std::ranges::mismatch(before, now);
  if (was == before.end() && is == now.end()) return OkStatus();
  const bool of_version_1 = saved.Has("files");
  if (of_version_1 && DifferOnlyInInference(before, now, format.inferred)) return OkStatus();
  return errors::FailedPrecondition("the state was saved with other features: where it has ",
                                    was == before.end() ? "no more" : Printable(*was),
                                    ", this loader has ", is == now.end() ? "no more" : *is);
}

int64_t VersionOf(const FileInfo& info) {
  return info.version.empty() ? FileMark::kUnknown : int64_t{Crc32c(info.version)};
}

Status IsPipe(const std::string& path) {
  return errors::FailedPrecondition(Quote(path), " is a pipe, in which no place can be saved");
}

StatusOr<FileMark> Examine(FileSystem& files, const std::string& path, bool may_read) {
  FL_ASSIGN_OR_RETURN(const FileInfo info, files.Stat(path));
  if (info.kind == FileInfo::Kind::kStream) return IsPipe(path);
  if (!may_read) return FileMark{static_cast<int64_t>(info.size)};
  FL_ASSIGN_OR_RETURN(const auto file, files.Open(path));
  FL_ASSIGN_OR_RETURN(const FileIdentity identity, Identify(*file));
  return MarkOf(files, path, identity);
}

StatusOr<FileMarks> SavedMarks(const State& saved) {
  FileMarks marks;
  if (saved.Has("files")) {  // As version 1 saved them.
    FL_ASSIGN_OR_RETURN(const auto numbers, Values<int64_t>(saved, "files"));
    for (size_t i = 0; i + 1 < numbers.size(); i += 2)
      marks.push_back({{numbers[i], numbers[i + 1]}});
    return marks;
  }
  FL_ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, UnpackNumbers(saved, "marks", 3));
  for (auto at = numbers.begin(); at != numbers.end(); at += 3) {
    marks.push_back({{at[0], at[1], at[2]}});
  }
  return marks;
}

std::vector<std::string> WithAbsentFiles(const FileMarks& marks, const LoaderOptions& options) {
  std::vector<std::string> own = options.files;
  std::erase(own, kAbsentFile);
  std::vector<std::string> all;
  size_t next = 0;
  const auto next_is_empty = [&] {
    return next < own.size() && options.file_system->Stat(own[next]).value_or(FileInfo()).size == 0;
  };
  for (const std::optional<FileMark>& mark : marks) {
    if (marks.size() - all.size() > own.size() - next && mark->size == 0 && !next_is_empty()) {
      all.emplace_back(kAbsentFile);
    } else if (next < own.size()) {
      all.push_back(own[next++]);
    }
  }
  return all.size() == marks.size() && next == own.size() ? all : own;
}

Status CheckSameFiles(const FileMarks& marks, const LoaderOptions& options) {
  if (marks.size() != options.files.size()) {
    return errors::FailedPrecondition("the state was saved with ", marks.size(),
                                      " files, and this loader has ", options.files.size());
  }
  FileSystem& files = *options.file_system;
  std::vector<std::string> doubtful;
  std::vector<FileIdentity> expected;
  for (size_t i = 0; i < marks.size(); ++i) {
    const FileMark& mark = *marks[i];
    const std::string& path = options.files[i];
    if (path == kAbsentFile) continue;
    FL_ASSIGN_OR_RETURN(const FileInfo info, files.Stat(path));
    const auto size = static_cast<int64_t>(info.size);
    if (mark.hash == FileMark::kUnknown) {
      FL_RETURN_IF_ERROR(CheckSameFile(path, {mark.size}, {size}));
    } else if (mark.version == FileMark::kUnknown || mark.version != VersionOf(info) ||
               mark.size != size) {
      doubtful.push_back(path);
      expected.push_back({mark.size, static_cast<uint32_t>(mark.hash)});
    }
  }
  FilesAhead ahead(files, Wanted::kOpening);
  for (size_t i = 0; i < doubtful.size(); ++i) {
    ahead.MoveTo(doubtful, i);
    FL_ASSIGN_OR_RETURN(const FileMark found, Examine(files, doubtful[i], /*may_read=*/true));
    FL_RETURN_IF_ERROR(
        CheckSameFile(doubtful[i], expected[i], {found.size, static_cast<uint32_t>(found.hash)}));
  }
  return OkStatus();
}

}  // namespace

FileMark MarkOf(FileSystem& files, const std::string& path, const FileIdentity& identity) {
  FileMark mark{identity.size, identity.hash};
  // A local file is quick to read, and its version would make states differ from copy to copy.
  if (!files.NativePath(path).ok()) mark.version = VersionOf(files.Stat(path).value_or(FileInfo()));
  return mark;
}

StatusOr<State> IdentityOf(const Recipe& recipe, FileMarks& marks) {
  State state;
  for (auto& [name, value] : SettingsOf(recipe)) state.SetBytes(name, std::move(value));
  state.SetTensor("columns", Tensor::Strings(ColumnsOf(recipe.format)));
  FileSystem& files = *recipe.options.file_system;
  std::vector<int64_t> numbers;
  for (size_t i = 0; i < marks.size(); ++i) {
    const std::string& path = recipe.options.files[i];
    if (path == kAbsentFile) marks[i] = FileMark();
    if (!marks[i]) {
      FL_ASSIGN_OR_RETURN(marks[i], Examine(files, path, files.NativePath(path).ok()));
    }
    if (marks[i]->size == FileIdentity::kPipe) return IsPipe(path);
    numbers.insert(numbers.end(), {marks[i]->size, marks[i]->hash, marks[i]->version});
  }
  state.SetBytes("marks", PackNumbers(numbers));
  return state;
}

StatusOr<FileMarks> CheckIdentity(const State& saved, Recipe& recipe) {
  for (const auto& [name, is] : SettingsOf(recipe)) {
    // Version 1 read one file at a time.
    FL_ASSIGN_OR_RETURN(const std::string_view was, name == "interleave" && !saved.Has(name)
                                                        ? StatusOr<std::string_view>("1")
                                                        : saved.GetBytes(name));
    if (was != is) {
      return errors::FailedPrecondition("the state was saved with ", name, ' ', Quote(was),
                                        ", and this loader has ", Quote(is));
    }
  }
  FL_ASSIGN_OR_RETURN(FileMarks marks, SavedMarks(saved));
  if (!recipe.format.records.one_record_a_file())
    recipe.options.files = WithAbsentFiles(marks, recipe.options);
  FL_RETURN_IF_ERROR(CheckSameFiles(marks, recipe.options));
  FL_RETURN_IF_ERROR(CheckSameColumns(saved, recipe.format));
  return marks;
}

}  // namespace feedline::loaders
