// A path that carries one cache line at a time.
#pragma once

#include <algorithm>
#include <utility>

#include "cpu/rounding.h"

namespace rvvtune {

// It keeps a backlog and no timetable, because cores take turns in the replay, and so their
// requests come a little out of order.
class Link {
 public:
  explicit Link(double bytes_per_cycle)
      : line_cycles_(static_cast<double>(rvvgemm::kCacheLine) / bytes_per_cycle) {}

  // Queues a line at `cycle`, and gives the cycles that it waits for its turn. It then takes as
  // long as `cost` lines of a stream.
  double send(double cycle, double cost = 1) {
    if (cycle > now_) {
      backlog_ = std::max(0.0, backlog_ - (cycle - now_));
      now_ = cycle;
    }
    const double free_share = std::max(1 - other_lines_ * line_cycles_, 1 / (1 + others_));
    return std::exchange(backlog_, backlog_ + cost * line_cycles_ / free_share);
  }

  // Traffic that is not replayed begins, or with a `change` of -1 ends. It slows the lines that
  // are sent, but leaves them at least an equal share.
  void share_with(double lines_a_cycle, double change) {
    other_lines_ += change * lines_a_cycle;
    others_ += change;
  }

 private:
  double line_cycles_;
  double now_ = 0;
  double backlog_ = 0;
  double others_ = 0;
  double other_lines_ = 0;  // a cycle
};

}  // namespace rvvtune
