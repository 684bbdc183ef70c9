// A report's table of schedules as a tuning file, which an engine loads when it starts.
#pragma once

#include "report/report.h"

namespace rvvtune {

// The line that only the file of an interrupted run has.
inline constexpr std::string_view kPartialTuningLine =
    "\n# Partial: the run was interrupted, so layers may be missing";

// It holds what the tuning header does, and the races. It throws InputError where the header would.
std::string tuning_file(const Report& report);

// A sentence for each result that it leaves out.
std::vector<std::string> tuning_omissions(const Report& report);

}  // namespace rvvtune
