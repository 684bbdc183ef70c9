#include "kernels/dry_call.h"

#include <bit>
#include <cstdint>
#include <utility>

#include "driver/weight.h"
#include "formats/geometry.h"
#include "machine/pages.h"
#include "workload/operands.h"

namespace rvvtune {

DryCall::DryCall(const Problem& problem, const rvvgemm::Plan& plan) {
  // Above all that a process can map, so that reading it by mistake faults.
  std::uintptr_t next = std::uintptr_t{1} << 60;
  const auto take = [&next](std::size_t bytes) {
    return std::bit_cast<void*>(std::exchange(next, next + rvvgemm::round_up(bytes + 1, kPage)));
  };
  const auto take_floats = [&](std::size_t count) {
    return static_cast<float*>(take(count * sizeof(float)));
  };
  const rvvgemm::Geometry geometry = rvvgemm::geometry_of(plan.shape, plan.layout);
  const void* const data = take(geometry.data_bytes);
  const float* const scales = take_floats(geometry.scales);
  const void* const order = problem.act_order ? take(plan.k * sizeof(std::int32_t)) : nullptr;
  weight = rvvgemm::make_weight(plan.shape, plan.layout, data, scales,
                                static_cast<const std::int32_t*>(order));
  call = CallOperands().call(problem,
                             take(plan.m * plan.n * rvvgemm::type_info(problem.y_type()).bytes));
  call.x = take(plan.m * plan.k * rvvgemm::type_info(plan.x_type).bytes);
  call.x_scales = take_floats(plan.m);
  call.bias = problem.bias ? take_floats(plan.n) : nullptr;
  call.workspace = take(plan.workspace_bytes);
  product = {&weight, call.m, nullptr, nullptr, call.bias};
}

}  // namespace rvvtune
