#include "driver/linear.h"

#include <omp.h>

#include <atomic>

#include "cpu/float_mode.h"
#include "cpu/fork.h"
#include "driver/sharing.h"
#include "driver/steps.h"
#include "driver/tuning.h"
#include "driver/weight.h"

namespace rvvgemm {
namespace {

Status check_buffers(const Plan& plan, const Weight& weight, const rvvgemm_call& call) {
  const bool needs_scales = call.x_type == RVVGEMM_TYPE_UINT8;
  if (weight.data == nullptr || call.x == nullptr || call.y == nullptr ||
      (needs_scales && call.x_scales == nullptr)) {
    return RVVGEMM_ERROR_NULL;
  }
  if (call.x_stride < call.k || call.x_stride > kMaxSize || call.y_stride < call.n ||
      call.y_stride > kMaxSize) {
    return RVVGEMM_ERROR_STRIDE;
  }
  if (!aligned(call.x, type_info(call.x_type).bytes) ||
      !aligned(call.y, type_info(call.y_type).bytes) || !aligned(call.bias, sizeof(float)) ||
      !aligned(call.x_scales, sizeof(float))) {
    return RVVGEMM_ERROR_ALIGNMENT;
  }
  const bool enough = call.workspace != nullptr && call.workspace_bytes >= plan.workspace_bytes;
  return enough ? RVVGEMM_OK : RVVGEMM_ERROR_WORKSPACE;
}

// Leaves plan.m at 0 when there is nothing to do.
Status check_call(const Target& target, const Weight& weight, const rvvgemm_call& call,
                  Plan& plan) {
  const Status status = plan_call(target, weight, call, plan);
  return status != RVVGEMM_OK || plan.m == 0 ? status : check_buffers(plan, weight, call);
}

class Work {
 public:
  Work(const Plan& plan, const Weight& weight, const rvvgemm_call& call)
      : plan_(plan), weight_(weight), call_(call), routines_(routines_for(plan, call.y_type)) {}

  void prepare(std::size_t worker, std::size_t workers) const {
    if (worker == 0 && plan_.shares_work()) {
      *sharing() = {};
    }
    Steps steps(plan_, routines_, weight_, call_, worker);
    walk_prepare(plan_, worker, workers, steps);
  }

  void multiply(std::size_t worker) const {
    const bool fast = plan_.kernel->uses_matrix_unit() && plan_.target.matrix.serves(worker);
    const Routines routines = fast ? routines_for(plan_, call_.y_type, true) : routines_;
    Steps steps(plan_, routines, weight_, call_, worker);
    const auto walk = [&](const Share& share) { walk_multiply(plan_, share, steps); };
    if (plan_.shares_work()) {
      take_work(plan_, *sharing(), fast, walk);
    } else {
      walk(equal_share(plan_.units(), worker, plan_.workers()));
    }
  }

 private:
  [[nodiscard]] Sharing* sharing() const {
    return reinterpret_cast<Sharing*>(workspace_of(call_) + plan_.sharing_offset);
  }

  const Plan& plan_;
  const Weight& weight_;
  const rvvgemm_call& call_;
  Routines routines_;
};

void run_in_turn(const Plan& plan, const Work& work) {
  work.prepare(0, 1);
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    work.multiply(worker);
  }
}

// The team keeps its size, since libgomp ends the threads that a smaller team would not need, and
// their pinning and counters with them. A team smaller than the workers takes them in turns.
//
// The plan holds for one VLEN. A thread on a core with another leaves its share undone, and the
// result is then false.
bool run_on_team(const Target& target, const Plan& plan, const Work& work) {
  const std::size_t workers = plan.workers();
  const bool team_prepares = prepares_in_parallel(plan);
  if (!team_prepares) {
    work.prepare(0, 1);
  }
  std::atomic<bool> complete = true;
#pragma omp parallel default(none) shared(target, work, complete) \
    firstprivate(workers, team_prepares)
  {
    const DefaultFloatMode mode;
    const auto team = static_cast<std::size_t>(omp_get_num_threads());
    auto first = static_cast<std::size_t>(omp_get_thread_num());
    if (first < workers && !describes_this_core(target)) {
      complete = false;
      first = workers;
    }
    if (team_prepares) {
      for (std::size_t worker = first; worker < workers; worker += team) {
        work.prepare(worker, workers);
      }
#pragma omp barrier
    }
    for (std::size_t worker = first; worker < workers; worker += team) {
      work.multiply(worker);
    }
  }
  return complete;
}

}  // namespace

Status plan_call(const Target& target, const Weight& weight, const rvvgemm_call& call, Plan& plan) {
  if (!is_sealed(weight) || call.n != weight.shape.n || call.k != weight.shape.k) {
    return RVVGEMM_ERROR_WEIGHT;
  }
  if (!kFloatTypes.has(call.y_type)) {
    return RVVGEMM_ERROR_DTYPE;
  }
  Schedule schedule{};
  if (call.schedule != nullptr) {
    schedule = *call.schedule;
  } else if (const Status status = tuned_schedule(target, built_in_tuning(), weight.shape,
                                                  weight.layout, call.m, call.x_type, schedule);
             status < 0) {
    return status;
  }
  return make_plan(target, weight.shape, weight.layout, call.m, call.x_type, schedule, plan);
}

Status workspace_size(const Target& target, const Weight& weight, const rvvgemm_call& call,
                      std::size_t& bytes) {
  // `default` follows the caller's affinity, which may change before the call.
  const bool either = call.schedule == nullptr && target.features.has(Feature::ime);
  std::size_t most = 0;
  for (std::uint64_t first_worker_has_unit = 0; first_worker_has_unit <= (either ? 1 : 0);
       ++first_worker_has_unit) {
    Target pinned = target;
    pinned.matrix.workers = first_worker_has_unit;
    Plan plan{};
    if (const Status status = plan_call(pinned, weight, call, plan); status != RVVGEMM_OK) {
      return status;
    }
    most = std::max(most, plan.workspace_bytes);
  }
  bytes = most;
  return RVVGEMM_OK;
}

Status linear(const Target& target, const Weight& weight, const rvvgemm_call& call) {
  Plan plan{};
  if (const Status status = check_call(target, weight, call, plan);
      status != RVVGEMM_OK || plan.m == 0) {
    return status;
  }
  const DefaultFloatMode mode;
  const Work work(plan, weight, call);
  if (plan.workers() == 1 || team_was_lost_in_fork() || !run_on_team(target, plan, work)) {
    run_in_turn(plan, work);
  }
  return RVVGEMM_OK;
}

Status linear_worker(const Target& target, const Weight& weight, const rvvgemm_call& call,
                     rvvgemm_stage stage, std::int32_t worker) {
  if (call.schedule == nullptr) {
    return RVVGEMM_ERROR_NULL;
  }
  if (worker < 0 || worker >= call.schedule->threads ||
      (stage != RVVGEMM_STAGE_PREPARE && stage != RVVGEMM_STAGE_MULTIPLY)) {
    return RVVGEMM_ERROR_THREADS;
  }
  Plan plan{};
  if (const Status status = check_call(target, weight, call, plan);
      status != RVVGEMM_OK || plan.m == 0) {
    return status;
  }
  const DefaultFloatMode mode;
  const Work work(plan, weight, call);
  if (stage == RVVGEMM_STAGE_PREPARE) {
    work.prepare(static_cast<std::size_t>(worker), plan.workers());
  } else {
    work.multiply(static_cast<std::size_t>(worker));
  }
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
