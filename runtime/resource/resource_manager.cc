#include "feedline/runtime/resource/resource_manager.h"

namespace feedline {

StatusOr<ResourceManager::Entry> ResourceManager::FindOrCreate(
    const ResourceKey& key, std::string_view creator,
    const std::function<StatusOr<ResourcePtr>()>& create) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
  FL_ASSIGN_OR_RETURN(ResourcePtr resource, create());
  resource->key_ = key;
  resource->manager_ = this;
  return entries_[key] = {std::move(resource), std::string(creator)};
}

StatusOr<Resource*> ResourceManager::Resolve(const Tensor& handle, std::string_view kind) const {
  if (handle.dtype() != DT_RESOURCE || handle.num_elements() != 1 ||
      handle.scalar<Resource*>() == nullptr) {
    return errors::InvalidArgument("expected the handle of one ", kind, ", found ", handle);
  }
  Resource* resource = handle.scalar<Resource*>();
  if (resource->destroyed()) {
    return errors::NotFound(resource->key(),
                            " is gone: its container was reset or its session closed");
  }
  if (resource->manager_ != this) {
    return errors::InvalidArgument(resource->key(), " belongs to another session");
  }
  if (resource->key().kind != kind) {
    return errors::InvalidArgument("expected the handle of a ", kind, ", found that of ",
                                   resource->key());
  }
  return resource;
}

std::vector<ResourceManager::Entry> ResourceManager::entries() const {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> all;
  all.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) all.push_back(entry);
  return all;
}

void ResourceManager::Reset(std::string_view container) {
  DestroyIf([&](const ResourceKey& key) { return key.container == container; });
}

void ResourceManager::ResetAll() {
  DestroyIf([](const ResourceKey&) { return true; });
}

void ResourceManager::DestroyIf(const std::function<bool(const ResourceKey&)>& chosen) {
  std::vector<ResourcePtr> doomed;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const auto& item) {
      if (!chosen(item.first)) return false;
      item.second.resource->destroyed_.store(true, std::memory_order_release);
      doomed.push_back(item.second.resource);
      return true;
    });
  }
  for (const ResourcePtr& resource : doomed) resource->OnDestroy();
}

}  // namespace feedline
