#include "emulate/emulator.h"

namespace rvvtune {

// Two products that issue together stand in for vmadot, one for each register of its pair, with the
// latency that was measured. They hold both vector units for the cycle.
std::string stand_in_for(std::string_view instruction) {
  if (!instruction.starts_with("vmadot")) {
    return "";
  }
  const std::string sources(instruction.substr(instruction.find(',')));
  const int even = std::stoi(std::string(instruction.substr(instruction.find("\tv") + 2)));
  return "# LLVM-MCA-RISCV-SEW E16\n# LLVM-MCA-LATENCY 6\nvmacc.vv v" + std::to_string(even) +
         sources + "\nvfmacc.vv v" + std::to_string(even + 1) + sources +
         "\n# LLVM-MCA-LATENCY\n# LLVM-MCA-RISCV-SEW E8\n";
}

}  // namespace rvvtune
