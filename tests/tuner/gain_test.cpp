#include "tuner/gain.h"

#include <gtest/gtest.h>

namespace rvvtune::test {
namespace {

// A time, and then that under each of two assumptions.
Measurement modelled_as(int kb, double ns, std::vector<double> varied_ns) {
  Measurement timed{{.kb = kb}, "", {ns}, 0, {}};
  timed.modelled = {.varied_ns = std::move(varied_ns)};
  return timed;
}

TEST(Gain, TheRequestIsSummedUnderEachAssumptionBeforeTheWorstIsTaken) {
  const Measurement usual = modelled_as(1, 100, {100, 100});
  // Prefill's worst and decode's worst would add up to a loss, but they need different assumptions.
  std::vector<Duel> duels{{1, modelled_as(2, 90, {96, 86}), usual},
                          {1, modelled_as(2, 100, {100, 106}), usual}};
  EXPECT_DOUBLE_EQ(request_ratio(duels, Timing::modelled), 0.985);
  duels[1].own = modelled_as(2, 100, {106, 100});
  EXPECT_DOUBLE_EQ(request_ratio(duels, Timing::modelled), 1.015);
}

TEST(Gain, OneThatAWrongAssumptionOnlyShrinksStillCounts) {
  const auto ratio = [](double ns, double if_wrong_ns) {
    const Duel duel{1, modelled_as(2, ns, {if_wrong_ns}), modelled_as(1, 100, {100})};
    return request_ratio({&duel, 1}, Timing::modelled);
  };
  EXPECT_LT(ratio(96, 98.5), 1);
  EXPECT_EQ(ratio(70, 99.5), 1);
  EXPECT_EQ(ratio(99, 90), 1);
}

TEST(Gain, OneInPrefillCountsHoweverLongDecodeTakes) {
  const Measurement usual = modelled_as(1, 100, {100, 100});
  std::vector<Duel> duels{{1, modelled_as(2, 90, {90, 90}), usual},
                          {50, modelled_as(2, 100, {100, 100}), usual}};
  EXPECT_LT(request_ratio(duels, Timing::modelled), 1);
  duels[0].own.modelled = {.cut_short = true};
  EXPECT_EQ(request_ratio(duels, Timing::modelled), 1);
}

TEST(Gain, MeasuredDoubtsAddAsSquares) {
  const auto sampled = [](std::vector<double> ns) {
    return Measurement{{}, "", std::move(ns), 0, {}};
  };
  const Measurement usual = sampled({100, 100, 100, 100, 100, 100});
  const std::vector<Duel> duels{{1, sampled({80, 80, 80, 80, 80, 83}), usual},
                                {1, sampled({100, 100, 100, 100, 100, 104}), usual}};
  EXPECT_NEAR(request_ratio(duels, Timing::measured), (82 + 100 + 5) / 200.0, 1e-12);
  EXPECT_EQ(request_ratio(std::vector<Duel>{{1, sampled({50}), sampled({100})}}, Timing::measured),
            1);
}

}  // namespace
}  // namespace rvvtune::test
