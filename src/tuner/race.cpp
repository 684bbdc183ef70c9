#include "tuner/race.h"

#include <algorithm>

#include "machine/statistics.h"

namespace rvvtune {
namespace {

constexpr std::size_t kMostPairs = 25;

bool decided(const std::vector<double>& ratios) {
  constexpr double kHopeless = 1.25;  // in each of two pairs
  constexpr double kBehind = 1.05;    // in each of four
  const double least = std::ranges::min(ratios);
  if ((ratios.size() >= 2 && least > kHopeless) || (ratios.size() >= 4 && least > kBehind)) {
    return true;
  }
  if (ratios.size() < kLeastForInterval) {
    return false;
  }
  // A leader that was only lucky misleads all later trials, so it needs more pairs than a loser.
  const Interval ratio = median_interval(ratios);
  return ratio.low > 1 || ratio.median > kBehind ||
         (ratio.high < 1 && ratios.size() >= 2 * kLeastForInterval);
}

}  // namespace

Trial race(CostSource& source, const Problem& problem, const Config& challenger,
           const std::optional<Trial>& leader, double until_seconds) {
  const bool alone = !leader || source.exact();
  std::vector<double> values;
  do {
    if (alone) {
      values.push_back(source.sample(problem, std::array{challenger})[0]);
    } else if (values.size() % 2 == 0) {
      const std::vector<double> times =
          source.sample(problem, std::array{leader->config, challenger});
      values.push_back(times[1] / times[0]);
    } else {
      const std::vector<double> times =
          source.sample(problem, std::array{challenger, leader->config});
      values.push_back(times[0] / times[1]);
    }
  } while (!source.exact() && values.size() < kMostPairs && source.seconds() < until_seconds &&
           (alone || !decided(values)));

  double cost = median(values);
  if (!alone) {
    // A lead that the samples do not bear out is no lead, or noise alone would walk the costs down.
    constexpr double kJustBehind = 1.001;
    const bool unproven = cost < 1 && median_interval(values).high >= 1;
    cost = leader->cost_ns * (unproven ? 1 + (kJustBehind - 1) * cost : cost);
  }
  return {challenger, TrialStatus::timed, cost, values.size(), ""};
}

}  // namespace rvvtune
