// The best settings that SGLang's own RVV build can take, as lines for a shell.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

// Throws InputError if the machine has no RVV.
std::string sglang_settings(const Report& report);

}  // namespace rvvtune
