// What tune and bench print of their report.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

// What kind of times these are, and of which machine.
std::string timing_line(Timing timing, const MachineKey& machine);

// For a report that this build has just made.
std::string summary_of(const Report& report);

}  // namespace rvvtune
