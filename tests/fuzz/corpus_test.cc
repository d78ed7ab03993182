// Runs each target on its seeds and on seeded mutations of them. A target ends the process if a
// property fails.
#include <random>

#include "feedline/tests/fuzz/targets.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline::fuzz {
namespace {

TEST(FuzzTargets, HoldForSeedsAndTheirMutations) {
  std::mt19937 random(1);
  for (const auto& [name, target] : Targets()) {
    const std::vector<std::string> seeds = target.seeds();
    ASSERT_FALSE(seeds.empty()) << name;
    for (const std::string& seed : seeds) {
      target.run(seed);
      for (int round = 0; round < 20 && !seed.empty(); ++round) {
        std::string mutated = seed;
        mutated[random() % seed.size()] = static_cast<char>(random());
        target.run(mutated);
      }
    }
  }
}

}  // namespace
}  // namespace feedline::fuzz
