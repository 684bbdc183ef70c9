// Looks a weight up in a tuning's table. A null table has no entries.
#pragma once

#include "cpu/target.h"
#include "formats/format.h"

namespace rvvgemm {

// Indexed by rvvgemm_placement.
inline constexpr std::array kPlacementNames{"compact", "spread"};

rvvgemm_machine this_machine(const Target& target);

// RVVGEMM_OK if it is well formed and for this machine.
Status check_tuning(const Target& target, const rvvgemm_tuning& tuning);

// The table that -DRVVGEMM_TUNED_HEADER built in, or null.
const rvvgemm_tuning* built_in_tuning();

Status tuned_layout(const Target& target, const rvvgemm_tuning* tuning, const Shape& shape,
                    Layout& layout);

// For a checked shape and layout.
Status tuned_schedule(const Target& target, const rvvgemm_tuning* tuning, const Shape& shape,
                      const Layout& layout, std::int64_t m, rvvgemm_type x_type,
                      Schedule& schedule);

Status tuned_placement(const Target& target, const rvvgemm_tuning* tuning,
                       rvvgemm_placement& placement);

}  // namespace rvvgemm
