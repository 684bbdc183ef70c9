// Decides when there are enough samples.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "measure/cost_source.h"

namespace rvvtune {

// The time that measuring so many configs takes at the least, in calls of `default`.
double calls_to_measure(std::size_t configs, std::size_t least_rounds);

// Calls time(i) for each of `count` contenders in each round, starting one later each round so that
// none always follows the same other. Gives the samples by contender.
std::vector<std::vector<double>> sample_in_rounds(std::size_t count, const Effort& effort,
                                                  const std::function<double(std::size_t)>& time,
                                                  const std::function<double()>& clock_seconds);

}  // namespace rvvtune
