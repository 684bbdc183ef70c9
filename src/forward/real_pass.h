// Packs a model's weights and runs its linear layers in order, through the public API.
#pragma once

#include <vector>

#include "forward/pass.h"
#include "machine/team.h"
#include "measure/cost_source.h"

namespace rvvtune {

// How many weights of its own each layer gets: one a call where `room_bytes` allows, and otherwise
// just enough to go through `cold_bytes` before one comes again.
std::vector<std::size_t> weight_copies(const Phase& phase, double room_bytes, double cold_bytes);

// What run_pass holds at most, with these copies.
double pass_bytes(const Phase& phase, const std::vector<std::size_t>& copies);

// Each phase runs as often as its effort says, and the run of median length is the one reported.
PassTimes run_pass(const Model& model, const std::vector<Phase>& phases,
                   const std::vector<std::size_t>& copies, const std::vector<Effort>& efforts,
                   Team& team);

}  // namespace rvvtune
