// Small problems that put every kernel of a target on the edges of its tile.
#pragma once

#include <vector>

#include "measure/config.h"
#include "workload/selection.h"

namespace rvvtune {

// One config for each method, tile and unroll that can run `format` on `target`.
std::vector<Config> every_kernel(const Target& target, const Format& format);

// M, N and K all just above a whole number of its tiles, and then all just below. K moves by
// a block where it must be whole blocks.
std::vector<Problem> edge_problems(const Config& config, const Format& format);

}  // namespace rvvtune
