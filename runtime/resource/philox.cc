#include "feedline/runtime/resource/philox.h"

#include <random>

namespace feedline {
namespace {

uint32_t Low(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t High(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

}  // namespace

Philox Philox::FromSeeds(int64_t seed, int64_t seed2) {
  if (seed != 0 || seed2 != 0) return {static_cast<uint64_t>(seed), static_cast<uint64_t>(seed2)};
  std::random_device device;
  std::uniform_int_distribution<uint64_t> any;
  return {any(device), any(device)};
}

Philox::Block Philox::NextBlock() {
  Block words = {Low(counter_), High(counter_), Low(seed2_), High(seed2_)};
  uint32_t key0 = Low(seed_);
  uint32_t key1 = High(seed_);
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * words[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * words[2];
    words = {High(second) ^ words[1] ^ key0, Low(second), High(first) ^ words[3] ^ key1,
             Low(first)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  SkipBlocks(1);
  return words;
}

void Philox::SkipBlocks(uint64_t count) {
  counter_ += count;
  used_ = block_.size();
}

State Philox::Save() const {
  State state;
  state.SetInt("seed", static_cast<int64_t>(seed_));
  state.SetInt("seed2", static_cast<int64_t>(seed2_));
  state.SetInt("counter", static_cast<int64_t>(counter_));
  state.SetInt("used", static_cast<int64_t>(used_));
  return state;
}

StatusOr<Philox> Philox::Restore(const State& state) {
  FL_ASSIGN_OR_RETURN(const int64_t seed, state.GetInt("seed"));
  FL_ASSIGN_OR_RETURN(const int64_t seed2, state.GetInt("seed2"));
  FL_ASSIGN_OR_RETURN(const int64_t counter, state.GetInt("counter"));
  FL_ASSIGN_OR_RETURN(const int64_t used, state.GetInt("used", 0, 4));
  Philox philox(seed, seed2);
  philox.counter_ = static_cast<uint64_t>(counter) - 1;
  philox.block_ = philox.NextBlock();
  philox.used_ = used;
  return philox;
}

}  // namespace feedline
