// See Variant::peak in backend/kernel.h.
#include "ime/assembly.h"
#include "ime2/routines.h"

namespace rvvgemm::rvv::ime2 {

// Twelve independent sums hide the unit's latency.
double multiply_probe(size_t rounds) {
  constexpr size_t kSums = 12;
  set_elements<kIme2.element_bits, 1>(kLanes / sizeof(float));
  for (size_t round = 0; round < rounds; ++round) {
    unrolled<kSums>([](auto i) RVV_LAMBDA { ime::vmadot({8 + 2 * i}, {0}, {1}); });
  }
  return static_cast<double>(rounds * kSums * kIme2.side * kIme2.side * kIme2.depth);
}

}  // namespace rvvgemm::rvv::ime2
