// Times a challenger against the leader, for no longer than it takes to tell them apart.
#pragma once

#include <optional>

#include "measure/cost_source.h"
#include "result/result.h"

namespace rvvtune {

// The two run in pairs, and the challenger's cost is the leader's times the median of their ratios.
// So a machine that slowly warms up or gets busy favours nobody. One pair always runs; after that
// it stops at `until_seconds` on the source's clock.
Trial race(CostSource& source, const Problem& problem, const Config& challenger,
           const std::optional<Trial>& leader, double until_seconds);

}  // namespace rvvtune
