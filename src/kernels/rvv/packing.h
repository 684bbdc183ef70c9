// The routines that run when a weight is packed or described.
#pragma once

#include <cstddef>
#include <cstdint>

#include "routines.h"

namespace rvvgemm::rvv {

TransposeFn transpose_for(rvvgemm_type from, rvvgemm_type to);
bool all_finite(const float* values, std::size_t count);
void compensate(const std::int8_t* panel, std::size_t k, std::size_t columns, std::int32_t* sums);

}  // namespace rvvgemm::rvv
