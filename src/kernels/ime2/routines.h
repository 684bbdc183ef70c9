// What the files for the matrix unit of SpacemiT's A100 (IME2, see cpu/matrix_units.h) define.
//
// They use its int8 form alone. The int4 form has no int8 operand, so each activation would be two
// nibbles. That is as many vmadot for a slab, and then a second set of sums to clear and to add.
#pragma once

#include "ime/routines.h"

namespace rvvgemm::rvv::ime2 {

inline constexpr std::size_t kLanes = kIme2.vlen / 8;  // also the bytes of a register

// The channels whose sums are in registers at once: four tiles of the unit, and a register of
// scales.
inline constexpr std::size_t kPartN = 32;

// A slab of a part. For each 16 values of k, which is a step, its levels are four operands:
//
//   | channels 0, 2 .. 14 | 16, 18 .. 30 | 1, 3 .. 15 | 17, 19 .. 31 |      16 bytes a channel
//
// Its numbers and scales are of 32 bits, with the channels in order. A block's 16 sub-mins are one
// more such step. Its halves take the place of the scales in the two slabs from kSubMinsSlab on.
constexpr Slab slab_of(const SlabForm& form) {
  const std::size_t scales = form.sub_mins != 0 ? kIme2.depth / 2 : sizeof(float);
  return {1, (form.mins ? 1 : form.sub_scales) * sizeof(float), form.scaled ? scales : 0};
}

extern const Backend kBackend;
extern const TileTable kExactTiles, kGroupTiles;
extern const ByBlock<TileTable> kBlockTiles;

template <std::size_t Shard>
struct BlockStagers {
  static const ByBlock<StageFn> kStagers;
};
extern template struct BlockStagers<0>;
extern template struct BlockStagers<1>;
extern template struct BlockStagers<2>;

void stage_w8a8(const StageArgs& args);
void stage_w4a8(const StageArgs& args);
void stage_w4a8_zp(const StageArgs& args);

double multiply_probe(std::size_t rounds);

}  // namespace rvvgemm::rvv::ime2
