// The commands. Each adds its options to the command line and gives the function that runs it.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace rvvtune {

inline constexpr int kExitFine = 0;
inline constexpr int kExitFailed = 1;    // a regression or a failed verification
inline constexpr int kExitBadInput = 2;  // also a gate that cannot judge
inline constexpr int kExitToolFailed = 3;
inline constexpr int kExitInterrupted = 130;

using Command = std::function<int()>;

Command add_tune(CLI::App& command);
Command add_deploy(CLI::App& command);
Command add_bench(CLI::App& command);
Command add_sweep(CLI::App& command);
Command add_verify(CLI::App& command);
Command add_info(CLI::App& command);
Command add_shapes(CLI::App& command);
Command add_model(CLI::App& command);
Command add_compare(CLI::App& command);
Command add_merge(CLI::App& command);
Command add_export(CLI::App& command);
Command add_calibrate(CLI::App& command);
Command add_check_model(CLI::App& command);

// For --list-models.
int list_models(bool as_json);

}  // namespace rvvtune
