// The cycles of a trace on LLVM's model of the core, where all loads hit L1 and no branch misses.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "simulate/issue.h"
#include "simulate/trace.h"

namespace rvvtune {

struct CoreCost {
  double cycles = 0;  // by llvm-mca
  IssueCounts issue;
  std::map<std::string, double> mix;  // instructions, by mnemonic

  void add(const CoreCost& other, double times);

  // With loads at their cost on the board, though all still hit L1.
  [[nodiscard]] double board_cycles(const IssueCosts& costs) const {
    return std::max(cycles, costs.cycles(issue));
  }
  [[nodiscard]] double instructions(std::string_view starting_with = "") const;
};

class Pipeline {
 public:
  explicit Pipeline(const Tools& tools) : tools_(tools) {}

  std::vector<CoreCost> run(std::span<const Trace> traces);

 private:
  void disassemble(std::span<const Trace> traces);

  const Tools& tools_;
  std::map<std::uint32_t, std::string> assembly_;
};

}  // namespace rvvtune
