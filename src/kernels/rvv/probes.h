// See Probes in routines.h.
#pragma once

#include <cstddef>

#include "rvvgemm.h"

namespace rvvgemm::rvv {

double multiply_probe(rvvgemm_dtype dtype, std::size_t rounds);
void read_probe(const std::byte* data, std::size_t bytes, std::size_t streams);

}  // namespace rvvgemm::rvv
