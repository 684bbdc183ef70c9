// The commands. Each declares its options and the function that runs it.
#pragma once

#include "cli/command.h"
#include "report/report.h"

namespace rvvtune {

inline constexpr int kExitFine = 0;
inline constexpr int kExitFailed = 1;    // a regression or a failed verification
inline constexpr int kExitBadInput = 2;  // also a gate that cannot judge
inline constexpr int kExitToolFailed = 3;
inline constexpr int kExitInterrupted = 130;

void add_tune(Command& command);
void add_deploy(Command& command);
void add_bench(Command& command);
void add_sweep(Command& command);
void add_verify(Command& command);
void add_info(Command& command);
void add_shapes(Command& command);
void add_model(Command& command);
void add_compare(Command& command);
void add_merge(Command& command);
void add_export(Command& command);
void add_calibrate(Command& command);
void add_check_model(Command& command);

// Prints the report or its summary, and then `notes`. Gives the exit status.
int show_report(const Report& report, bool as_json, const std::vector<std::string>& notes = {});

// For --list-models.
int list_models(bool as_json);

}  // namespace rvvtune
