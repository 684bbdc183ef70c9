// The trials without which a search would end with no winner inside its space.
#pragma once

#include <vector>

#include "tuner/search.h"

namespace rvvtune {

// Whether `default` is inside the space, and has not failed, for every job.
bool default_may_stay(const Target& target, const SearchOptions& options,
                      const Standings& standings);

// A config of the space for each job, all on one layout and as like a baseline as can be. Empty if
// `default` may stay, if some layout already has a sound trial of every job, or if none is left.
std::vector<Config> needed_openings(const Space& space, const Target& target,
                                    const SearchOptions& options, const Standings& standings);

}  // namespace rvvtune
