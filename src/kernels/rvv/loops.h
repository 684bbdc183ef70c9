// The sizes of the RVV loops. The tiles are instantiated from them, so a new tile is a changed
// number.
//
// `mr` is what 32 registers hold beside the weights of this step and the next. For example, FP32 at
// LMUL 4 has 6 x 4 for sums and 2 x 4 for weights. FP16 weights take half, so 7 rows fit.
#pragma once

#include "backend/kernel.h"

namespace rvvgemm::rvv {

inline constexpr Loop kF32Loop{
    .operand = Operand::f32, .sums = Sums::f32, .mr = {8, 6, 2}, .max_unroll = 8, .twin = true};
inline constexpr Loop kBf16Loop{
    .operand = Operand::f32, .sums = Sums::f32, .mr = {0, 6, 2}, .max_unroll = 8, .twin = true};
inline constexpr Loop kF16Loop{
    .operand = Operand::f16, .sums = Sums::f32, .mr = {8, 7, 3}, .max_unroll = 8, .twin = true};
inline constexpr Loop kI8Loop{
    .operand = Operand::i8, .sums = Sums::i32, .mr = {0, 7, 3}, .max_unroll = 8};
inline constexpr Loop kI16Loop{
    .operand = Operand::i8, .sums = Sums::i32, .mr = {0, 7, 3}, .max_unroll = 8};
inline constexpr Loop kI8PairedLoop{
    .operand = Operand::i8, .sums = Sums::i32, .kr = 2, .mr = {0, 1, 1}, .max_unroll = 8};
inline constexpr Loop kI4GroupedLoop{
    .operand = Operand::i8, .sums = Sums::i16, .kr = 2, .mr = {0, 4, 6}, .max_unroll = 8};
inline constexpr Loop kI8GroupedLoop{
    .operand = Operand::i8, .sums = Sums::i16, .mr = {0, 7, 7}, .max_unroll = 8};

// One row, on packed blocks of K values.
template <std::size_t K, Sums S = Sums::i16, XSums X = XSums::none>
inline constexpr Loop kRowLoop{
    .operand = Operand::i8, .sums = S, .kr = K, .mr = {0, 1, 1}, .x_sums = X};

inline constexpr Loop kPlainFloatLoop{
    .operand = Operand::in_place, .sums = Sums::f32, .mr = {0, 4, 1}, .max_unroll = 4};
inline constexpr Loop kPlainI8Loop{
    .operand = Operand::i16, .sums = Sums::i32, .mr = {0, 4, 1}, .max_unroll = 4};
inline constexpr Loop kPlainI4GroupedLoop{
    .operand = Operand::i8, .sums = Sums::f32, .kr = 2, .mr = {0, 4, 2}};

// What a slab holds (StageArgs), and how a tile adds it up (slab_tile.h).
struct SlabForm {
  std::size_t chunk;  // products in an int16; 0 for int16 levels, whose products are int32

  // In a slab. Where a format has parts and a slab no sub-scales, its levels are multiplied by
  // them.
  std::size_t sub_scales = 0;
  std::size_t sub_mins = 0;
  bool mins = false;

  // Only with sub-mins: the slabs of a block, and what the tile must add to each level.
  std::size_t block_slabs = 0;
  int bias = 0;

  bool scaled = true;  // otherwise the sums stay int32 for all of K

  [[nodiscard]] constexpr std::size_t level_bytes() const { return chunk == 0 ? 2 : 1; }

  // As the RVV tiles read it. Integer numbers are int16.
  [[nodiscard]] constexpr Slab slab() const {
    return {level_bytes(), mins ? sizeof(float) : 2 * (sub_scales + sub_mins),
            scaled ? sizeof(float) : 0};
  }

  [[nodiscard]] constexpr SlabFormat described(std::size_t block_k, const Slab& places) const {
    return {block_k, level_bytes(),  sub_scales,    sub_mins,   mins,
            bias,    places.numbers, places.scales, places.size};
  }

  // A tile runs as two of at most 4 rows. That suits a variant whose tile has 8.
  [[nodiscard]] constexpr Loop loop() const {
    const Sums of_words = scaled ? Sums::f32 : Sums::i32;
    return {.operand = Operand::i8,
            .sums = chunk == 0 ? of_words : Sums::i16,
            .kr = kSlabK,
            .mr = {0, 8, 0},
            .x_sums = x_sums()};
  }

  [[nodiscard]] constexpr XSums x_sums() const {
    if (sub_mins != 0) {
      return sub_mins == 1 ? XSums::exact : XSums::halves;
    }
    return mins ? XSums::scaled : XSums::none;
  }
};

inline constexpr SlabForm kW8a8Slabs{.chunk = 0, .scaled = false};
inline constexpr SlabForm kW4a8Slabs{.chunk = 32};
inline constexpr SlabForm kZeroPointSlabs{.chunk = 16};
inline constexpr Loop kSlabLoop = kW4a8Slabs.loop();  // has the sizes of them all

// A chunk of fewer than 8 products costs more to widen than it saves.
template <class Block>
inline constexpr SlabForm kSlabsOf = [] {
  constexpr std::size_t kParts = Block::kHasParts ? kSlabK / Block::kRun : 0;
  SlabForm form{.chunk = Block::kChunk < 8 ? 0 : std::min(Block::kChunk, Block::kRun)};
  form.sub_scales = form.chunk != 0 ? kParts : 0;
  form.mins = Block::kHasMins && !Block::kHasParts;
  if (Block::kHasMins && Block::kHasParts) {
    form.sub_mins = kParts;
    form.block_slabs = Block::kK / kSlabK;
    form.bias = Block::kBias;
  }
  return form;
}();

// A tile for one row widens its sums once, at the end of a block, if that is one slab with one
// scale, and two int16 sums hold it.
template <class Block>
inline constexpr bool kIsShort =
    Block::kK == kSlabK && !Block::kHasParts && (Block::kChunk >= 16 || Block::kWidth == 8);

template <class Block>
inline constexpr Loop kRowLoopOf =
    kRowLoop<Block::kK, (Block::kChunk < 8 ? Sums::f32 : Sums::i16), kSlabsOf<Block>.x_sums()>;

}  // namespace rvvgemm::rvv
