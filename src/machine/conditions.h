// What can make the same machine slower today: its governor, its heat and other programs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "input/json.h"
#include "machine/identity.h"

namespace rvvtune {

struct Conditions {
  std::vector<std::string> governors;  // of the allowed CPUs, each once
  std::optional<double> celsius;       // the hottest zone
  bool cooling = false;                // the kernel is holding a CPU's clock down
  double throttle_events = 0;
  double wall_seconds = 0;  // these three only mean something as differences
  double busy_seconds = 0;  // of the allowed CPUs, time stolen by a hypervisor included
  double own_seconds = 0;
};

// `root` holds sys/ and proc/.
Conditions read_conditions(const std::filesystem::path& root, const std::vector<int>& cpus);

Json conditions_json(const Conditions& conditions);

// Why the times taken between the two may mislead.
std::vector<std::string> condition_warnings(const Conditions& before, const Conditions& after,
                                            const std::optional<Board>& board);

}  // namespace rvvtune
