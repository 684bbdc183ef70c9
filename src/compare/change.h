// Whether times changed between two reports. README.md, beside this file, has the method.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "report/report.h"

namespace rvvtune {

enum class Finding : std::uint8_t {
  slower,
  faster,
  same,
  inconclusive,
  vanished,
  unverified,
  added
};

inline constexpr std::array<std::string_view, 7> kFindingNames{
    "slower", "faster", "same", "inconclusive", "vanished", "unverified", "added"};

// Why a case could not be judged.
enum class Obstacle : std::uint8_t { none, few_samples, noise, cut_short };

inline constexpr std::array<std::string_view, 4> kObstacleNames{"", "too few samples", "too noisy",
                                                                "cut short"};

// Changes are shares of the earlier time: 0.05 is 5% slower.
struct Change {
  double estimate = 0;
  double low = 0;  // -1 and infinity if the samples are too few
  double high = 0;
  double machine = 0;      // what the yardsticks account for, and the three above leave out
  double allowance = 0;    // for the noise between launches, on top of the threshold
  double doubt_below = 0;  // how far the correction for the machine may be off, as logarithms
  double doubt_above = 0;
  Finding finding = Finding::same;
  Obstacle obstacle = Obstacle::none;
  // Of modelled times on several threads: the change in the instructions alone, which has no
  // scatter.
  std::optional<double> instructions = std::nullopt;
  double least_loss = 0;  // in the time, that would have been found slower

  [[nodiscard]] bool judged() const { return obstacle == Obstacle::none; }
};

struct Rules {
  double threshold = 0;
  double launch_noise = 0;  // the allowance for a single case on a steady machine
  std::size_t cases = 1;    // that are judged together
  bool yardsticks_compare = true;
};

Change modelled_change(const Measurement& base, const Measurement& now, const Rules& rules);
Change measured_change(const Problem& problem, const Measurement& base, const Measurement& now,
                       const Rules& rules);

// What at least two judged cases have in common. Luck evens out over them, so a smaller loss shows
// here than in any one of them.
Change common_change(std::span<const Change> cases, const Rules& rules);

}  // namespace rvvtune
