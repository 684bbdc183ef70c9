#include "measure/yardstick.h"

#include <algorithm>
#include <climits>

#include "machine/statistics.h"
#include "machine/stopwatch.h"

namespace rvvtune {

void YardstickLog::after_call(double call_ns, const std::function<Yardstick()>& read) {
  constexpr double kShareOfTime = 0.25;
  spare_ns_ += call_ns * kShareOfTime;
  if (spare_ns_ >= 0) {
    const Stopwatch watch;
    readings_.push_back(read());
    spare_ns_ -= watch.ns();
  }
}

Yardstick YardstickLog::typical() const {
  const auto middle = [&](double Yardstick::* figure) {
    std::vector<double> values(readings_.size());
    std::ranges::transform(readings_, values.begin(), figure);
    return median(values);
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
