#include "measure/yardstick.h"

#include <algorithm>

#include "machine/statistics.h"
#include "machine/stopwatch.h"

namespace rvvtune {

// A reading is charged as the quickest was, or one that lost its core would be the last.
void YardstickLog::after_call(double call_ns, const std::function<Yardstick()>& read) {
  constexpr double kShareOfTime = 0.25;
  calls_ns_ += call_ns;
  if (readings_.size() < kLeastForInterval ||
      static_cast<double>(readings_.size()) * quickest_ns_ <= calls_ns_ * kShareOfTime) {
    const Stopwatch watch;
    readings_.push_back(read());
    quickest_ns_ = readings_.size() == 1 ? watch.ns() : std::min(quickest_ns_, watch.ns());
  }
}

Yardstick YardstickLog::typical() const {
  const auto middle = [&](double Yardstick::* figure) {
    std::vector<double> values(readings_.size());
    std::ranges::transform(readings_, values.begin(), figure);
    return trimmed_geometric_mean(values);
  };
  return {readings_.front().threads, middle(&Yardstick::core_rate), middle(&Yardstick::read_gbs),
          middle(&Yardstick::fork_ns)};
}

}  // namespace rvvtune
