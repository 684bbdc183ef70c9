// What the files of the RVV back end define. They are split by the flags that they need, and so
// that they compile in parallel. None of their code may run before this_target() has found RVV.
#pragma once

#include "formats/each_block.h"
#include "rvv/loops.h"

// For the rows, which every build has: a routine is null in a build for another processor.
#if defined(RVVGEMM_HAS_RVV)
#define RVV(...) (&(__VA_ARGS__))
#else
#define RVV(...) nullptr
#endif

namespace rvvgemm::rvv {

extern const Backend kBackend;
extern const SharedRoutines kSharedRoutines;
extern const TileTable kF32Tiles, kBf16Tiles, kF16Tiles, kF16ConvertingTiles, kI8Tiles, kI16Tiles,
    kI8PairedTiles, kI4GroupedTiles, kI8GroupedTiles, kPlainF32Tiles, kPlainBf16Tiles,
    kPlainF16Tiles, kPlainI8Tiles, kPlainI4GroupedTiles, kBf16WideningTiles;
extern const TileTable kW8a8SlabTiles, kW4a8SlabTiles, kZeroPointSlabTiles, kI4RowTiles,
    kZeroPointRowTiles;
extern const ByBlock<TileTable> kBlockSlabTiles;

template <std::size_t Shard>
struct BlockRows {
  static const ByBlock<TileTable> kTiles, kZvfhTiles;
};
extern template struct BlockRows<0>;
extern template struct BlockRows<1>;
extern template struct BlockRows<2>;

template <std::size_t Shard>
struct BlockStagers {
  static const ByBlock<StageFn> kStagers;
};
extern template struct BlockStagers<0>;
extern template struct BlockStagers<1>;
extern template struct BlockStagers<2>;

// A row needs the address of a function, and the entry of another file's table is no constant.
template <template <std::size_t> class Stagers, class Block>
void stage_through(const StageArgs& args) {
  constexpr std::size_t kIndex = block_index(Block::kId);
  Stagers<kShardOf<Block>>::kStagers[kIndex](args);
}

void unpack_fp32(const UnpackArgs& args);
void unpack_bf16(const UnpackArgs& args);
void unpack_fp16(const UnpackArgs& args);
void unpack_int8(const UnpackArgs& args);
void unpack_int4(const UnpackArgs& given);

void stage_w4a8(const StageArgs& args);
void stage_w4a8_zp(const StageArgs& args);
void stage_w8a8(const StageArgs& args);

void unpack_zvfh(const UnpackArgs& args);
PrepareFn prepare_zvfh(Operand operand, bool quantized);
FinishFn finish_zvfh(bool integer_sums);

TransposeFn transpose_for(std::size_t element_bytes);
TransposeFn transpose_to_fp32_for(rvvgemm_type from);
bool all_finite(const float* values, std::size_t count);
bool all_finite_halves(const std::byte* upper, std::size_t stride, std::size_t count);
void compensate(const std::int8_t* panel, std::size_t k, std::size_t columns, std::int32_t* sums);

double multiply_probe(rvvgemm_dtype dtype, std::size_t rounds);
void read_probe(const std::byte* data, std::size_t bytes, std::size_t streams);

// The rows on slabs, which kernels with a variant share.
constexpr Kernel slab_kernel(rvvgemm_dtype dtype, const SlabForm& form, const TileTable* tiles,
                             StageFn stage, std::size_t block_k = 0) {
  return {.dtype = dtype,
          .method = RVVGEMM_METHOD_SLABS,
          .loop = form.loop(),
          .tiles = tiles,
          .stage = stage,
          .staged_bytes = form.level_bytes(),
          .slabs = form.described(block_k, form.slab())};
}

inline constexpr Kernel kW8a8OnSlabs =
    slab_kernel(RVVGEMM_W8A8, kW8a8Slabs, RVV(kW8a8SlabTiles), RVV(stage_w8a8));
inline constexpr Kernel kW4a8OnSlabs =
    slab_kernel(RVVGEMM_W4A8, kW4a8Slabs, RVV(kW4a8SlabTiles), RVV(stage_w4a8));
inline constexpr Kernel kZeroPointsOnSlabs =
    slab_kernel(RVVGEMM_W4A8_ZP, kZeroPointSlabs, RVV(kZeroPointSlabTiles), RVV(stage_w4a8_zp));
template <class Block>
inline constexpr Kernel kBlockOnSlabs =
    slab_kernel(Block::kId, kSlabsOf<Block>, RVV(kBlockSlabTiles[block_index(Block::kId)]),
                RVV(stage_through<BlockStagers, Block>), Block::kK);

}  // namespace rvvgemm::rvv
