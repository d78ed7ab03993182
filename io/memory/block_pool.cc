#include "feedline/io/memory/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <boost/lockfree/stack.hpp>
#include <cstdlib>
#include <new>

namespace feedline {
namespace {

// GCC announces a sanitizer with a macro, and Clang as a feature.
#ifndef __has_feature
#define __has_feature(feature) 0  // NOLINT
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

// JAX takes an array without a copy only if it is aligned to this.
constexpr size_t kAlignment = 64;

constexpr size_t kHugePageBytes = 2 << 20;

// Batches of images outgrow the free lists, and a fault for every 4 KiB of them is slow.
void AskForHugePages(char* start, size_t size) {
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePageBytes;
  madvise(start + lead, (size - lead) / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

// Aligns within a larger block, with the distance in the byte before, since aligned_alloc is
// several times slower than malloc. AddressSanitizer needs to see the true bounds.
char* NewBlock(size_t size) {
  if constexpr (kSanitized) {
    void* exact = nullptr;
    return posix_memalign(&exact, kAlignment, size) == 0 ? static_cast<char*>(exact) : nullptr;
  }
  auto* start = static_cast<char*>(std::malloc(std::max(size, size + kAlignment)));
  if (start == nullptr) return nullptr;
  if (size >= 2 * kHugePageBytes) AskForHugePages(start, size);
  const size_t distance = kAlignment - reinterpret_cast<uintptr_t>(start) % kAlignment;
  start[distance - 1] = static_cast<char>(distance);
  return start + distance;
}

void FreeBlock(char* block) { std::free(kSanitized ? block : block - block[-1]); }

constexpr int kSmallestPower = 10;
constexpr int kLargestPower = 24;
constexpr int kStepBits = 3;  // Eight sizes to each doubling waste an eighth at most.
constexpr size_t kSizes = ((kLargestPower - kSmallestPower) << kStepBits) + 1;

// Reuse would hide the faults that sanitizers look for.
bool IsPooled(size_t size) {
  return !kSanitized && size >= size_t{1} << kSmallestPower && size <= size_t{1} << kLargestPower;
}

// One of the sizes that are pooled.
struct SizeClass {
  explicit SizeClass(size_t size) {
    const size_t step = std::bit_floor(size) >> kStepBits;
    bytes = (size + step - 1) & ~(step - 1);
    const int power = static_cast<int>(std::bit_width(bytes)) - 1;
    index =
        ((power - kSmallestPower) << kStepBits) + (bytes >> (power - kStepBits)) - (1 << kStepBits);
  }

  size_t bytes;
  size_t index;
};

// For blocks that are made on one thread and dropped on another. malloc would hand them back to the
// kernel, and each reuse would fault its pages in again.
class SharedBlocks {
 public:
  static SharedBlocks& Get() {
    static auto* blocks = new SharedBlocks;  // Never destroyed: buffers may outlive main.
    return *blocks;
  }

  char* Take(SizeClass size) {
    char* block = nullptr;
    if (!lists_[size.index].pop(block)) return NewBlock(size.bytes);
    idle_bytes_.fetch_sub(size.bytes, std::memory_order_relaxed);
    return block;
  }

  void Give(char* block, SizeClass size) {
    const size_t idle = idle_bytes_.fetch_add(size.bytes, std::memory_order_relaxed);
    if (idle + size.bytes <= kMaxIdleBytes && lists_[size.index].bounded_push(block)) return;
    idle_bytes_.fetch_sub(size.bytes, std::memory_order_relaxed);
    FreeBlock(block);
  }

 private:
  static constexpr size_t kMaxIdleBytes = size_t{24} << 20;

  std::array<boost::lockfree::stack<char*, boost::lockfree::capacity<128>>, kSizes> lists_;
  std::atomic<size_t> idle_bytes_{0};
};

// The blocks that one thread has dropped last. They are still in its core's cache, and another core
// would have to fetch every line before it could write to it.
class OwnBlocks {
 public:
  // Null once the thread has begun to end.
  static OwnBlocks* Get() {
    if (ended) return nullptr;
    thread_local OwnBlocks blocks;
    return &blocks;
  }

  ~OwnBlocks() {
    ended = true;
    ShareAll();
  }

  char* Take(SizeClass size) {
    Idle* const block = lists_[size.index];
    if (block == nullptr) return SharedBlocks::Get().Take(size);
    lists_[size.index] = block->next;
    idle_bytes_ -= size.bytes;
    return reinterpret_cast<char*>(block);
  }

  void Give(char* block, SizeClass size) {
    if (size.bytes > kMaxIdleBytes / 2) return SharedBlocks::Get().Give(block, size);
    // Starting afresh gets rid of the sizes that this thread drops and never asks for.
    if (idle_bytes_ + size.bytes > kMaxIdleBytes) ShareAll();
    lists_[size.index] = new (block) Idle{lists_[size.index], size};
    idle_bytes_ += size.bytes;
  }

 private:
  static constexpr size_t kMaxIdleBytes = size_t{2} << 20;
  static inline thread_local bool ended = false;

  struct Idle {
    Idle* next;
    SizeClass size;
  };

  void ShareAll() {
    for (Idle*& first : lists_) {
      while (Idle* const block = first) {
        first = block->next;
        SharedBlocks::Get().Give(reinterpret_cast<char*>(block), block->size);
      }
    }
    idle_bytes_ = 0;
  }

  std::array<Idle*, kSizes> lists_{};
  size_t idle_bytes_ = 0;
};

}  // namespace

char* TakeBlock(size_t size) {
  if (!IsPooled(size)) return NewBlock(size);
  OwnBlocks* const own = OwnBlocks::Get();
  return own != nullptr ? own->Take(SizeClass(size)) : SharedBlocks::Get().Take(SizeClass(size));
}

void GiveBlock(char* block, size_t size) {
  if (!IsPooled(size)) return FreeBlock(block);
  if (OwnBlocks* const own = OwnBlocks::Get()) return own->Give(block, SizeClass(size));
  SharedBlocks::Get().Give(block, SizeClass(size));
}

}  // namespace feedline
