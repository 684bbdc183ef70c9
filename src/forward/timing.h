// Fills in the times of a pass, by running it or from a source's costs.
#pragma once

#include "forward/pass.h"

namespace rvvtune {

// How many weights of its own each layer gets: one for each that the phase meets where `room_bytes`
// allows, and otherwise just enough to go through `cold_bytes` before one comes again.
std::vector<std::size_t> weight_copies(const Phase& phase, double room_bytes, double cold_bytes);

// What run_pass holds at most for the pass with these copies.
double pass_bytes(const Phase& phase, const std::vector<std::size_t>& copies);

// The copies that run_pass takes, beside the kernels' benchmarks. Throws InputError if even the
// fewest do not fit.
std::vector<std::size_t> copies_that_fit(const Machine& machine, const Phase& phase);

// Packs the model's weights and runs its layers in order, through the public API.
// Each phase runs as often as its effort says, and the run of median length is the one reported.
//
// After each block its clock stands still while that block's kernels are benchmarked, as the tuner
// does it. A machine's speed drifts within seconds, so only times taken in turn can be compared.
void run_pass(const Machine& machine, const Model& model, const std::vector<Effort>& efforts,
              Team& team, Pass& pass);

// The pass "ggml". Each operator of `ours`, which has run, is timed in turns with the source's
// peer, and gets its own time in the pass times their ratio. So the machine's drift cancels. A
// model has no drift, and gives the peer's own times.
Pass peer_pass(CostSource& source, const Model& model, const Pass& ours, const Effort& effort);

// Adds up what `source` says that each call costs.
void model_pass(CostSource& source, const Model& model, const Effort& effort, Pass& pass);

}  // namespace rvvtune
