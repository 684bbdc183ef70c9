// The files of configs/, built in so that one static binary is all that a board needs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/field.h"

namespace rvvtune {

// The files in a folder of configs/, sorted, without ".json".
std::vector<std::string> embedded_names(std::string_view folder);

// `name` is one of those.
Json embedded_json(std::string_view folder, std::string_view name);

}  // namespace rvvtune
