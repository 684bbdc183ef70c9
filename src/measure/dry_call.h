// The operands of a call whose routines only record their arguments: address space that nothing
// reads.
#pragma once

#include <memory>

#include "plan.h"
#include "workload/problem.h"

namespace rvvtune {

class DryCall {
 public:
  DryCall(const Problem& problem, const rvvgemm::Plan& plan);

  // The workspace does not overlap the weight.
  rvvgemm_weight weight{};
  rvvgemm_call call{};

 private:
  std::shared_ptr<void> space_;
};

}  // namespace rvvtune
