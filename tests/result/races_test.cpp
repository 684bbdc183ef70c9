#include "result/races.h"

#include <gtest/gtest.h>

namespace rvvtune::test {
namespace {

// Our time and ggml's, in prefill and then in decode.
struct RacedWeight {
  std::array<double, 4> ns;
  bool verified = true;
};

std::string winners_of(const std::vector<RacedWeight>& weights) {
  std::vector<Result> results;
  for (const RacedWeight& weight : weights) {
    const std::int64_t n = 8 + std::ssize(results);
    for (const std::size_t first : {0U, 2U}) {
      Result& result = results.emplace_back(
          Job{"w", first == 0 ? "prefill" : "decode", {.m = first == 0 ? 64 : 1, .n = n}});
      result.chosen.samples_ns = {weight.ns.at(first)};
      result.ggml.emplace().samples_ns = {weight.ns.at(first + 1)};
      result.verified = weight.verified;
    }
  }
  std::string winners;
  for (const WeightRace& race : races_of(results)) {
    winners += race.leave_to_engine ? "ggml " : "ours ";
  }
  return winners;
}

TEST(Races, AWeightIsTakenIfItIsRightAndShortensTheRequest) {
  EXPECT_EQ(winners_of({{{50, 100, 90, 100}}, {{130, 100, 90, 100}}, {{1, 100, 1, 100}, false}}),
            "ours ggml ggml ");
}

TEST(Races, ALossInDecodeMustBePaidForByOtherWeights) {
  const RacedWeight loses_a_little{{100, 500, 110, 100}};
  const RacedWeight loses_more{{100, 500, 130, 100}};
  EXPECT_EQ(winners_of({loses_a_little}), "ggml ");
  EXPECT_EQ(winners_of({loses_more, loses_a_little, {{100, 100, 70, 100}}}), "ggml ours ours ");
}

TEST(Races, AWeightThatGgmlDidNotRunHasNoWinner) {
  std::vector<Result> results(2);
  results[0].chosen.samples_ns = results[0].ggml.emplace().samples_ns = {1};
  EXPECT_TRUE(races_of(results).empty());
}

}  // namespace
}  // namespace rvvtune::test
