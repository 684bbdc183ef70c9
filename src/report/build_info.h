// What this program was built from and with.
#pragma once

#include "result/tuned_run.h"

namespace rvvtune {

Build this_build();

}  // namespace rvvtune
