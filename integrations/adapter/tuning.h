// The tuning file that RVVGEMM_TUNING names.
#pragma once

#include <rvvgemm.h>

#include <span>

namespace rvvgemm::adapter {

// Null if there is none, or none that serves this machine. The first call reads it, and says why
// not.
const rvvgemm_tuning* loaded_tuning();

// The weights that it raced against the engine's own kernels.
std::span<const rvvgemm_race> loaded_races();

// The tuned layout, or else that of `default`.
rvvgemm_layout layout_for(const rvvgemm_shape& shape);

}  // namespace rvvgemm::adapter
