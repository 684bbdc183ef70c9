#include "workload/routing.h"

#include <algorithm>
#include <cmath>

namespace rvvtune {

std::vector<Calls> calls_for(const Layer& layer, std::int64_t tokens) {
  const std::int64_t all_rows = layer.calls_per_token * tokens;
  const double touched = 1 - std::pow(1 - layer.routed_share, static_cast<double>(tokens));
  const std::int64_t count =
      std::llround(static_cast<double>(layer.calls_per_token) / layer.routed_share * touched);
  std::vector<Calls> calls{{all_rows / count, count - all_rows % count},
                           {all_rows / count + 1, all_rows % count}};
  std::ranges::stable_sort(calls, std::greater(), &Calls::count);
  std::erase_if(calls, [](const Calls& some) { return some.count == 0; });
  return calls;
}

}  // namespace rvvtune
