// Runs a riscv64 program on a modelled chip. It knows no kernel: the program says what to time
// (trace/requests.h), and the thread that is furthest behind in modelled time always goes next.
#pragma once

#include "simulate/constants.h"
#include "simulate/core_model.h"
#include "simulate/pieces.h"

namespace rvvtune {

// A stage lasts from one fork or barrier to the next. The cycles are those of its slowest core.
struct CallCost {
  double compute = 0;  // by llvm-mca alone
  double loads = 0;    // that loads from L1 add on the board
  Tally stalls;
  Meetings meetings;
  double threads = 0;   // that those take
  PartTallies by_part;  // of all cores together

  [[nodiscard]] double memory() const { return loads + stalls.stall_cycles(); }
  [[nodiscard]] double total() const { return compute + memory() + threads; }
  void add(const CallCost& other, double times);
};

struct Simulated {
  CallCost cost;
  std::string output;      // what the program wrote
  std::deque<Path> paths;  // with their runs in the timed part, less those that were left out
  std::vector<const PathCost*> order;  // of the timed part, if the extent asks for it
};

// Thread i runs on cores[i]. Any number of threads may call this at once.
Simulated simulate(const Launch& launch, std::span<const int> cores, const Constants& constants,
                   CoreModel& core_model, Extent extent = kThorough);

}  // namespace rvvtune
