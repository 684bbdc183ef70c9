// The operands of a call whose routines only record their arguments. The addresses are made up, so
// a call of any size takes no memory.
#pragma once

#include "driver/plan.h"
#include "workload/problem.h"

namespace rvvtune {

struct DryCall {
  DryCall(const Problem& problem, const rvvgemm::Plan& plan);
  DryCall(const DryCall&) = delete;
  DryCall& operator=(const DryCall&) = delete;

  // Each buffer starts on a page of its own, and the workspace lies above all the others.
  rvvgemm_weight weight{};
  rvvgemm_call call{};
  rvvgemm_product product{};
};

}  // namespace rvvtune
