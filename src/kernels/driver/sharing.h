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
  std::size_t fastest = plan.pace(own);
  for (std::size_t other = 0; other < started.size(); ++other) {
    if (started[other] != 0 && plan.pace(other) > plan.pace(own)) {
      ahead += started[other] * (plan.pace(other) - plan.pace(own));
      fastest = std::max(fastest, plan.pace(other));
    }
  }
  // It leaves to the faster ones what they would finish before it has done one unit.
  if (left * plan.pace(own) <= ahead) {
    return 0;
  }
  // A worker picks a row block's rows for whatever it takes of it. So it takes the rest of one,
  // while that is at most half of its share of what is left.
  if (plan.picks_rows()) {
    const std::size_t half = left * plan.pace(own) / (2 * plan.workers() * fastest);
    return std::clamp<std::size_t>(half, 1, (left - 1) % plan.panels + 1);
  }
  return ahead != 0 ? 1 : std::clamp<std::size_t>(left / plan.workers(), 1, plan.band_panels);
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
