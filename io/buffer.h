// Shared blocks of memory: file contents, tensor elements, the bytes behind string views.
#ifndef FEEDLINE_IO_BUFFER_H_
#define FEEDLINE_IO_BUFFER_H_

#include <cstddef>
#include <memory>
#include <span>

#include "absl/container/inlined_vector.h"
#include "feedline/io/status.h"

namespace feedline {

// Keeps some memory alive. A BufferPtr is one.
using Owner = std::shared_ptr<const void>;

class Buffer;
using BufferPtr = std::shared_ptr<Buffer>;

// Uninitialised bytes, aligned to 16. One thread fills a buffer and then shares it read-only.
// Blocks are recycled through lock-free lists, so a steady pipeline takes no page faults.
class Buffer {
  struct PrivateTag {};

 public:
  // RESOURCE_EXHAUSTED if the memory is not to be had.
  static StatusOr<BufferPtr> Allocate(size_t size);

  // For sizes that the program chose and input did not. Ends the process if memory has run out.
  static BufferPtr AllocateOrDie(size_t size);

  Buffer(PrivateTag, char* block, size_t size);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  char* data() { return data_; }
  const char* data() const { return data_; }
  size_t size() const { return size_; }

  // Holds `owner` for as long as this buffer lives, because the contents point into it.
  void KeepAlive(Owner owner);
  std::span<const Owner> owners() const { return {owners_.data(), owners_.size()}; }
  // The owner, if any, that is a large buffer and is mostly `bytes`. Holding it in place of a copy
  // wastes little.
  Owner SnugOwnerOf(std::string_view bytes) const {
    return bytes.size() < kLargeBytes / 2 ? nullptr : FindSnugOwner(bytes);
  }

 private:
  static constexpr size_t kInlineBytes = 32;
  static constexpr size_t kLargeBytes = 32 << 10;

  Owner FindSnugOwner(std::string_view bytes) const;

  alignas(16) char inline_[kInlineBytes];
  char* data_;
  size_t size_;
  absl::InlinedVector<Owner, 1> owners_;
};

// Asks for the cache line at `address` as its only holder, which a line that another core has read
// needs before it can be written.
inline void PrefetchForWriting(const void* address) {
#ifdef __x86_64__
  // The compiler emits this only with a flag, though processors that lack it ignore it.
  asm("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace feedline

#endif  // FEEDLINE_IO_BUFFER_H_
