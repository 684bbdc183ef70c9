// Every trial of a report as a row of CSV.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

// A result that was not searched for has a row for its config and for each baseline.
std::string trials_csv(const Report& report);

}  // namespace rvvtune
