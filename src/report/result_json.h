// Writes an outcome as one of a report's results.
#pragma once

#include <optional>

#include "machine/roofs.h"
#include "measure/outcome.h"

namespace rvvtune {

// The least time that the roofs allow, and which of them sets it.
struct Bound {
  double ns;
  bool by_memory;
  double macs_per_ns;
  double bytes_per_ns;
};

// Nothing if the roofs were not measured on that many threads.
std::optional<Bound> bound_of(const Roofs& roofs, const Problem& problem, int threads);

Json measurement_json(const Problem& problem, const Measurement& measurement);
Json result_json(const Outcome& outcome, const std::optional<Roofs>& roofs);

}  // namespace rvvtune
