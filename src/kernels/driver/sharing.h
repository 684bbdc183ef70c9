// How workers share the units of a call where only some have the matrix unit. Equal shares would
// leave those waiting for the others, so each takes more work as it finishes. None waits for
// another, and they may run one after another in any order.
#pragma once

#include <atomic>

#include "driver/walk.h"

namespace rvvgemm {

// How many of the `left` units a worker takes next, or 0 if it is done. `fast_workers` counts those
// with the unit that have started, which stop only when nothing is left.
inline std::size_t units_to_take(const Plan& plan, std::size_t left, bool fast,
                                 std::size_t fast_workers) {
  if (!fast && fast_workers != 0) {
    // It leaves to them what they would finish before it has done one unit.
    return left > fast_workers * (plan.kernel->matrix.lead - 1) ? 1 : 0;
  }
  return std::min(left, std::clamp<std::size_t>(left / plan.workers(), 1, plan.band_panels));
}

// It lives in the workspace, and PREPARE resets it.
struct Sharing {
  std::size_t next_unit;
  std::size_t fast_workers;
};

// Calls visit(share) for all that this worker takes.
template <class Visit>
void take_work(const Plan& plan, Sharing& sharing, bool fast, const Visit& visit) {
  constexpr auto kOrder = std::memory_order_relaxed;  // no unit reads what another writes
  const std::atomic_ref next_unit(sharing.next_unit);
  const std::atomic_ref fast_workers(sharing.fast_workers);
  fast_workers.fetch_add(fast ? 1 : 0, kOrder);
  for (std::size_t begin = next_unit.load(kOrder); begin < plan.units();) {
    const std::size_t count =
        units_to_take(plan, plan.units() - begin, fast, fast_workers.load(kOrder));
    if (count == 0) {
      return;
    }
    if (next_unit.compare_exchange_weak(begin, begin + count, kOrder)) {
      visit(Share{begin, begin + count});
      begin = next_unit.load(kOrder);
    }
  }
}

}  // namespace rvvgemm
