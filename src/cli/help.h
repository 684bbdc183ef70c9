// The shape of each command's --help.
#pragma once

#include <CLI/CLI.hpp>

namespace rvvtune {

// Opens it with the example, and sorts the options into groups. Call it after they are all added.
void arrange_help(CLI::App& command, const std::string& example);

}  // namespace rvvtune
