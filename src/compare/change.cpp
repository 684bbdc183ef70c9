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
  bool beyond_correction = false;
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
    return {0, std::min(0.0, likely), std::max(0.0, likely), true};
  }
  const double doubt = kDoubt * std::abs(likely);
  return {likely, likely - doubt + std::min(0.0, apart), likely + doubt + std::max(0.0, apart)};
}

Change with_finding(Change change, const Rules& rules) {
  const double bar = rules.threshold + change.allowance;
  change.least_loss = (1 + bar) * (1 + change.estimate) / (1 + change.low) - 1;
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

Change obstructed(Change change, Obstacle obstacle) {
  change.finding = Finding::inconclusive;
  change.obstacle = obstacle;
  change.least_loss = HUGE_VAL;
  return change;
}

// Other programs then took the cores for long enough to move a median.
bool was_crowded(const Measurement& timed) {
  constexpr double kMostWaited = 0.1;
  return timed.yardstick && timed.yardstick->waited > kMostWaited;
}

// Workers of several classes share work at their modelled pace, which has scatter. So there the
// count of instructions stands in for the slowest worker's cycles.
std::optional<double> change_in_instructions(const Measurement& base, const Measurement& now) {
  if (!base.modelled || !now.modelled || base.config.threads != now.config.threads ||
      now.config.threads == 1) {
    return std::nullopt;
  }
  const bool shared =
      rvvgemm::has_variants(base.config.method) || rvvgemm::has_variants(now.config.method);
  const auto figure = shared ? &Modelled::instructions : &Modelled::compute_cycles;
  const auto before = static_cast<double>(*base.modelled.*figure);
  return before > 0 ? std::optional(static_cast<double>(*now.modelled.*figure) / before - 1)
                    : std::nullopt;
}

}  // namespace

Change modelled_change(const Measurement& base, const Measurement& now, const Rules& rules) {
  const auto scatter_of = [](const Measurement& timed) {
    return timed.modelled && !timed.modelled->scatter.empty() ? timed.modelled->scatter
                                                              : std::vector{1.0, 1.0};
  };
  const auto change_from = [](double before, double after) { return (after - before) / before; };
  const double before = base.median_ns();
  const double after = now.median_ns();
  Change change =
      with_finding({.estimate = change_from(before, after),
                    .low = change_from(before * scatter_of(base)[1], after * scatter_of(now)[0]),
                    .high = change_from(before * scatter_of(base)[0], after * scatter_of(now)[1]),
                    .instructions = change_in_instructions(base, now)},
                   rules);
  // Equal times come from the same replays, whose luck cancels.
  if (before == after) {
    change.low = change.high = 0;
    change.finding = Finding::same;
  } else if (std::max(base.config.threads, now.config.threads) > 1 &&
             (base.cut_short() || now.cut_short())) {
    change = obstructed(change, Obstacle::cut_short);
  }
  // More instructions may buy less waiting for memory. Otherwise they are a loss that scatter can
  // hide.
  if (change.instructions > rules.threshold && change.estimate > -rules.threshold) {
    change.finding = Finding::slower;
  }
  return change;
}

Change measured_change(const Problem& problem, const Measurement& base, const Measurement& now,
                       const Rules& rules) {
  const double z = critical_z(rules.cases);
  const Shift shift = rank_shift(base.samples_ns, now.samples_ns, z);
  const Drift drift = rules.yardsticks_compare ? drift_of(problem, base, now) : Drift{};
  // Launches are lucky case by case, so their allowance grows with the cases as the interval does.
  const Change change = with_finding({.estimate = std::expm1(shift.estimate - drift.likely),
                                      .low = std::expm1(shift.low - drift.most),
                                      .high = std::expm1(shift.high - drift.least),
                                      .machine = std::expm1(drift.likely),
                                      .allowance = rules.launch_noise * z / critical_z(1),
                                      .doubt_below = drift.most - drift.likely,
                                      .doubt_above = drift.likely - drift.least},
                                     rules);
  if (std::isinf(change.high)) {
    return obstructed(change, Obstacle::few_samples);
  }
  // Other programs only ever slow a launch. So a loss against a crowded baseline is still a loss,
  // and a crowded launch that shows none has none.
  const bool slower = change.finding == Finding::slower;
  const bool no_slower = change.high <= rules.threshold + change.allowance;
  const bool crowded =
      was_crowded(base) ? !slower || was_crowded(now) : was_crowded(now) && !no_slower;
  constexpr double kMostDoubt = 1;
  const bool vague = !slower && (drift.beyond_correction ||
                                 (!no_slower && change.least_loss > rules.threshold + kMostDoubt));
  return (crowded || vague) && base.samples_ns != now.samples_ns
             ? obstructed(change, Obstacle::noise)
             : change;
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
