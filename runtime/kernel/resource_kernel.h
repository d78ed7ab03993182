// The base of kernels that own a resource.
#ifndef FEEDLINE_RUNTIME_KERNEL_RESOURCE_KERNEL_H_
#define FEEDLINE_RUNTIME_KERNEL_RESOURCE_KERNEL_H_

#include <mutex>
#include <string_view>

#include "feedline/runtime/kernel/kernel.h"

namespace feedline {

// The key from a node's attrs `container` and `shared_name`, where it has them. Without a shared
// name the resource is private to the node.
ResourceKey KeyOf(const Node& node, std::string_view kind);

// Finds or creates the resource under its key, and does so again after a reset of the container.
// As it stands it is the kernel of an op whose output is the handle. An op with state of its own,
// such as a random stream, overrides Compute and calls Handle.
class ResourceKernel : public Kernel {
 public:
  Status Compute(KernelContext& context) const override;
  StatusOr<ResourcePtr> OwnedResource(const Environment& environment) const final;

 protected:
  ResourceKernel(const Node& node, ResourceKey key) : node_(node), key_(std::move(key)) {}
  ResourceKernel(const Node& node, std::string_view kind)
      : ResourceKernel(node, KeyOf(node, kind)) {}

  virtual StatusOr<ResourcePtr> CreateResource(const Environment& environment) const = 0;

  // Says why this node cannot share a resource of the same kind that another node created.
  virtual Status CheckShared(const Resource& existing) const = 0;

  // A scalar resource tensor, which keeps the resource alive.
  StatusOr<Tensor> Handle(const Environment& environment) const;

  const Node& node() const { return node_; }

 private:
  const Node& node_;
  const ResourceKey key_;
  mutable std::mutex mutex_;
  mutable Tensor handle_;
};

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_KERNEL_RESOURCE_KERNEL_H_
