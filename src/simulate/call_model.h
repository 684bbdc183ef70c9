// The time of one call: its code through the core model, and its accesses through the chip's.
#pragma once

#include "simulate/call_replay.h"
#include "simulate/census.h"
#include "simulate/constants.h"

namespace rvvtune {

// The cycles are those of the slowest core of each stage.
struct CallCost {
  double compute = 0;  // by llvm-mca alone
  double loads = 0;    // that loads from L1 add on the board
  Tally stalls;
  double threads = 0;
  PartTallies by_routine;  // of all cores together

  [[nodiscard]] double memory() const { return loads + stalls.stall_cycles(); }
  [[nodiscard]] double total() const { return compute + memory() + threads; }
};

class CallModel {
 public:
  // Traces whatever `core` has not seen yet. `cores` is in the order that workers get them.
  CallModel(CoreModel& core, const Problem& problem, const rvvgemm::Plan& plan,
            std::vector<int> cores, CallReplay::Extent extent = CallReplay::Extent::stretch);

  [[nodiscard]] CallCost cost(const Constants& constants) const;

  // The cost under each of `all`, where `first` is that under the first. Sets that would give the
  // same replay share it. Nothing if `stop`, which any thread may ask, comes before the last has
  // begun.
  [[nodiscard]] std::vector<CallCost> costs(std::span<const Constants> all, const CallCost& first,
                                            const std::function<bool()>& stop) const;

  [[nodiscard]] std::size_t workers() const { return workers_.size(); }

  // Of all workers together.
  [[nodiscard]] std::map<std::string, CoreCost> by_routine() const;

 private:
  struct Worker {
    std::array<CoreCost, kParts> routines;
    std::array<double, kParts> work;
    CoreCost driver;
  };

  [[nodiscard]] CallCost replay(const IssueCosts& issue, const ChipSpec& chip) const;
  [[nodiscard]] CallCost with_team(CallCost cost, const Constants& constants) const;

  rvvgemm::Plan plan_;
  std::vector<Worker> workers_;
  CallReplay replay_;
};

}  // namespace rvvtune
