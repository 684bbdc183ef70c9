#include "compare/change.h"

#include <algorithm>

#include "compare/rank_test.h"
#include "machine/statistics.h"

namespace rvvtune {
namespace {

// Logarithms of how much slower the machine itself was in the second launch.
struct Drift {
  double likely = 0;
  double least = 0;
  double most = 0;
};

// Memory sets the pace for the share of the time that reading the weights takes, and the cores for
// the rest. Threads that landed further apart may slow a short call, or may not.
Drift drift_of(const Problem& problem, const Measurement& base, const Measurement& now) {
  constexpr double kDoubt = 0.15;
  constexpr double kMostDrift = 1.6;
  constexpr double kForksInAShortCall = 100;
  if (!base.yardstick || !now.yardstick || base.yardstick->threads != now.yardstick->threads) {
    return {};
  }
  const Yardstick& before = *base.yardstick;
  const Yardstick& after = *now.yardstick;
  const auto log_ratio = [](double top, double bottom) {
    return top > 0 && bottom > 0 ? std::log(top) - std::log(bottom) : 0;
  };
  const auto share_of_call = [&](double before_ns, double after_ns) {
    return (std::min(1.0, before_ns / base.median_ns()) +
            std::min(1.0, after_ns / now.median_ns())) /
           2;
  };
  const double bytes = problem.weight_bytes();
  const double reading = before.read_gbs > 0 && after.read_gbs > 0
                             ? share_of_call(bytes / before.read_gbs, bytes / after.read_gbs)
                             : 0;
  const double likely = std::lerp(log_ratio(before.core_rate, after.core_rate),
                                  log_ratio(before.read_gbs, after.read_gbs), reading);
  const double apart =
      log_ratio(after.fork_ns, before.fork_ns) * (1 - reading) *
      share_of_call(kForksInAShortCall * before.fork_ns, kForksInAShortCall * after.fork_ns);
  // Beyond that the probes must have lost their cores, which the calls may not have.
  if (std::abs(likely) > std::log(kMostDrift)) {
    return {0, std::min(0.0, likely), std::max(0.0, likely)};
  }
  const double doubt = kDoubt * std::abs(likely);
  return {likely, likely - doubt + std::min(0.0, apart), likely + doubt + std::max(0.0, apart)};
}

Change with_finding(Change change, const Rules& rules) {
  const double bar = rules.threshold + change.allowance;
  change.finding = Finding::inconclusive;
  if (change.low > bar) {
    change.finding = Finding::slower;
  } else if (change.high < -bar) {
    change.finding = Finding::faster;
  } else if (change.low >= -rules.threshold && change.high <= rules.threshold) {
    change.finding = Finding::same;
  }
  return change;
}

}  // namespace

Change modelled_change(const Measurement& base, const Measurement& now, const Rules& rules) {
  // Equal times come from the same replays, whose luck cancels.
  const auto ends_of = [same = base.median_ns() == now.median_ns()](const Measurement& timed) {
    const double ns = timed.median_ns();
    return same || !timed.modelled || timed.modelled->scatter.empty()
               ? std::pair(ns, ns)
               : std::pair(ns * timed.modelled->scatter[0], ns * timed.modelled->scatter[1]);
  };
  const auto change_from = [](double before, double after) { return (after - before) / before; };
  const auto [base_least, base_most] = ends_of(base);
  const auto [least, most] = ends_of(now);
  return with_finding({.estimate = change_from(base.median_ns(), now.median_ns()),
                       .low = change_from(base_most, least),
                       .high = change_from(base_least, most)},
                      rules);
}

Change measured_change(const Problem& problem, const Measurement& base, const Measurement& now,
                       const Rules& rules) {
  const double z = critical_z(rules.cases);
  const Shift shift = rank_shift(base.samples_ns, now.samples_ns, z);
  const Drift drift = rules.yardsticks_compare ? drift_of(problem, base, now) : Drift{};
  // Launches are lucky case by case, so their allowance grows with the cases as the interval does.
  return with_finding({.estimate = std::expm1(shift.estimate - drift.likely),
                       .low = std::expm1(shift.low - drift.most),
                       .high = std::expm1(shift.high - drift.least),
                       .machine = std::expm1(drift.likely),
                       .allowance = rules.launch_noise * z / critical_z(1),
                       .doubt_below = drift.most - drift.likely,
                       .doubt_above = drift.likely - drift.least},
                      rules);
}

// The interval is that of the cases' median. Their scatter holds the noise of their samples, unless
// they are too few for such an interval: then it spans all of their own.
Change common_change(std::span<const Change> cases, const Rules& rules) {
  constexpr double kSharedLuck = 0.5;  // of a launch's noise, which no number of cases evens out
  const bool many = cases.size() >= kLeastForInterval;
  std::vector<double> estimates;
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Change& one : cases) {
    estimates.push_back(one.estimate);
    lows.push_back(many ? std::expm1(std::log1p(one.estimate) - one.doubt_below) : one.low);
    highs.push_back(many ? std::expm1(std::log1p(one.estimate) + one.doubt_above) : one.high);
  }
  const double luck = std::max(kSharedLuck, 1 / std::sqrt(static_cast<double>(cases.size())));
  return with_finding({.estimate = median(estimates),
                       .low = median_interval(lows).low,
                       .high = median_interval(highs).high,
                       .allowance = rules.launch_noise * luck},
                      rules);
}

}  // namespace rvvtune
