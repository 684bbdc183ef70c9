// What this program was built from and with.
#pragma once

#include <string>

#include "input/json.h"

namespace rvvtune {

std::string program_version();

// Its `id` is the linker's hash of the program, so two builds are the same if that is.
Json build_json();

}  // namespace rvvtune
