// --cores, which chooses a class of cores.
#pragma once

#include "cli/command.h"

namespace rvvtune {

// Parsing then moves the process to that class, and starts it again there. `simulate` is the
// command's option of that name, if it has one.
void add_cores(Command& command, const Given* simulate = nullptr);

}  // namespace rvvtune
