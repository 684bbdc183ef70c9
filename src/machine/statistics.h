// Medians and their intervals. Times have long tails, so nothing here assumes a distribution.
#pragma once

#include <span>
#include <vector>

namespace rvvtune {

struct Interval {
  double median;
  double low;
  double high;

  [[nodiscard]] double relative_width() const { return (high - low) / median; }
};

// Fewer samples than this cannot give a 95% interval; theirs is just their range.
inline constexpr std::size_t kLeastForInterval = 6;

// Of at least one sample.
double median(std::span<const double> samples);

// The 95% interval of the median, from order statistics.
Interval median_interval(std::span<const double> samples);

// Of all but the highest and the lowest eighth. Where samples fall into two groups, it moves
// smoothly with their sizes, where the median jumps.
double trimmed_geometric_mean(std::vector<double> samples);

// a[i] / b[i]. Samples of one round ran back to back, so a slow drift cancels.
std::vector<double> paired_ratios(std::span<const double> a, std::span<const double> b);

}  // namespace rvvtune
