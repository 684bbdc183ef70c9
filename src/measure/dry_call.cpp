#include "measure/dry_call.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "driver/weight.h"
#include "formats/geometry.h"
#include "workload/operands.h"

namespace rvvtune {

DryCall::DryCall(const Problem& problem, const rvvgemm::Plan& plan) {
  const std::size_t operands = std::max(rvvgemm::geometry_of(plan.shape, plan.layout).total_bytes,
                                        static_cast<std::size_t>(problem.operand_bytes()));
  // Above all that a process can map, so that reading it by mistake faults.
  void* const start = std::bit_cast<void*>(std::uintptr_t{1} << 60);
  weight = rvvgemm::make_weight(plan.shape, plan.layout, start, static_cast<float*>(start));
  call = CallOperands().call(problem, start);
  call.x = start;
  call.x_scales = static_cast<float*>(start);
  call.workspace = static_cast<std::byte*>(start) + operands;
}

}  // namespace rvvtune
