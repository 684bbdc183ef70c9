// What the files for the matrix unit of SpacemiT's X60 and X100 (IME, see cpu/matrix_units.h)
// define. The A100's kernels take the same forms of slabs.
#pragma once

#include "rvv/routines.h"

namespace rvvgemm::rvv::ime {

// The channels whose sums are in registers at once.
inline constexpr std::size_t kExactPartN = 16;
inline constexpr std::size_t kGroupPartN = 8;

// The unit takes any bytes. So levels have no bias, and are multiplied by their sub-scales where
// that fits a byte.
template <class Block>
inline constexpr SlabForm kUnitSlabsOf = [] {
  SlabForm form = kSlabsOf<Block>;
  form.chunk = kSlabK;
  form.bias = 0;
  if constexpr (Block::kHasParts) {
    const int largest = Block::sub_scale(0).half() * (Block::kSignedSubScales ? 1 : 2);
    const bool fits = (Block::kLargest + Block::kBias) * largest <= -INT8_MIN;
    form.sub_scales = fits ? 0 : kSlabK / Block::kPartK;
  }
  return form;
}();

// A slab of a part. Each number and scale comes twice.
constexpr Slab unit_slab(const SlabForm& form) {
  constexpr std::size_t kTwice = 2 * sizeof(float);
  return {1, (form.mins ? 1 : form.sub_scales) * kTwice, form.scaled ? kTwice : 0};
}

inline constexpr SlabForm kExactSlabs{.chunk = kSlabK, .scaled = false};
inline constexpr SlabForm kGroupSlabs{.chunk = kSlabK};

// Of a block's slabs, the first has its scale, the second the factor of its sub-mins, and the two
// from this one on have the sub-mins themselves in that place.
inline constexpr std::size_t kSubMinsSlab = 2;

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

}  // namespace rvvgemm::rvv::ime
