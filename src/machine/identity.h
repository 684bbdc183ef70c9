// What a machine is.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/target.h"
#include "input/field.h"
#include "machine/board.h"
#include "machine/record.h"
#include "machine/topology.h"
#include "rvvgemm.h"

namespace rvvtune {

struct Machine {
  std::string core;
  int cores = 0;
  rvvgemm::RvvVersion rvv = rvvgemm::RvvVersion::none;
  rvvgemm::Target
      target;  // what the library runs there; its threads are those that can run at once
  std::string thread_limit;  // what keeps them below the allowed CPUs; empty if nothing does
  std::vector<std::string> extensions;
  bool emulated = false;
  Topology topology;
  std::optional<Board> board;
  std::string core_class = {};    // as in MachineKey
  std::string vector_fault = {};  // why a RISC-V machine runs the portable kernels
  std::string unit_fault = {};    // why the unit that the cores' IDs promise is not used

  // Those two, as sentences.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

// `root` holds proc/ and sys/, for the limits and the caches.
Machine this_machine(const std::filesystem::path& root = "/");
Machine machine_of(const Board& board);

MachineRecord record_of(const Machine& machine);

// What a pasted /proc/cpuinfo tells. `origin` names it in errors.
Json cpuinfo_json(std::string_view text, std::string_view origin);

}  // namespace rvvtune
