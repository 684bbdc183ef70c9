#include "compare/rank_test.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace rvvtune {
namespace {

// By bisection. `holds` must be false up to some point between the two, and true from there on.
double least_where(const auto& holds, double low, double high) {
  constexpr double kPrecision = 1e-9;
  while (high - low > kPrecision) {
    const double middle = (low + high) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

std::vector<double> sorted_logs(std::span<const double> times) {
  std::vector<double> logs(times.size());
  std::ranges::transform(times, logs.begin(), [](double time) { return std::log(time); });
  std::ranges::sort(logs);
  return logs;
}

// The differences b - a of all pairs, in order. They are too many to list, so they are counted.
struct PairDifferences {
  std::vector<double> a;
  std::vector<double> b;

  [[nodiscard]] double count_up_to(double limit) const {
    std::size_t count = 0;
    std::size_t below = 0;
    for (const double first : a) {
      while (below < b.size() && b[below] - first <= limit) {
        ++below;
      }
      count += below;
    }
    return static_cast<double>(count);
  }

  // The first has rank 1.
  [[nodiscard]] double at_rank(double rank) const {
    return least_where([&](double limit) { return count_up_to(limit) >= rank; },
                       b.front() - a.back(), b.back() - a.front());
  }
};

// The rank of an interval's lower end among the differences. Below 1, there is no such end.
double lower_rank(std::size_t first, std::size_t second, double z) {
  const auto pairs = static_cast<double>(first * second);
  const double deviation = std::sqrt(pairs * static_cast<double>(first + second + 1) / 12);
  return std::floor((pairs + 1) / 2 - z * deviation);
}

}  // namespace

double critical_z(std::size_t cases) {
  constexpr double kOneTail = 0.025;
  // The normal distribution's upper tail at z is erfc(z / sqrt(2)) / 2.
  const auto is_past = [tail = kOneTail / static_cast<double>(cases)](double z) {
    return std::erfc(z / std::numbers::sqrt2) / 2 <= tail;
  };
  return least_where(is_past, 0, 10);
}

// A problem is two cases: its own config, and `default`. Ten samples leave room for merging runs.
std::size_t samples_to_judge(std::size_t problems) {
  const double z = critical_z(2 * std::max<std::size_t>(1, problems));
  std::size_t samples = 10;
  while (lower_rank(samples, samples, z) < 1) {
    ++samples;
  }
  return samples;
}

// This takes U as normal, which for few samples or many ties gives an
// interval that is a little too wide.
Shift rank_shift(std::span<const double> first, std::span<const double> second, double z) {
  const PairDifferences differences{sorted_logs(first), sorted_logs(second)};
  const auto pairs = static_cast<double>(first.size() * second.size());
  const double middle = (pairs + 1) / 2;
  const double estimate =
      (differences.at_rank(std::floor(middle)) + differences.at_rank(std::ceil(middle))) / 2;
  const double rank = lower_rank(first.size(), second.size(), z);
  if (rank < 1) {
    constexpr double kUnbounded = std::numeric_limits<double>::infinity();
    return {estimate, -kUnbounded, kUnbounded};
  }
  return {estimate, differences.at_rank(rank), differences.at_rank(pairs + 1 - rank)};
}

}  // namespace rvvtune
