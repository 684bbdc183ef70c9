// What --explain prints of a modelled result.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

// Empty for a result without an explanation.
std::string explanation_of(const Result& result);

}  // namespace rvvtune
