// What --explain says of a call.
#pragma once

#include "measure/cost_source.h"
#include "simulate/library_call.h"

namespace rvvtune {

// `cost` is that of the call. The tile is traced again, by itself.
Explanation explain(const Executable& program, CoreModel& core, const Machine& machine,
                    const Constants& constants, const Problem& problem, const Config& config,
                    const CallCost& cost);

}  // namespace rvvtune
