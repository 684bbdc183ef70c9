// JSON as the tool writes it.
#pragma once

#include <string>

#include "input/field.h"

namespace rvvtune {

// Indented, but with lists of numbers and each trial on one line.
std::string readable_json(const Json& json);

}  // namespace rvvtune
