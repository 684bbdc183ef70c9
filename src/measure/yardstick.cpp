#include "measure/yardstick.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "input/lists.h"
#include "machine/statistics.h"

namespace rvvtune {
namespace {

// The file has a thread's time on a CPU, and then its time in a run queue (sched-stats.rst in
// Linux).
double waited_ns(pid_t thread) {
  double running = 0;
  double waiting = 0;
  std::ifstream(fmt::format("/proc/self/task/{}/schedstat", thread)) >> running >> waiting;
  return waiting;
}

}  // namespace

WaitLog::WaitLog(std::vector<pid_t> threads)
    : threads_(std::move(threads)), before_ns_(mapped(threads_, waited_ns)) {}

double WaitLog::share(std::size_t threads) const {
  constexpr double kDigits = 1e3;
  double most_ns = 0;
  for (std::size_t thread = 0; thread < std::min(threads, threads_.size()); ++thread) {
    most_ns = std::max(most_ns, waited_ns(threads_[thread]) - before_ns_[thread]);
  }
  return std::round(kDigits * std::min(1.0, most_ns / watch_.ns())) / kDigits;
}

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
    return trimmed_geometric_mean(mapped(readings_, figure));
  };
  return {readings_.front().threads, middle(&Yardstick::core_rate), middle(&Yardstick::read_gbs),
          middle(&Yardstick::fork_ns)};
}

}  // namespace rvvtune
