// The rows of the matrix method. Each has RVV routines for the workers that lack the unit, and both
// kinds of routine give the same bits.
#include "ime/routines.h"

namespace rvvgemm::rvv::ime {
namespace {

// The unit gains more on a kernel whose RVV tile cannot add up in int16.
constexpr Kernel with_unit(Kernel kernel, StageFn stage, const TileTable* tiles,
                           std::size_t part_n = kGroupPartN) {
  const bool in_words = kernel.loop.sums == Sums::i16;
  kernel.method = RVVGEMM_METHOD_MATRIX;
  kernel.variant = {.unit = {Feature::ime},
                    .stage = stage,
                    .tiles = tiles,
                    .lead = in_words ? 2U : 3U,
                    .least_rows = in_words ? 16 : 8,
                    .staged_blocks_in_l1 = 4,
                    .part_n = part_n,
                    .peak = RVV(multiply_probe)};
  return kernel;
}

constexpr auto kRows = joined(
    std::array{with_unit(kW8a8OnSlabs, RVV(stage_w8a8), RVV(kExactTiles), kExactPartN),
               with_unit(kW4a8OnSlabs, RVV(stage_w4a8), RVV(kGroupTiles)),
               with_unit(kZeroPointsOnSlabs, RVV(stage_w4a8_zp), RVV(kGroupTiles))},
    by_block<Kernel>([]<class Block>(Block) {
      Kernel kernel = with_unit(kBlockOnSlabs<Block>, RVV(stage_through<BlockStagers, Block>),
                                RVV(kBlockTiles[block_index(Block::kId)]));
      constexpr SlabForm kForm = kUnitSlabsOf<Block>;
      kernel.variant.slabs = kForm.described(Block::kK, unit_slab(kForm));
      return kernel;
    }));

}  // namespace

constinit const Backend kBackend{
    .prefix = "ime", .needs = {Feature::rvv, Feature::ime}, .kernels = kRows};

}  // namespace rvvgemm::rvv::ime
