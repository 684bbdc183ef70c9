// What loads cost on a core like the X60. llvm-mca hides them behind arithmetic, but on the board
// the vector unit does one thing at a time, and scalar loads share its port.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace rvvtune {

struct Instruction {
  std::string_view text;  // as LLVM writes it
  double busy_cycles;     // its reciprocal throughput in llvm-mca
};

// Each is a sum over instructions, so the counts of traces can be added and scaled.
struct IssueCounts {
  double vector_cycles = 0;  // of all vector instructions but unit-stride loads
  double vector_loads = 0;
  double registers_loaded = 0;
  double early_loads = 0;  // scalar, issued under a product and at least two before their use
  double late_loads = 0;   // all other scalar loads
  double iterations = 0;   // backward branches

  void add(const IssueCounts& other, double times);
};

// For each instruction.
std::vector<IssueCounts> count_issue(std::span<const Instruction> instructions);

// The mnemonic, and then the operands: "flw fa0, 8(a1)" has four words.
std::vector<std::string_view> words_of(std::string_view instruction);

struct IssueCosts {
  double register_load_cycles;
  double vector_load_start_cycles;
  double scalar_load_cycles;
  double early_load_share;
  double loop_cycles;

  // The cycles of code that waits for nothing but the vector unit and the load port.
  [[nodiscard]] double cycles(const IssueCounts& counts) const;

  bool operator==(const IssueCosts&) const = default;
};

}  // namespace rvvtune
