// Reads JSON that is too large to hold as a tree.
#pragma once

#include <functional>
#include <span>

#include "input/json.h"

namespace rvvtune {

// Calls visit(keys, value) for each number, string, truth value and null, with the keys of the
// objects that hold it, outermost first.
void for_each_scalar(std::string_view text, std::string_view origin,
                     const std::function<void(std::span<const std::string>, const Json&)>& visit);

}  // namespace rvvtune
