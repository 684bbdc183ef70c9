// Plots of a report's results. Each function gives SVG elements, or nothing if it has no data.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

// One for each dtype, since each has its own peak.
std::string roofline_plots(const Report& report);

std::string speed_up_plot(const Report& report);

}  // namespace rvvtune
