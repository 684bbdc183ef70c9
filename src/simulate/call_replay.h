// Replays one call of the library on a modelled chip, from the library's own walk and steps.
#pragma once

#include "measure/dry_call.h"
#include "replay/chip.h"
#include "simulate/assignment.h"
#include "simulate/routine_accesses.h"

namespace rvvtune {

// By core, for the stage that prepares the activations and for the one that multiplies.
using StageTallies = std::array<std::vector<PartTallies>, 2>;

class CallReplay {
 public:
  enum class Extent : std::uint8_t {
    stretch,  // long runs of like panels or row blocks are cut short and scaled
    whole,
  };

  // Worker i runs on cores[i % cores.size()].
  CallReplay(const Problem& problem, const rvvgemm::Plan& plan, std::vector<int> cores,
             Extent extent = Extent::stretch);

  [[nodiscard]] const std::vector<int>& cores() const { return cores_; }
  [[nodiscard]] const std::vector<Assignment>& assignments() const { return assignments_; }

  // `rates` is by worker. Any number of threads may call this at once.
  [[nodiscard]] StageTallies run(const ChipSpec& spec, std::span<const RoutineRates> rates) const;

  struct Step {
    std::size_t worker;
    double weight;
    std::function<void(rvvgemm::Steps&)> run;
  };

 private:
  Problem problem_;
  rvvgemm::Plan plan_;
  DryCall dry_;
  std::vector<int> cores_;
  std::vector<Assignment> assignments_;
  std::array<std::vector<std::vector<Step>>, 2> steps_;  // by stage and core
};

}  // namespace rvvtune
