// The RVV 1.0 back end. Only files of this folder are built with V, and none of their code may run
// before this_target() has found it.
#pragma once

#include "routines.h"

namespace rvvgemm::rvv {

extern const Backend kBackend;

}  // namespace rvvgemm::rvv
