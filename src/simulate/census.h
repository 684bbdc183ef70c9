// What one worker does in a call, counted by running the library's own walk and steps on routines
// that only take note of their arguments.
#pragma once

#include <cstddef>

#include "measure/config.h"
#include "simulate/assignment.h"
#include "simulate/core_model.h"
#include "simulate/routine_accesses.h"

namespace rvvtune {

// The calls of one routine.
struct RoutineCalls {
  Terms terms;
  double work = 0;  // the sum of work_of over them
};

struct Census {
  std::array<RoutineCalls, kParts> routines;  // by Routine
  Terms driver;
};

Census take_census(const Problem& problem, const rvvgemm::Plan& plan, std::size_t worker,
                   const Assignment& assigned);

// A call of the plan's tile on `rows` and `k`, with look-ahead and without prefetching.
Probe tile_probe(const rvvgemm::Plan& plan, std::size_t rows, std::int64_t k, bool runs_variant);

// A tile's cost is linear in k over multiples of this.
std::int64_t tile_unit(const rvvgemm::Plan& plan);

Terms packing_terms(const Problem& problem, const Config& config);

}  // namespace rvvtune
