// The published sweep's GEMM, in the same model of the core and the chip as our kernels.
// ../k1/README.md describes its loops, its packing and its threads.
#pragma once

#include "simulate/constants.h"
#include "simulate/core_model.h"

namespace rvvtune::sweep {

// C(m, n) = A(m, k) B(k, n), all column-major, with BLIS's names for the blocks.
struct Gemm {
  std::size_t threads, m, n, k, mr, nr, mc, nc, kc;
};

struct GemmCost {
  double cycles = 0;
  double pack_cycles = 0;  // of those
  Tally packing;           // these two are of all cores together
  Tally computing;
};

// With `whole`, no iteration is left out of the replay.
GemmCost model_gemm(const Gemm& gemm, CoreModel& core, const Constants& constants, bool whole);

// Of one step of k in the tile, with every load in L1.
double step_cycles(const Gemm& gemm, CoreModel& core, const Constants& constants);

}  // namespace rvvtune::sweep
