#include "torch/native/pinning.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include "adapter/choice.h"
#include "adapter/say.h"
#include "adapter/setting.h"
#include "adapter/tuning.h"

namespace rvvgemm::adapter {
namespace {

cpu_set_t own_affinity() {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

// taskset, a cpuset and the engine's own options all narrow the mask of the calling thread.
bool user_has_set_affinity() {
  constexpr std::array kVariables{"GOMP_CPU_AFFINITY", "KMP_AFFINITY", "OMP_PLACES",
                                  "OMP_PROC_BIND"};
  const cpu_set_t cpus = own_affinity();
  bool narrowed = false;
  for (int worker = 0; worker < rvvgemm_this_machine().cores; ++worker) {
    const int cpu = rvvgemm_placed_cpu(RVVGEMM_PLACEMENT_COMPACT, worker);
    narrowed = narrowed || !CPU_ISSET(static_cast<std::size_t>(cpu), &cpus);
  }
  return narrowed ||
         std::ranges::any_of(kVariables, [](const char* name) { return setting(name) != nullptr; });
}

// Nothing if threads are to be left alone.
std::optional<rvvgemm_placement> placement() {
  static const auto chosen = []() -> std::optional<rvvgemm_placement> {
    rvvgemm_placement tuned = RVVGEMM_PLACEMENT_COMPACT;
    rvvgemm_tuned_placement(loaded_tuning(), &tuned);
    const bool pins = classes_are_known() && !user_has_set_affinity();
    return pins ? std::optional(tuned) : std::nullopt;
  }();
  return chosen;
}

void pin_as(int worker) {
  cpu_set_t cpus{};
  CPU_SET(static_cast<std::size_t>(rvvgemm_placed_cpu(*placement(), worker)), &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
}

}  // namespace

// OpenMP replaces threads when the engine changes the team's size, so each is asked every time.
PinnedTeam::PinnedTeam() {
  if (!placement()) {
    return;
  }
  callers_affinity_ = own_affinity();
#pragma omp parallel default(none)
  {
    thread_local int pinned_as = 0;
    if (const int worker = omp_get_thread_num(); worker == 0 || worker != pinned_as) {
      pin_as(worker);
      pinned_as = worker;
    }
  }
}

PinnedTeam::~PinnedTeam() {
  if (callers_affinity_) {
    sched_setaffinity(0, sizeof *callers_affinity_, &*callers_affinity_);
  }
}

void introduce_team(int size) {
  static std::mutex mutex;
  static std::set<int> sizes;
  if (const std::scoped_lock lock(mutex); !sizes.insert(size).second) {
    return;
  }
  const PinnedTeam pinned;
  int with_unit = 0;
  if (classes_are_known()) {
#pragma omp parallel default(none) reduction(+ : with_unit)
    with_unit += thread_has_unit() ? 1 : 0;
  }
  const bool asked = thread_has_unit();  // the caller chooses the schedule
  const char* const pinning = placement() == RVVGEMM_PLACEMENT_COMPACT  ? "pinned compact"
                              : placement() == RVVGEMM_PLACEMENT_SPREAD ? "pinned spread"
                                                                        : "affinity left as it is";
  say(rvvgemm_backend_name(), " kernels; workers: ", size, ", ", pinning, "; workers that use ",
      kUnitName, ": ", asked ? with_unit : 0);
}

}  // namespace rvvgemm::adapter
