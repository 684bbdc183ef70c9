#include "workload/routing.h"

#include <numeric>
#include <random>
#include <set>

#include "support/files.h"

namespace rvvtune::test {
namespace {

TEST(Routing, ADenseLayerTakesAllTokensInEachCall) {
  const std::vector<Calls> calls = calls_for({"o", 8, 8, false, 28}, 16);
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_EQ(std::pair(calls[0].rows, calls[0].count),
            (std::pair<std::int64_t, std::int64_t>(16, 28)));
}

TEST(Routing, ExpertsAreCalledAsOftenAsRandomRoutersChooseThem) {
  constexpr std::int64_t kBlocks = 200;
  Layer layer{"expert_down", 8, 8, false, 8 * kBlocks};
  layer.routed_share = 8.0 / 128;
  std::mt19937 random(1);
  std::array<int, 128> experts{};
  std::iota(experts.begin(), experts.end(), 0);
  for (const std::int64_t tokens : {1, 2, 16, 100}) {
    double touched = 0;
    for (std::int64_t block = 0; block < kBlocks; ++block) {
      std::set<int> chosen;
      for (std::int64_t token = 0; token < tokens; ++token) {
        std::ranges::sample(experts, std::inserter(chosen, chosen.end()), 8, random);
      }
      touched += static_cast<double>(chosen.size());
    }
    std::int64_t count = 0;
    std::int64_t rows = 0;
    for (const Calls& calls : calls_for(layer, tokens)) {
      count += calls.count;
      rows += calls.count * calls.rows;
    }
    EXPECT_NEAR(static_cast<double>(count), touched, 0.01 * touched) << tokens;
    EXPECT_EQ(rows, tokens * layer.calls_per_token) << tokens;
  }
}

}  // namespace
}  // namespace rvvtune::test
