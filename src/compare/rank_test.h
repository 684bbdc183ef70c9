// The Mann-Whitney rank test of two sets of times, as an interval for their ratio.
#pragma once

#include <cstddef>
#include <span>

namespace rvvtune {

// Logarithms of the ratio of the second set to the first.
struct Shift {
  double estimate;  // Hodges and Lehmann's: the median over all pairs
  double low;       // infinite, as is the next, if the samples are too few
  double high;
};

// The standard deviations that an interval spans on each side, so that `cases` of them all hold
// with 95% confidence (Bonferroni).
double critical_z(std::size_t cases);

// The samples that a launch keeps of each config, so that the test can reach a verdict on a report
// of so many problems.
std::size_t samples_to_judge(std::size_t problems);

// The ratios that the test does not reject at `z`. Each set has at least one time.
Shift rank_shift(std::span<const double> first, std::span<const double> second, double z);

}  // namespace rvvtune
