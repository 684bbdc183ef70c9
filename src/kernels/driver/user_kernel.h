// The row of a user's own tile.
#pragma once

#include "backend/kernel.h"
#include "rvvgemm/tile.h"

namespace rvvgemm {

// Null if the program was linked with none, or with one whose dtype has no such contract.
const Kernel* user_kernel();

// For a program that plans for a tile which runs elsewhere, perhaps on another processor. It must
// have started no thread that calls the library.
void assume_user_tile(const user::Tile& tile, bool on_rvv);

}  // namespace rvvgemm
