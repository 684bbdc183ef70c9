#include "measure/dry_call.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "layout.h"
#include "weight.h"
#include "workload/operands.h"

namespace rvvtune {

DryCall::DryCall(const Problem& problem, const rvvgemm::Plan& plan) {
  const std::size_t operands = std::max(rvvgemm::geometry_of(plan.shape, plan.layout).total_bytes,
                                        static_cast<std::size_t>(problem.operand_bytes()));
  const std::size_t bytes = operands + plan.workspace_bytes;
  void* const start =
      mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    throw std::bad_alloc();
  }
  space_ = {start, [bytes](void* mapped) { munmap(mapped, bytes); }};
  weight = rvvgemm::make_weight(plan.shape, plan.layout, start, static_cast<float*>(start));
  call = CallOperands().call(problem, start);
  call.x = start;
  call.x_scales = static_cast<float*>(start);
  call.workspace = static_cast<std::byte*>(start) + operands;
}

}  // namespace rvvtune
