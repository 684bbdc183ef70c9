// See Variant::peak in backend/kernel.h.
#include "ime/assembly.h"
#include "ime/routines.h"

namespace rvvgemm::rvv::ime {

// Eight independent sums, as in a tile, hide the unit's latency.
double multiply_probe(size_t rounds) {
  constexpr double kMacsARound = 8 * 4 * 8 * 4;
  set_matrix_elements();
  for (size_t round = 0; round < rounds; ++round) {
    unrolled<8>([](auto i) RVV_LAMBDA { vmadot({16 + 2 * i}, {0}, {1}); });
  }
  return kMacsARound * static_cast<double>(rounds);
}

}  // namespace rvvgemm::rvv::ime
