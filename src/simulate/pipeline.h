// The cycles of instructions on LLVM's model of the core, where all loads hit L1 and no branch
// misses.
#pragma once

#include <map>

#include "simulate/issue.h"
#include "simulate/tools.h"
#include "trace/tracer.h"

namespace rvvtune {

struct CoreCost {
  double cycles = 0;  // by llvm-mca
  IssueCounts issue;

  void add(const CoreCost& other, double times) {
    cycles += times * other.cycles;
    issue.add(other.issue, times);
  }

  // With loads at their cost on the board, though all still hit L1.
  [[nodiscard]] double board_cycles(const IssueCosts& costs) const {
    return std::max({0.0, cycles, costs.cycles(issue)});
  }
};

// When one instruction runs.
struct Issued {
  std::string instruction;
  std::int64_t issued = 0;
  std::int64_t finished = 0;
  double busy_cycles = 0;                    // as in Instruction
  std::map<std::string, double> units = {};  // the cycles for which it holds each, by LLVM's names
};

class Pipeline {
 public:
  using Listing = std::vector<std::string_view>;

  explicit Pipeline(const Tools& tools) : tools_(tools) {}

  std::vector<CoreCost> run(std::span<const Words> all);
  [[nodiscard]] std::vector<Issued> timeline(const Listing& code) const;
  std::vector<Listing> disassembled(std::span<const Words> all);

 private:
  void learn(std::span<const Words> all);

  const Tools& tools_;
  std::map<std::uint32_t, std::string> assembly_;
};

}  // namespace rvvtune
