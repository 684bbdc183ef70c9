// The tiles of each RVV loop. They are spread over files by the flags that they need, and so that
// they compile in parallel.
#pragma once

#include "routines.h"

namespace rvvgemm::rvv {

extern const TileTable kF32Tiles;
extern const TileTable kBf16Tiles;
extern const TileTable kF16Tiles;
extern const TileTable kI8Tiles;
extern const TileTable kI16Tiles;
extern const TileTable kI8PairedTiles;
extern const TileTable kI4GroupedTiles;
extern const TileTable kI8GroupedTiles;
extern const TileTable kPlainF32Tiles;
extern const TileTable kPlainBf16Tiles;
extern const TileTable kPlainF16Tiles;
extern const TileTable kPlainI8Tiles;
extern const TileTable kPlainI4GroupedTiles;

}  // namespace rvvgemm::rvv
