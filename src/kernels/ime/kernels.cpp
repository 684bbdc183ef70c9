// The rows of the matrix method. Each has RVV routines for the workers that lack the unit, and both
// kinds of routine give the same bits.
#include "ime/routines.h"

namespace rvvgemm::ime {
namespace {

constexpr Kernel matrix_kernel(const char* name, rvvgemm_dtype dtype, const Loop& loop,
                               const TileTable* tiles, StageFn stage, std::size_t level_bytes,
                               const MatrixRoutines& matrix) {
  Kernel kernel = slab_kernel(name, dtype, loop, tiles, stage, level_bytes);
  kernel.method = RVVGEMM_METHOD_MATRIX;
  kernel.needs = {Feature::rvv, Feature::ime};
  kernel.matrix = matrix;
  return kernel;
}

constexpr std::array kRows{
    matrix_kernel("ime_w8a8_matrix", RVVGEMM_W8A8, rvv::kExactSlabLoop, RVV(rvv::kSlab8ExactTiles),
                  RVV(rvv::stage_w8a8), 2, {RVV(stage_w8a8), RVV(kExactTiles), 3, kExactPartN}),
    matrix_kernel("ime_w4a8_matrix", RVVGEMM_W4A8, rvv::kSlabLoop, RVV(rvv::kSlab4Tiles),
                  RVV(rvv::stage_w4a8), 1, {RVV(stage_w4a8), RVV(kGroupTiles), 2, kGroupPartN}),
    matrix_kernel("ime_w4a8_zp_matrix", RVVGEMM_W4A8_ZP, rvv::kSlabLoop, RVV(rvv::kSlab5Tiles),
                  RVV(rvv::stage_w4a8_zp), 1,
                  {RVV(stage_w4a8_zp), RVV(kGroupTiles), 2, kGroupPartN}),
    matrix_kernel("ime_q4_0_matrix", RVVGEMM_Q4_0, rvv::kSlabLoop, RVV(rvv::kSlab4Tiles),
                  RVV(rvv::stage_q4_0), 1, {RVV(stage_q4_0), RVV(kBlockTiles), 2, kGroupPartN}),
    matrix_kernel("ime_q8_0_matrix", RVVGEMM_Q8_0, rvv::kByteSlabLoop, RVV(rvv::kSlab8Tiles),
                  RVV(rvv::stage_q8_0), 2, {RVV(stage_q8_0), RVV(kBlockTiles), 3, kGroupPartN}),
    matrix_kernel("ime_q5_0_matrix", RVVGEMM_Q5_0, rvv::kSlabLoop, RVV(rvv::kSlab5Tiles),
                  RVV(rvv::stage_q5_0), 1, {RVV(stage_q5_0), RVV(kBlockTiles), 2, kGroupPartN}),
    matrix_kernel("ime_q4_k_matrix", RVVGEMM_Q4_K, rvv::kMinsSlabLoop, RVV(rvv::kSlab4MinsTiles),
                  RVV(rvv::stage_q4_k), 1, {RVV(stage_q4_k), RVV(kMinsTiles), 2, kGroupPartN}),
};

}  // namespace

constinit const std::span<const Kernel> kKernels = kRows;
constinit const MatrixProbes kProbes{RVV(multiply_probe)};

}  // namespace rvvgemm::ime
