#include "compare/rank_test.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace rvvtune::test {
namespace {

std::vector<double> skewed_times(std::size_t count, double scale, std::mt19937& random) {
  std::vector<double> times(count);
  std::ranges::generate(
      times, [&] { return scale * (1 + std::lognormal_distribution(-3.0, 1.0)(random)); });
  return times;
}

TEST(RankTest, WidensForManyCases) {
  EXPECT_NEAR(critical_z(1), 1.95996, 1e-5);
  EXPECT_NEAR(critical_z(50), 3.29053, 1e-5);
}

// The tables of U have 23 as the two-sided 5% point for ten against ten.
TEST(RankTest, AgreesWithAListOfAllPairs) {
  std::mt19937 random(1);
  const std::vector<double> first = skewed_times(10, 100, random);
  const std::vector<double> second = skewed_times(10, 130, random);
  std::vector<double> pairs;
  for (const double a : first) {
    for (const double b : second) {
      pairs.push_back(std::log(b / a));
    }
  }
  std::ranges::sort(pairs);
  const Shift shift = rank_shift(first, second, critical_z(1));
  EXPECT_NEAR(shift.estimate, (pairs[49] + pairs[50]) / 2, 1e-8);
  EXPECT_NEAR(shift.low, pairs[23], 1e-8);
  EXPECT_NEAR(shift.high, pairs[99 - 23], 1e-8);
}

TEST(RankTest, ItsIntervalHoldsTheTruthNineteenTimesInTwenty) {
  std::mt19937 random(2);
  int held = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const std::vector<double> first = skewed_times(12, 100, random);
    const Shift shift = rank_shift(first, skewed_times(20, 110, random), critical_z(1));
    held += shift.low <= std::log(1.1) && std::log(1.1) <= shift.high ? 1 : 0;
  }
  EXPECT_NEAR(held, 952, 20);
}

TEST(RankTest, ThreeSamplesBoundNothing) {
  const Shift shift =
      rank_shift(std::array{1.0, 1.0, 1.0}, std::array{9.0, 9.0, 9.0}, critical_z(1));
  EXPECT_NEAR(shift.estimate, std::log(9), 1e-8);
  EXPECT_TRUE(std::isinf(shift.low) && std::isinf(shift.high));
}

}  // namespace
}  // namespace rvvtune::test
