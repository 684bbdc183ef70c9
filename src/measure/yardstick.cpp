#include "measure/yardstick.h"

#include <algorithm>
#include <climits>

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

Json yardstick_json(const Yardstick& yardstick) {
  return {{"threads", yardstick.threads},
          {"core_rate", yardstick.core_rate},
          {"read_gbs", yardstick.read_gbs > 0 ? Json(yardstick.read_gbs) : Json()},
          {"fork_ns", yardstick.fork_ns}};
}

Yardstick read_yardstick(const Field& field) {
  const auto read = field.find("read_gbs");
  return {static_cast<int>(field["threads"].integer(1, INT_MAX)), field["core_rate"].number(),
          read ? read->number() : 0, field["fork_ns"].number()};
}

}  // namespace rvvtune
