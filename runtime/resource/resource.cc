#include "feedline/runtime/resource/resource.h"

namespace feedline {

std::string ToString(const ResourceKey& key) {
  const std::string name = Cat(Printable(key.kind), ' ', Quote(key.name));
  return key.container.empty() ? name : Cat(name, " in container ", Quote(key.container));
}

StatusOr<Tensor> Resource::Dereference() const {
  return Tensor::Vector<std::string_view>({key_.container, key_.name});
}

Tensor HandleTensor(ResourcePtr resource) {
  Tensor handle = Tensor::Scalar(resource.get());
  handle.KeepAlive(std::move(resource));
  return handle;
}

}  // namespace feedline
