// Whether the tile that this program was linked with keeps the contract of rvvgemm/tile.h.
#pragma once

#include "result/points.h"

namespace rvvtune {

// It runs the tile between guard pages, and then through the library against FP64, on both sides of
// each edge. Gives the first fault, without the macros.
KernelPoint check_contract(const Target& target);

}  // namespace rvvtune
