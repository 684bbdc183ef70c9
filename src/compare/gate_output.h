// A comparison for a terminal, a pull request or a script.
#pragma once

#include <string>

#include "compare/comparison.h"

namespace rvvtune {

std::string gate_text(const Gate& gate);
std::string gate_markdown(const Gate& gate);
Json gate_json(const Gate& gate);

}  // namespace rvvtune
