#include "driver/linear.h"

#include <omp.h>

#include <atomic>

#include "cpu/float_mode.h"
#include "cpu/fork.h"
#include "driver/sharing.h"
#include "driver/steps.h"

namespace rvvgemm {
namespace {

class Work {
 public:
  Work(const Plan& plan, const Products& products, const rvvgemm_call& call)
      : plan_(plan),
        products_(products.items),
        call_(call),
        routines_(routines_for(plan, call.y_type)) {}

  void prepare(std::size_t worker, std::size_t workers) const {
    if (worker == 0 && plan_.shares_work()) {
      *sharing() = {};
    }
    Steps steps(plan_, routines_, products_, call_, worker);
    walk_prepare(plan_, worker, workers, steps);
  }

  void multiply(std::size_t worker) const {
    const bool asks = plan_.kernel->has_variant() || !plan_.target.chip.has_equal_speeds();
    const std::size_t own = asks ? plan_.target.chip.class_of_worker(worker) : Chip::kNoClass;
    const Routines routines =
        plan_.runs_variant(own) ? routines_for(plan_, call_.y_type, true) : routines_;
    Steps steps(plan_, routines, products_, call_, worker);
    const auto walk = [&](const Share& share) { walk_multiply(plan_, share, steps); };
    if (plan_.shares_work()) {
      take_work(plan_, *sharing(), own, walk);
    } else {
      walk(equal_share(plan_.units(), worker, plan_.workers()));
    }
  }

 private:
  [[nodiscard]] Sharing* sharing() const {
    return reinterpret_cast<Sharing*>(workspace_of(call_) + plan_.sharing_offset);
  }

  const Plan& plan_;
  const Product* products_;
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

Status linear(const Target& target, const Products& products, const rvvgemm_call& call) {
  Plan plan{};
  if (const Status status = check_call(target, products, call, plan);
      status != RVVGEMM_OK || plan.units() == 0) {
    return status;
  }
  const DefaultFloatMode mode;
  const Work work(plan, products, call);
  if (plan.workers() == 1 || team_was_lost_in_fork() || !run_on_team(target, plan, work)) {
    run_in_turn(plan, work);
  }
  return RVVGEMM_OK;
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
  Plan plan{};
  if (const Status status = check_call(target, products, call, plan);
      status != RVVGEMM_OK || plan.units() == 0) {
    return status;
  }
  const DefaultFloatMode mode;
  const Work work(plan, products, call);
  if (stage == RVVGEMM_STAGE_PREPARE) {
    work.prepare(static_cast<std::size_t>(worker), plan.workers());
  } else {
    work.multiply(static_cast<std::size_t>(worker));
  }
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
