// What `verify` prints of its results.
#pragma once

#include <string>

#include "input/json.h"

namespace rvvtune {

// The edge problems of a dtype share one row, which has their worst errors.
std::string verification_table(const Json& results);

}  // namespace rvvtune
