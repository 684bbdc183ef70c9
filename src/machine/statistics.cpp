#include "machine/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rvvtune {
namespace {

// How many of n sorted samples lie below the interval: the most for which the chance that no more
// than that many fall below the true median is at most 2.5%.
std::size_t samples_below(std::size_t n) {
  constexpr double kTail = 0.025;
  double log_chance =
      -static_cast<double>(n) * std::numbers::ln2;  // of exactly `count` heads in n throws
  double tail = 0;
  for (std::size_t count = 0;; ++count) {
    tail += std::exp(log_chance);
    if (tail > kTail) {
      return count == 0 ? 0 : count - 1;
    }
    log_chance += std::log(static_cast<double>(n - count) / static_cast<double>(count + 1));
  }
}

}  // namespace

double median(std::span<const double> samples) { return median_interval(samples).median; }

Interval median_interval(std::span<const double> samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const std::size_t n = sorted.size();
  const std::size_t below = samples_below(n);
  return {(sorted.at((n - 1) / 2) + sorted.at(n / 2)) / 2, sorted[below], sorted[n - 1 - below]};
}

double trimmed_geometric_mean(std::vector<double> samples) {
  std::ranges::sort(samples);
  const std::size_t cut = samples.size() / 8;
  const auto kept = std::span(samples).subspan(cut, samples.size() - 2 * cut);
  double logs = 0;
  for (const double sample : kept) {
    logs += std::log(sample);
  }
  return std::exp(logs / static_cast<double>(kept.size()));
}

std::vector<double> paired_ratios(std::span<const double> a, std::span<const double> b) {
  std::vector<double> ratios(std::min(a.size(), b.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    ratios[i] = a[i] / b[i];
  }
  return ratios;
}

}  // namespace rvvtune
