#include "machine/statistics.h"

#include <gtest/gtest.h>

#include <numeric>

namespace rvvtune::test {
namespace {

// The ranks are those of the published tables for the sign test.
TEST(Statistics, TheMediansIntervalHasTheTabulatedRanks) {
  for (const auto& [count, low, high] :
       {std::tuple(1, 1, 1), std::tuple(6, 1, 6), std::tuple(10, 2, 9), std::tuple(20, 6, 15),
        std::tuple(100, 40, 61), std::tuple(2000, 956, 1045)}) {
    std::vector<double> ranks(static_cast<std::size_t>(count));
    std::iota(ranks.rbegin(), ranks.rend(), 1);
    const Interval interval = median_interval(ranks);
    EXPECT_EQ(std::tuple(interval.median, interval.low, interval.high),
              std::tuple((count + 1) / 2.0, low, high));
  }
}

TEST(Statistics, ATrimmedMeanIgnoresOneWildSampleInEight) {
  EXPECT_NEAR(trimmed_geometric_mean({2, 2, 2, 1e9, 8, 8, 8, 1e-9}), 4, 1e-9);
  EXPECT_EQ(trimmed_geometric_mean({0, 0}), 0);
}

}  // namespace
}  // namespace rvvtune::test
