#include "feedline/loaders/order/shuffle_pool.h"

#include <algorithm>

#include "feedline/io/memory/prefetch.h"
#include "feedline/io/memory/scattered_copy.h"

namespace feedline::loaders {
namespace {

// Every slot misses the cache twice: at itself and at its bytes.
constexpr size_t kSlotsAhead = 8;

template <typename Slot>
void PrefetchSlot(std::span<Slot* const> slots, size_t index) {
  if (index >= slots.size()) return;
  PrefetchForWriting(slots[index]);
  PrefetchForWriting(&slots[index]->origin.offset);
}

}  // namespace

struct ShufflePool::Slot {
  [[gnu::always_inline]] void Fill(std::string_view record, std::string_view key) {
    const size_t size = record.size() + key.size();
    // One long record must not leave a slot large for good.
    if (size >= capacity || capacity > 4 * (size + kCacheLine)) Renew(size);
    key_size = key.empty() ? 0 : key.copy(own_bytes() + record.size(), key.size());
    value = ScatterIfLong(own_bytes(), record);
  }

  [[gnu::noinline]] void Renew(size_t size) {
    Refer({}, nullptr);
    const size_t wanted = size + size / 16 + 16;
    const std::shared_ptr<char[]> fresh = std::make_shared_for_overwrite<char[]>(wanted);
    Refer({fresh.get(), size}, fresh);
    capacity = wanted;
  }

  void Refer(std::string_view record, Owner owner) {
    memory = std::move(owner);
    value = record;
    capacity = key_size = 0;
  }

  char* own_bytes() const { return const_cast<char*>(value.data()); }
  std::string_view key() const { return {value.data() + value.size(), key_size}; }

  Owner memory;         // The value, then the key.
  size_t capacity = 0;  // Zero unless the memory is the slot's own.
  std::string_view value;
  size_t key_size = 0;
  Origin origin{};
};

ShufflePool::ShufflePool(size_t capacity, bool has_keys, Philox random)
    : capacity_(capacity),
      has_keys_(has_keys),

      draws_{random} {}

std::vector<Origin> ShufflePool::origins() const {
  const std::vector<Slot*>& slots = draws_.items;
  std::vector<Origin> origins(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    if (i + 2 * kSlotsAhead < slots.size()) PrefetchForReading(&slots[i + 2 * kSlotsAhead]->origin);
    origins[i] = slots[i]->origin;
  }
  return origins;
}

void ShufflePool::Exchange(const RecordRows& records, RecordRows& out) {
  const std::span<Slot* const> slots = slots_.Take(records.size());
  auto sole = records.sole_owners.begin();
  for (size_t row = 0; row < slots.size(); ++row) {
    PrefetchSlot(slots, row + 2 * kSlotsAhead);
    if (row + kSlotsAhead < slots.size()) {
      const Slot& soon = *slots[row + kSlotsAhead];
      const size_t wanted = soon.value.size() < kLongRowBytes ? soon.capacity : 1;
      PrefetchBytes<true>(soon.own_bytes(), wanted, kLongRowBytes);
    }
    slots[row]->origin = records.origins[row];
    if (sole != records.sole_owners.end() && sole->first == row) {
      slots[row]->Refer(records.values[row], (sole++)->second);
    } else {
      slots[row]->Fill(records.values[row], has_keys_ ? records.keys[row] : "");
    }
  }
  FinishScattering();

  const std::span<Slot* const> added = slots.first(std::min(room(), slots.size()));
  draws_.items.insert(draws_.items.end(), added.begin(), added.end());
  std::vector<Slot*> drawn;
  drawn.reserve(slots.size() - added.size());
  draws_.Exchange(slots.subspan(added.size()), drawn);
  Lend(std::move(drawn), out);
}

void ShufflePool::Draw(size_t count, RecordRows& out) {
  std::vector<Slot*> drawn;
  draws_.Draw(count, drawn);
  Lend(std::move(drawn), out);
}

void ShufflePool::Lend(std::vector<Slot*> drawn, RecordRows& out) {
  if (drawn.empty()) return;
  for (size_t row = 0; row < drawn.size(); ++row) {
    PrefetchSlot<Slot>(drawn, row + 2 * kSlotsAhead);
    out.values.push_back(drawn[row]->value);
    out.origins.push_back(drawn[row]->origin);
    if (has_keys_) out.keys.push_back(drawn[row]->key());
    if (drawn[row]->capacity == 0) out.owners.push_back(std::move(drawn[row]->memory));
  }
  out.owners.push_back(slots_.Lease(std::move(drawn)));
}

void ShufflePool::Reserve(std::span<const Origin> origins) {
  const std::span<Slot* const> slots = slots_.Take(origins.size());
  draws_.items.assign(slots.begin(), slots.end());
  for (size_t i = 0; i < slots.size(); ++i) slots[i]->origin = origins[i];
}

void ShufflePool::Set(size_t place, std::string_view value, std::string_view key) {
  draws_.items[place]->Fill(value, key);
  FinishScattering();
}

}  // namespace feedline::loaders
