#include "feedline/runtime/snapshot/path_mover.h"

#include <fnmatch.h>

#include <algorithm>
#include <climits>

namespace feedline {
namespace {

// Globbing writes "./" in front of some matches, and a path map may drop it.
std::string_view WithoutDot(std::string_view path) {
  return path.starts_with("./") ? path.substr(2) : path;
}

}  // namespace

PathMover::PathMover(std::span<const RemappedPath> then, std::span<const RemappedPath> now) {
  std::map<std::string, std::pair<std::string, std::string>>
      values;  // By the constant as exported.
  for (const RemappedPath& path : then) values[path.original] = {path.current(), path.original};
  for (const RemappedPath& path : now) {
    values.try_emplace(path.original, path.original, "").first->second.second = path.current();
  }
  for (const auto& [original, value] : values) {
    const auto& [before, after] = value;
    if (before == after) continue;
    names_[before] = after;
    if (before.find_first_of("*?[") == std::string::npos) continue;
    // What the two have in common at their ends holds the wildcards.
    const auto [before_end, after_end] =
        std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend());
    patterns_.push_back(
        {before, {before.begin(), before_end.base()}, {after.begin(), after_end.base()}});
  }
}

std::optional<std::string> PathMover::MoveName(std::string_view name) const {
  if (const auto exact = names_.find(name); exact != names_.end()) return exact->second;
  for (const Pattern& pattern : patterns_) {
    for (const std::string_view spelling : {name, WithoutDot(name)}) {
      if (spelling.starts_with(pattern.old_prefix) &&
          fnmatch(pattern.glob.c_str(), std::string(spelling).c_str(), FNM_PATHNAME) == 0) {
        return Cat(pattern.new_prefix, spelling.substr(pattern.old_prefix.size()));
      }
    }
  }
  for (size_t slash = name.find('/'); slash != std::string_view::npos;
       slash = name.find('/', slash + 1)) {
    for (const size_t length : {slash, slash + 1}) {
      const auto folder = names_.find(name.substr(0, length));
      if (folder != names_.end()) return Cat(folder->second, name.substr(length));
    }
  }
  return std::nullopt;
}

std::optional<std::string> PathMover::Move(std::string_view text) const {
  if (text.size() > PATH_MAX || text.find('\0') != std::string_view::npos) return std::nullopt;
  if (std::optional<std::string> moved = MoveName(text)) return moved;
  const size_t colon = text.find_last_not_of("0123456789");
  if (colon == std::string_view::npos || text[colon] != ':') return std::nullopt;
  const std::optional<std::string> moved = MoveName(text.substr(0, colon));
  return moved ? std::optional(Cat(*moved, text.substr(colon))) : std::nullopt;
}

Status PathMover::Apply(State& state) const {
  if (names_.empty()) return OkStatus();
  for (State::Field& field : state.fields()) {
    for (Tensor& tensor : field.tensors) FL_RETURN_IF_ERROR(Apply(tensor));
    for (State& child : field.children) FL_RETURN_IF_ERROR(Apply(child));
  }
  return OkStatus();
}

Status PathMover::Apply(Tensor& tensor) const {
  if (tensor.dtype() != DT_STRING && tensor.dtype() != DT_VARIANT) return OkStatus();
  FL_ASSIGN_OR_RETURN(Tensor copy, Tensor::Allocate(tensor.dtype(), tensor.shape()));
  copy.KeepAlive(tensor);
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    if (tensor.dtype() == DT_VARIANT) {
      auto variant = std::make_shared<Variant>(*tensor.flat<const Variant*>()[i]);
      for (Tensor& part : variant->tensors) FL_RETURN_IF_ERROR(Apply(part));
      copy.mutable_flat<const Variant*>()[i] = variant.get();
      copy.KeepAlive(std::move(variant));
      continue;
    }
    std::string_view& text = copy.mutable_flat<std::string_view>()[i] =
        tensor.flat<std::string_view>()[i];
    if (std::optional<std::string> moved = Move(text)) {
      auto owned = std::make_shared<const std::string>(*std::move(moved));
      text = *owned;
      copy.KeepAlive(std::move(owned));
    }
  }
  tensor = std::move(copy);
  return OkStatus();
}

}  // namespace feedline
