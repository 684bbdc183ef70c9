// Chooses the one placement of a run.
//
// An engine pins its threads once, not anew for each layer. A winner that needed another placement
// than the others would lose in the engine, so the placement is settled before any search.
#pragma once

#include "tuner/search.h"

namespace rvvtune {

// The space's placement if it has only one. Otherwise `default` runs the jobs of `weight` on each
// thread count for about `seconds`, and spread wins if its best times are clearly shorter. If
// it is stopped, the placement is compact.
Placement choose_placement(CostSource& source, const WeightJobs& weight, const Space& space,
                           double seconds, const std::function<bool()>& stop);

}  // namespace rvvtune
