#include "result/request_time.h"

#include <cmath>

namespace rvvtune {

// Samples are independent, so their doubts add as squares. A model's have common causes, and add
// up.
std::optional<RequestTime> request_time(std::span<const Result> results, std::string_view phase) {
  RequestTime time;
  double below = 0;
  double above = 0;
  for (const Result& result : results) {
    if (!result.search || !result.default_config || (!phase.empty() && result.phase != phase)) {
      continue;
    }
    const double usual = result.calls * result.default_config->median_ns();
    const Interval ratio =
        result.chosen.config == result.default_config->config
            ? Interval{1, 1, 1}
            : time_ratio(result.problem, result.chosen, result.problem, *result.default_config);
    const auto add = [&](double& doubt, double more) {
      doubt = result.chosen.modelled ? doubt + usual * more : std::hypot(doubt, usual * more);
    };
    time.ns += usual * ratio.median;
    time.default_ns += usual;
    time.given_up_ns += usual * std::max(0.0, ratio.median - 1);
    add(below, ratio.median - ratio.low);
    add(above, ratio.high - ratio.median);
  }
  time.low_ns = time.ns - below;
  time.high_ns = time.ns + above;
  return time.default_ns > 0 ? std::optional(time) : std::nullopt;
}

}  // namespace rvvtune
