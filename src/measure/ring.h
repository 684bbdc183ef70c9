// Random weights that are handed out in turn, so that each has left the caches before it comes
// again.
//
// A kernel's time does not depend on its weights' values, and random elements are a packed weight
// of every layout. So candidates of different layouts share one ring, and none has to be packed to
// be timed.
#pragma once

#include <cstddef>
#include <vector>

#include "machine/pages.h"
#include "workload/operands.h"

namespace rvvtune {

class Ring {
 public:
  // At least `total` bytes, over several allocations where it takes more than one piece of
  // `largest`. With a total of 0, every piece is the same memory.
  Ring(std::size_t largest, std::size_t total, rvvgemm_type type, Role role);

  static std::size_t bytes_for(std::size_t largest, std::size_t total);

  const std::byte* take(std::size_t bytes);

 private:
  struct Slab {
    Pages pages;
    std::size_t next = 0;
  };

  bool rotates_;
  std::vector<Slab> slabs_;
  std::size_t turn_ = 0;
};

}  // namespace rvvtune
