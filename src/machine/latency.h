// Chains of instructions that each wait for the one before, which tell a core's clock rate and the
// latencies of its memory.
#pragma once

#include <cstdint>
#include <vector>

#include "machine/pages.h"

namespace rvvtune {

// By additions, which take one cycle each. It needs no counter.
double clock_ghz();

// Every cache line of a buffer holds the address of the next, in an order that no prefetcher can
// guess.
class PointerChase {
 public:
  explicit PointerChase(std::size_t bytes);

  // The time of a load, from the next `loads` of them. With `hinted`, a prefetch instruction names
  // each line well before it is needed.
  double ns_a_load(std::size_t loads, bool hinted);

 private:
  Pages memory_;
  std::vector<std::uint32_t> order_;  // of the lines
  std::size_t place_ = 0;
};

}  // namespace rvvtune
