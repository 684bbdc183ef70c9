// Whether configs are reliably faster than `default`, over a whole request.
#pragma once

#include "measure/cost_source.h"

namespace rvvtune {

// One job of the request: a config, and `default`.
struct Duel {
  double calls;
  Measurement own;
  Measurement usual;
};

// The request's time over that with `default`, at the bad end of what is known. Below 1 is a gain.
//
// One launch's samples share its luck with addresses, and a model cannot tell close configs apart.
// So a job's gain counts only beyond a margin of 2%, and its loss counts in full. For measured
// times the result is the end of the sum's interval. Modelled times are also summed with each
// assumed constant wrong in turn, and the worst sum is taken. Those sums are already at an extreme,
// so they have half the margin, which still keeps chance from passing for a gain.
double request_ratio(std::span<const Duel> duels, Timing timing);

}  // namespace rvvtune
