// The rows of the matrix method on the A100. No core with it is modelled, so their numbers follow
// from published facts and from counting instructions.
#include "ime2/routines.h"

namespace rvvgemm::rvv::ime2 {
namespace {

// The four cores of a cluster share one path for vector loads, even from L1. A deep block spares it
// the trips of the partial sums, so it takes half of L1.
constexpr Kernel with_unit(Kernel kernel, StageFn stage, const TileTable* tiles) {
  kernel.method = RVVGEMM_METHOD_MATRIX;
  kernel.variant = {.unit = {Feature::ime2},
                    .stage = stage,
                    .tiles = tiles,
                    .lead = 2,
                    .least_rows = kMaxTileRows,
                    .staged_blocks_in_l1 = 2,
                    .part_n = kPartN,
                    .peak = RVV(multiply_probe)};
  return kernel;
}

constexpr auto kRows =
    joined(std::array{with_unit(kW8a8OnSlabs, RVV(stage_w8a8), RVV(kExactTiles)),
                      with_unit(kW4a8OnSlabs, RVV(stage_w4a8), RVV(kGroupTiles)),
                      with_unit(kZeroPointsOnSlabs, RVV(stage_w4a8_zp), RVV(kGroupTiles))},
           by_block<Kernel>([]<class Block>(Block) {
             return with_unit(kBlockOnSlabs<Block>, RVV(stage_through<BlockStagers, Block>),
                              RVV(kBlockTiles[block_index(Block::kId)]));
           }));

}  // namespace

constinit const Backend kBackend{
    .prefix = "ime2", .needs = {Feature::rvv, Feature::ime2}, .kernels = kRows};

}  // namespace rvvgemm::rvv::ime2
