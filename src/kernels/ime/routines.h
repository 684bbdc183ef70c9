// What the files for SpacemiT's matrix unit (IME) define. Its one instruction, vmadot, needs VLEN
// 256:
//
//   C[i][j] += sum over k < 8 of A[i][k] * B[j][k]      for i, j < 4
//
// A and B are a register of int8 each, and C is an even pair of registers of int32, row by row.
#pragma once

#include "rvv/routines.h"

namespace rvvgemm::rvv::ime {

// The channels whose sums are in registers at once.
inline constexpr std::size_t kExactPartN = 16;
inline constexpr std::size_t kGroupPartN = 8;

// A slab of the unit has room for one sub-scale, and its tile for those also adds mins.
template <class Block>
inline constexpr bool kServes = !Block::kHasParts || (Block::kPartK == kSlabK && Block::kHasMins);

extern const Backend kBackend;
extern const TileTable kExactTiles, kGroupTiles;
extern const ByBlock<TileTable> kBlockTiles;
extern const ByBlock<StageFn> kBlockStagers;

void stage_w8a8(const StageArgs& args);
void stage_w4a8(const StageArgs& args);
void stage_w4a8_zp(const StageArgs& args);

double multiply_probe(std::size_t rounds);

}  // namespace rvvgemm::rvv::ime
