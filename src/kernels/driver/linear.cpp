#include "driver/linear.h"

#include "driver/workers.h"

namespace rvvgemm {

Status linear(const Target& target, const Products& products, const rvvgemm_call& call) {
  return linear_with<Steps>(target, products, call);
}

Status linear_worker(const Target& target, const Products& products, const rvvgemm_call& call,
                     rvvgemm_stage stage, std::int32_t worker) {
  if (call.schedule == nullptr) {
    return RVVGEMM_ERROR_NULL;
  }
  if (worker < 0 || worker >= call.schedule->threads ||
      (stage != RVVGEMM_STAGE_PREPARE && stage != RVVGEMM_STAGE_MULTIPLY)) {
    return RVVGEMM_ERROR_THREADS;
  }
  Plan plan;
  if (const Status status = check_call(target, products, call, plan);
      status != RVVGEMM_OK || plan.units() == 0) {
    return status;
  }
  const DefaultFloatMode mode;
  Worker<Steps> own({plan, products, call}, static_cast<std::size_t>(worker));
  stage == RVVGEMM_STAGE_PREPARE ? own.prepare(plan.workers()) : own.multiply();
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
