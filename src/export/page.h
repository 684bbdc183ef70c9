// A report as one HTML page that needs no script and no other file.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

std::string html_page(const Report& report);

}  // namespace rvvtune
