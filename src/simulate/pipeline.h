// The cycles of a trace on LLVM's model of the core, where all loads hit L1 and no branch misses.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "simulate/trace.h"

namespace rvvtune {

struct CoreCost {
  double cycles = 0;
  std::map<std::string, double> mix;  // instructions, by mnemonic

  void add(const CoreCost& other, double times);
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
