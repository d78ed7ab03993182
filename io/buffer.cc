#include "feedline/io/buffer.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "feedline/io/block_pool.h"

namespace feedline {
namespace {

// Marks the pointers to large buffers, so that one can be recognised as an Owner.
struct LargeBufferDeleter {
  void operator()(Buffer* buffer) const { delete buffer; }
};

}  // namespace

StatusOr<BufferPtr> Buffer::Allocate(size_t size) {
  char* block = nullptr;
  if (size > kInlineBytes) {
    block = TakeBlock(size);
    if (block == nullptr) return errors::ResourceExhausted("out of memory for ", size, " bytes");
  }
  if (size >= kLargeBytes) return BufferPtr(new Buffer({}, block, size), LargeBufferDeleter());
  return std::make_shared<Buffer>(PrivateTag{}, block, size);
}

BufferPtr Buffer::AllocateOrDie(size_t size) {
  StatusOr<BufferPtr> buffer = Allocate(size);
  if (!buffer.ok()) {
    std::fputs(Cat("feedline: ", buffer.status().message(), '\n').c_str(), stderr);
    std::abort();
  }
  return *std::move(buffer);
}

Buffer::Buffer(PrivateTag /*unused*/, char* block, size_t size)
    : data_(block != nullptr ? block : inline_), size_(size) {}

Buffer::~Buffer() {
  if (data_ != inline_) GiveBlock(data_, size_);
}

void Buffer::KeepAlive(Owner owner) {
  if (owner == nullptr || (!owners_.empty() && owners_.back() == owner)) return;
  owners_.push_back(std::move(owner));
}

Owner Buffer::FindSnugOwner(std::string_view bytes) const {
  // Searching a long list for each of its strings would take quadratic time.
  constexpr size_t kMostSearched = 256;
  for (const Owner& owner : owners().first(std::min(owners_.size(), kMostSearched))) {
    if (std::get_deleter<LargeBufferDeleter>(owner) == nullptr) continue;
    const auto& large = *static_cast<const Buffer*>(owner.get());
    const uintptr_t distance =
        reinterpret_cast<uintptr_t>(bytes.data()) - reinterpret_cast<uintptr_t>(large.data_);
    if (distance >= large.size_) continue;
    return bytes.size() >= large.size_ / 4 * 3 && large.owners_.empty() ? owner : nullptr;
  }
  return nullptr;
}

}  // namespace feedline
