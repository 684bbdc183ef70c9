// How workers share the units of a call, where some are faster than others or some units are
// larger. Equal shares would leave some waiting, so each takes more work as it finishes. None waits
// for another, and they may run one after another in any order.
#pragma once

#include <atomic>

#include "driver/walk.h"

namespace rvvgemm {

// The workers that have started, by their class of cores.
using Started = std::array<std::size_t, Chip::kMostClasses + 1>;

// How many of the `left` units a worker of class `own` takes next, or 0 if it is done. The fastest
// that have started stop only when nothing is left.
inline std::size_t units_to_take(const Plan& plan, std::size_t left, std::size_t own,
                                 const Started& started) {
  std::size_t ahead = 0;
  for (std::size_t other = 0; other < started.size(); ++other) {
    ahead += started[other] == 0
                 ? 0
                 : started[other] * (std::max(plan.pace(other), plan.pace(own)) - plan.pace(own));
  }
  if (ahead != 0) {
    // It leaves to the faster ones what they would finish before it has done one unit.
    return left * plan.pace(own) > ahead ? 1 : 0;
  }
  return std::min(left, std::clamp<std::size_t>(left / plan.workers(), 1, plan.most_taken));
}

// It lives in the workspace, and PREPARE resets it.
struct Sharing {
  std::size_t next_unit;
  Started started;
};
static_assert(sizeof(Sharing) <= kCacheLine);

// Calls visit(share) for all that this worker takes.
template <class Visit>
void take_work(const Plan& plan, Sharing& sharing, std::size_t own, const Visit& visit) {
  constexpr auto kOrder = std::memory_order_relaxed;  // no unit reads what another writes
  const std::atomic_ref next_unit(sharing.next_unit);
  std::atomic_ref(sharing.started[own]).fetch_add(1, kOrder);
  for (std::size_t begin = next_unit.load(kOrder); begin < plan.units();) {
    Started started{};
    std::ranges::transform(sharing.started, started.begin(),
                           [](std::size_t& count) { return std::atomic_ref(count).load(kOrder); });
    const std::size_t count = units_to_take(plan, plan.units() - begin, own, started);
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
