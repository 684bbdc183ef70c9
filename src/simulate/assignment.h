// Which units of a call each worker multiplies. Where workers share work as they go, that follows
// from how long each takes.
#pragma once

#include <span>
#include <vector>

#include "driver/walk.h"

namespace rvvtune {

struct Assignment {
  std::size_t core_class = 0;
  bool runs_variant = false;
  std::vector<rvvgemm::Share> shares;
  double outputs = 0;  // elements of Y, which its time is about proportional to

  template <class Visitor>
  void walk(const rvvgemm::Plan& plan, Visitor& visitor) const {
    for (const rvvgemm::Share& share : shares) {
      rvvgemm::walk_multiply(plan, share, visitor);
    }
  }
};

// By worker. Worker i runs on cores[i % cores.size()], and takes cycles_an_output[i]. Without
// those, each has the plan's pace for its class.
std::vector<Assignment> assign_work(const rvvgemm::Plan& plan, std::span<const int> cores,
                                    std::span<const double> cycles_an_output = {});

}  // namespace rvvtune
