// What the abbreviations in the tool's tables mean.
#pragma once

#include "report/text_table.h"

namespace rvvtune {

// A sentence for each that these tables use.
std::vector<std::string> legend_of(const std::vector<const TextTable*>& tables);

}  // namespace rvvtune
