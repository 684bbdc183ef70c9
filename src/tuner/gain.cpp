#include "tuner/gain.h"

#include <algorithm>
#include <cmath>

#include "tuner/standings.h"

namespace rvvtune {
namespace {

double less_margin(double ratio, double margin = kEqualWithin) {
  return ratio < 1 ? std::min(1.0, ratio + margin) : ratio;
}

std::size_t assumptions_of(const Measurement& timed) {
  return timed.modelled ? timed.modelled->varied_ns.size() : 0;
}

// Assumption 0 is the profile's own. It stands in for the others unless both have them.
std::pair<double, double> times_under(const Duel& duel, std::size_t assumption) {
  const auto& [calls, own, usual] = duel;
  if (assumption == 0 || !own.modelled || !usual.modelled ||
      assumption > std::min(assumptions_of(own), assumptions_of(usual))) {
    return {own.median_ns(), usual.median_ns()};
  }
  return {own.modelled->varied_ns[assumption - 1], usual.modelled->varied_ns[assumption - 1]};
}

double modelled_ratio(std::span<const Duel> duels) {
  double worst = 0;
  std::size_t assumptions = 0;
  for (const Duel& duel : duels) {
    assumptions = std::max(assumptions, assumptions_of(duel.own));
    if (duel.own.config != duel.usual.config && (duel.own.cut_short() || duel.usual.cut_short())) {
      worst = 1;
    }
  }
  for (std::size_t assumption = 0; assumption <= assumptions; ++assumption) {
    const double margin = assumption == 0 ? kEqualWithin : kEqualWithin / 2;
    double own_total = 0;
    double usual_total = 0;
    for (const Duel& duel : duels) {
      const auto [own_ns, usual_ns] = times_under(duel, assumption);
      own_total += duel.calls * usual_ns * less_margin(own_ns / usual_ns, margin);
      usual_total += duel.calls * usual_ns;
    }
    worst = std::max(worst, own_total / usual_total);
  }
  return worst;
}

// The jobs' samples are independent, so their doubts add as squares.
double sampled_ratio(std::span<const Duel> duels, Timing timing) {
  double own_total = 0;
  double usual_total = 0;
  double doubt = 0;
  for (const Duel& duel : duels) {
    const std::vector<double> ratios = paired_ratios(duel.own.samples_ns, duel.usual.samples_ns);
    Interval ratio = median_interval(ratios);
    // Too few samples from silicon prove nothing. QEMU's prove nothing however many they are.
    if (timing == Timing::measured && ratios.size() < kLeastForInterval) {
      ratio.median = ratio.high = std::max(1.0, ratio.high);
    }
    const double usual_ns = duel.calls * duel.usual.median_ns();
    own_total += usual_ns * less_margin(ratio.median);
    usual_total += usual_ns;
    doubt = std::hypot(doubt, usual_ns * (less_margin(ratio.high) - less_margin(ratio.median)));
  }
  return (own_total + doubt) / usual_total;
}

}  // namespace

double request_ratio(std::span<const Duel> duels, Timing timing) {
  // Rounding must not turn a tie into a gain.
  constexpr double kTie = 1e-9;
  const double ratio =
      timing == Timing::modelled ? modelled_ratio(duels) : sampled_ratio(duels, timing);
  return std::abs(ratio - 1) < kTie ? 1 : ratio;
}

}  // namespace rvvtune
