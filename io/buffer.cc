#include "feedline/io/buffer.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <boost/lockfree/stack.hpp>
#include <cstdio>
#include <cstdlib>

namespace feedline {
namespace {

// JAX takes an array without a copy only if it is aligned to this.
constexpr size_t kAlignment = 64;

// Aligns within a larger block, with the distance in the byte before, since aligned_alloc is
// several times slower than malloc. AddressSanitizer needs to see the true bounds.
char* NewBlock(size_t size) {
#ifdef __SANITIZE_ADDRESS__
  void* exact = nullptr;
  return posix_memalign(&exact, kAlignment, size) == 0 ? static_cast<char*>(exact) : nullptr;
#else
  auto* start = static_cast<char*>(std::malloc(std::max(size, size + kAlignment)));
  if (start == nullptr) return nullptr;
  const size_t distance = kAlignment - reinterpret_cast<uintptr_t>(start) % kAlignment;
  start[distance - 1] = static_cast<char>(distance);
  return start + distance;
#endif
}

void FreeBlock(char* block) {
#ifndef __SANITIZE_ADDRESS__
  block -= block[-1];
#endif
  std::free(block);
}

// Blocks are made on one thread and dropped on another. malloc hands large ones back to the
// kernel, and each reuse then faults its pages in again; this keeps a bounded supply instead.
class BlockPool {
 public:
  static BlockPool& Get() {
    static auto* pool = new BlockPool;  // Never destroyed: buffers may outlive main.
    return *pool;
  }

  char* Take(size_t size) {
    if (!IsPooled(size)) return NewBlock(size);
    const size_t rounded = RoundUp(size);
    char* block = nullptr;
    if (!ListFor(rounded).pop(block)) return NewBlock(rounded);
    idle_bytes_.fetch_sub(rounded, std::memory_order_relaxed);
    return block;
  }

  void Give(char* block, size_t size) {
    if (IsPooled(size)) {
      const size_t rounded = RoundUp(size);
      const size_t idle = idle_bytes_.fetch_add(rounded, std::memory_order_relaxed);
      if (idle + rounded <= kMaxIdleBytes && ListFor(rounded).bounded_push(block)) return;
      idle_bytes_.fetch_sub(rounded, std::memory_order_relaxed);
    }
    FreeBlock(block);
  }

 private:
  static constexpr int kSmallestPower = 15;
  static constexpr int kLargestPower = 23;
  static constexpr int kStepBits = 3;  // Eight sizes to each doubling waste an eighth at most.
  static constexpr size_t kMaxIdleBytes = size_t{24} << 20;
  using FreeList = boost::lockfree::stack<char*, boost::lockfree::capacity<64>>;

  static bool IsPooled(size_t size) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    constexpr bool kRecycle = false;  // Reuse would hide the faults that sanitizers look for.
#else
    constexpr bool kRecycle = true;
#endif
    return kRecycle && size >= size_t{1} << kSmallestPower && size <= size_t{1} << kLargestPower;
  }

  static size_t RoundUp(size_t size) {
    const size_t step = std::bit_floor(size) >> kStepBits;
    return (size + step - 1) & ~(step - 1);
  }

  FreeList& ListFor(size_t rounded) {
    const int power = static_cast<int>(std::bit_width(rounded)) - 1;
    const size_t step = (rounded >> (power - kStepBits)) - (1 << kStepBits);
    return lists_[((power - kSmallestPower) << kStepBits) + step];
  }

  std::array<FreeList, ((kLargestPower - kSmallestPower) << kStepBits) + 1> lists_;
  std::atomic<size_t> idle_bytes_{0};
};

}  // namespace

StatusOr<BufferPtr> Buffer::Allocate(size_t size) {
  char* block = nullptr;
  if (size > kInlineBytes) {
    block = BlockPool::Get().Take(size);
    if (block == nullptr) return errors::ResourceExhausted("out of memory for ", size, " bytes");
  }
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
  if (data_ != inline_) BlockPool::Get().Give(data_, size_);
}

void Buffer::KeepAlive(Owner owner) {
  if (owner == nullptr || (!owners_.empty() && owners_.back() == owner)) return;
  owners_.push_back(std::move(owner));
}

}  // namespace feedline
