// What the files for SpacemiT's matrix unit (IME) define. Its one instruction, vmadot, needs VLEN
// 256:
//
//   C[i][j] += sum over k < 8 of A[i][k] * B[j][k]      for i, j < 4
//
// A and B are a register of int8 each, and C is an even pair of registers of int32, row by row.
#pragma once

#include "rvv/routines.h"

namespace rvvgemm::ime {

// The channels whose sums are in registers at once.
inline constexpr std::size_t kExactPartN = 16;
inline constexpr std::size_t kGroupPartN = 8;

extern const std::span<const Kernel> kKernels;
extern const MatrixProbes kProbes;
extern const TileTable kExactTiles, kGroupTiles, kBlockTiles, kMinsTiles;

void stage_w8a8(const StageArgs& args);
void stage_w4a8(const StageArgs& args);
void stage_w4a8_zp(const StageArgs& args);
void stage_q4_0(const StageArgs& args);
void stage_q5_0(const StageArgs& args);
void stage_q8_0(const StageArgs& args);
void stage_q4_k(const StageArgs& args);

double multiply_probe(std::size_t rounds);

}  // namespace rvvgemm::ime
