// The commands. Each declares its options, parses them, runs, and gives its exit status.
#pragma once

#include "cli/command.h"
#include "report/report.h"

namespace rvvtune {

inline constexpr int kExitFine = 0;
inline constexpr int kExitFailed = 1;    // a regression or a failed verification
inline constexpr int kExitBadInput = 2;  // also a gate that cannot judge
inline constexpr int kExitToolFailed = 3;
inline constexpr int kExitInterrupted = 130;

int tune_command(Command& command);
int deploy_command(Command& command);
int bench_command(Command& command);
int sweep_command(Command& command);
int verify_command(Command& command);
int info_command(Command& command);
int shapes_command(Command& command);
int model_command(Command& command);
int compare_command(Command& command);
int merge_command(Command& command);
int export_command(Command& command);
int calibrate_command(Command& command);
int check_model_command(Command& command);

// Prints the report or its summary, and then `notes`. Gives the exit status.
int show_report(const Report& report, bool as_json, const std::vector<std::string>& notes = {});

// For --list-models.
int list_models(bool as_json);

}  // namespace rvvtune
