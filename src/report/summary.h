// Results as text for people. Each kind has a file of its own.
#pragma once

#include "measure/calibration.h"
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

// What `bench --explain` prints; empty if the result has no explanation.
std::string explanation_of(const Result& result);

std::string verification_table(const std::vector<Check>& checks);

std::string calibration_table(const Calibration& found);

// The passes of a dtype must be neighbours.
std::string passes_text(const std::vector<Pass>& passes);

// Chrome's trace events, which Perfetto opens: a process for each pass, and one run of each phase.
Json passes_trace(const std::vector<Pass>& passes, const std::string& title);

}  // namespace rvvtune
