// Whether the tile that this program was linked with keeps the contract of its kind of call.
#pragma once

#include "result/points.h"

namespace rvvtune {

// It runs the tile between guard pages, and then through the library against FP64, on both sides of
// each edge. Gives the first fault, without the macros. A tile that this machine cannot run has
// none.
KernelPoint check_contract(const Machine& machine);

}  // namespace rvvtune
