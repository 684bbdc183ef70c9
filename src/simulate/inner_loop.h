// Finds the loop in which a tile spends its time, and what each of its instructions waits for.
#pragma once

#include "measure/cost_source.h"
#include "simulate/core_model.h"

namespace rvvtune {

// `ran` is the tile's instructions in the order in which they ran. Empty if they have no loop.
std::vector<LoopStep> inner_loop(const CoreModel& core, const Pipeline::Listing& ran,
                                 const IssueCosts& costs);

}  // namespace rvvtune
