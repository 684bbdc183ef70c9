// A report in short, for people.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"
#include "report/text_table.h"

namespace rvvtune {

// What kind of times these are, and of which machine.
std::string timing_line(Timing timing, const MachineKey& machine);

// Such as "qkv prefill M=64 bf16".
std::string name_of(const Result& result);

TextTable times_table(const Report& report);
TextTable configs_table(const Report& report);

// What the tables do not tell, and the warnings.
std::vector<std::string> notes_on(const Report& report);

// All of those, for a terminal.
std::string summary_of(const Report& report);

}  // namespace rvvtune
