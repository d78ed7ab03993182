// The resources of one session, by container and name.
#ifndef FEEDLINE_RUNTIME_RESOURCE_RESOURCE_MANAGER_H_
#define FEEDLINE_RUNTIME_RESOURCE_RESOURCE_MANAGER_H_

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/runtime/resource/resource.h"

namespace feedline {

// Thread-safe. Destroys its resources when it is destroyed itself.
class ResourceManager {
 public:
  struct Entry {
    ResourcePtr resource;
    std::string creator;  // The node whose kernel made it, and can make it again on restore.
  };

  ResourceManager() = default;
  ResourceManager(const ResourceManager&) = delete;
  ResourceManager& operator=(const ResourceManager&) = delete;
  ~ResourceManager() { ResetAll(); }

  // The resource under `key`, which `create` makes if there is none. `create` must not call the
  // manager.
  StatusOr<Entry> FindOrCreate(const ResourceKey& key, std::string_view creator,
                               const std::function<StatusOr<ResourcePtr>()>& create);

  // The resource behind a handle, valid for as long as the handle is held. NOT_FOUND if it is gone,
  // and INVALID_ARGUMENT if it is not a T or belongs to another session.
  template <typename T>
  StatusOr<T*> Resolve(const Tensor& handle) const {
    FL_ASSIGN_OR_RETURN(Resource * resource, Resolve(handle, T::kKind));
    return static_cast<T*>(resource);
  }
  StatusOr<Resource*> Resolve(const Tensor& handle, std::string_view kind) const;

  // In the order of their keys.
  std::vector<Entry> entries() const;

  // Destroys the resources of a container. The ops that made them will make new ones.
  void Reset(std::string_view container);
  void ResetAll();

 private:
  void DestroyIf(const std::function<bool(const ResourceKey&)>& chosen);

  mutable std::mutex mutex_;
  std::map<ResourceKey, Entry> entries_;
};

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_RESOURCE_RESOURCE_MANAGER_H_
