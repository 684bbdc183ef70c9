// Gives the workers of a call their threads. `StepsType` is Steps, except in the simulator, which
// leaves some steps out.
#pragma once

#include <omp.h>

#include <atomic>

#include "cpu/float_mode.h"
#include "cpu/fork.h"
#include "driver/call.h"
#include "driver/sharing.h"
#include "driver/steps.h"

namespace rvvgemm {

struct Work {
  const Plan& plan;
  const Products& products;
  const rvvgemm_call& call;
};

// One worker's part of a call, on the calling thread.
template <class StepsType>
class Worker {
 public:
  Worker(const Work& work, std::size_t index)
      : plan_(work.plan),
        index_(index),
        class_(plan_.kernel->has_variant() ||
                       (plan_.shares_work() && !plan_.target.chip.has_equal_speeds())
                   ? plan_.target.chip.class_of_worker(index)
                   : Chip::kNoClass),
        sharing_(reinterpret_cast<Sharing*>(workspace_of(work.call) + plan_.sharing_offset)),
        routines_(routines_for(plan_, work.call.y_type, plan_.runs_variant(class_))),
        steps_(plan_, routines_, work.products.items, work.call, index) {}

  // As one of `workers`.
  void prepare(std::size_t workers) {
    if (index_ == 0 && plan_.shares_work()) {
      *sharing_ = {};
    }
    walk_prepare(plan_, index_, workers, steps_);
  }

  void multiply() {
    const auto walk = [this](const Share& share) { walk_multiply(plan_, share, steps_); };
    if (plan_.shares_work()) {
      take_work(plan_, *sharing_, class_, walk);
    } else {
      for_each_equal_share(plan_, index_, walk);
    }
  }

 private:
  const Plan& plan_;
  std::size_t index_;
  std::size_t class_;
  Sharing* sharing_;
  Routines routines_;
  StepsType steps_;
};

template <class StepsType>
void run_in_turn(const Work& work) {
  Worker<StepsType> first(work, 0);
  first.prepare(1);
  first.multiply();
  for (std::size_t worker = 1; worker < work.plan.workers(); ++worker) {
    Worker<StepsType>(work, worker).multiply();
  }
}

// The team keeps its size, since libgomp ends the threads that a smaller team would not need, and
// their pinning and counters with them. A team smaller than the workers takes them in turns.
//
// The plan holds for one VLEN. A thread on a core with another leaves its share undone, and the
// result is then false.
template <class StepsType>
bool run_on_team(const Work& work) {
  const Plan& plan = work.plan;
  const std::size_t workers = plan.workers();
  const bool team_prepares = prepares_in_parallel(plan);
  if (!team_prepares) {
    Worker<StepsType>(work, 0).prepare(1);
  }
  std::atomic<bool> complete = true;
#pragma omp parallel default(none) shared(work, complete) firstprivate(workers, team_prepares)
  {
    const DefaultFloatMode mode;
    const auto team = static_cast<std::size_t>(omp_get_num_threads());
    auto first = static_cast<std::size_t>(omp_get_thread_num());
    if (first < workers && !describes_this_core(work.plan.target)) {
      complete = false;
      first = workers;
    }
    if (team_prepares) {
      for (std::size_t worker = first; worker < workers; worker += team) {
        Worker<StepsType>(work, worker).prepare(workers);
      }
#pragma omp barrier
    }
    for (std::size_t worker = first; worker < workers; worker += team) {
      Worker<StepsType>(work, worker).multiply();
    }
  }
  return complete;
}

template <class StepsType>
Status linear_with(const Target& target, const Products& products, const rvvgemm_call& call) {
  Plan plan;
  if (const Status status = check_call(target, products, call, plan);
      status != RVVGEMM_OK || plan.units() == 0) {
    return status;
  }
  const DefaultFloatMode mode;
  const Work work{plan, products, call};
  if (plan.workers() == 1 || team_was_lost_in_fork() || !run_on_team<StepsType>(work)) {
    run_in_turn<StepsType>(work);
  }
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
