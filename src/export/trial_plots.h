// Plots of a search's trials. Each function gives SVG elements, or nothing if it has no data.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

// The best trial at each thread count. One plot for each dtype and M, with a line for each layer.
std::string thread_plots(const Report& report);

// One for each parameter that took several values.
std::string parameter_plots(const Result& result);

}  // namespace rvvtune
