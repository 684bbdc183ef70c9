// What one worker does in a call, counted by running the library's own walk and steps on routines
// that only take note of their arguments.
#pragma once

#include <cstddef>

#include "measure/config.h"
#include "simulate/core_model.h"

namespace rvvtune {

// Bytes, and how they come.
struct Traffic {
  double weights = 0;           // read for the first time in their block
  double weight_runs = 0;       // unit-stride runs that those form
  double block_reads = 0;       // read again from their block, as staged or as packed
  double activations = 0;       // read by tiles
  double sums = 0;              // partial sums read and written
  double band_activations = 0;  // read by the first panel of each band
  double input = 0;             // of X, by prepare
  double output = 0;
  double first_tile_share = 0;  // of the tiles, those that read a strip first
};

struct Census {
  Terms prepare;
  Terms unpack;
  Terms tiles;
  Terms finish;
  Terms driver;
  Traffic traffic;
};

Census take_census(const Problem& problem, const rvvgemm::Plan& plan, std::size_t worker);

// A call of the plan's tile on `rows` and `k`, with look-ahead and without prefetching.
Probe tile_probe(const rvvgemm::Plan& plan, std::size_t rows, std::int64_t k);

// A tile's cost is linear in k over multiples of this.
std::int64_t tile_unit(const rvvgemm::Plan& plan);

Terms packing_terms(const Problem& problem, const Config& config);

}  // namespace rvvtune
