#include "models/routing.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

namespace rvvtune::test {
namespace {

TEST(Routing, ABatchReadsAboutAsManyExpertsAsIndependentChoicesWould) {
  for (const int tokens : {1, 4, 16, 64, 512}) {
    const double expected = 128 * (1 - std::pow(1 - 8.0 / 128, tokens));
    EXPECT_NEAR(static_cast<double>(Routes({128, 8}, tokens).experts.size()), expected,
                0.07 * expected)
        << tokens;
  }
}

TEST(Routing, EachRowOfYHasOneExpertAndNoTokenTakesOneTwice) {
  for (const bool own_rows : {false, true}) {
    const Routes routes({6, 4, own_rows}, 9);
    std::set<std::int32_t> y_rows;
    for (std::size_t expert = 0; expert < routes.experts.size(); ++expert) {
      const auto& [own_x, own_y] = routes.experts[expert];
      std::set<std::int32_t> tokens;
      for (std::size_t i = 0; i < own_y.size(); ++i) {
        EXPECT_EQ(routes.ids.at(static_cast<std::size_t>(own_y[i])), expert);
        EXPECT_EQ(own_x.at(i), own_rows ? own_y[i] : own_y[i] / 4);
        EXPECT_TRUE(tokens.insert(own_y[i] / 4).second);
        y_rows.insert(own_y[i]);
      }
    }
    EXPECT_EQ(y_rows.size(), 9U * 4);
  }
}

}  // namespace
}  // namespace rvvtune::test
