// The engine's own riscv64 kernels as a peer in a simulation.
#pragma once

#include "llama/installation.h"
#include "simulate/peer_call.h"

namespace rvvtune {

// Builds integrations/ggml_peer with those sources, or with `for_unit` as its vendor does for the
// board's unit. The build is kept in the cache folder, and `say` is told before one that is long.
// Throws InputError if it fails.
PeerProgram build_traced_ggml(const Kit& kit, const Installation& llama, const Board& board,
                              bool for_unit, const std::function<void(const std::string&)>& say);

}  // namespace rvvtune
