// The portable back end: one source, built for any machine and, on x86-64, again for AVX2.
#pragma once

#include "backend/kernel.h"

namespace rvvgemm::portable {

extern const Backend kGenericBackend;
extern const Backend kAvx2Backend;

}  // namespace rvvgemm::portable
