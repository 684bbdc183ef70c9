#include "simulate/range.h"

#include <cmath>

namespace rvvtune {

std::array<double, 2> range_around(double time, const ModelErrors& errors, const std::string& dtype,
                                   std::span<const Variation> variations,
                                   std::span<const double> varied) {
  std::map<std::string, std::array<double, 2>> reach;  // down and up, by constant
  for (std::size_t i = 0; i < variations.size(); ++i) {
    const double change = std::log(varied[i] / time);
    double& known = reach[variations[i].name][change < 0 ? 0 : 1];
    known = std::max(known, std::abs(change));
  }
  const bool validated = std::ranges::count(errors.validated_dtypes, dtype) != 0;
  std::array<double, 2> ends{};
  for (std::size_t side = 0; side < ends.size(); ++side) {
    double distance = std::abs(std::log((validated ? errors.validated : errors.others).at(side)));
    for (const auto& [name, changes] : reach) {
      distance = std::hypot(distance, changes[side]);
    }
    ends[side] = time * std::exp(side == 0 ? -distance : distance);
  }
  return ends;
}

}  // namespace rvvtune
