// The contract for a tile of your own on one of GGUF's block formats, on RVV. examples/ has a whole
// one of each kind.
//
// The library quantises X, and decodes the weights of the tile's channels into L1 as slabs, each of
// 32 values of k. The tile multiplies the two, and adds the products to its FP32 sums:
//
//   using Call = rvvgemm::BlockCall<RVVGEMM_Q4_0>;   // or MatrixCall, for the K1's matrix unit
//   template <int Rows> void tile(const Call& call) { ... }
//   RVVGEMM_TILE(tile, 4, 4);  // up to 4 rows; the LMUL is always 4
//
// sum_of() below says what it must compute, and the functions that it calls say where each number
// lies. They are too slow for a real tile, which knows its format and walks through the slabs.
#pragma once

#include "rvvgemm/tile.h"

namespace rvvgemm {

// What a format's slabs hold, besides a scale for each block. A level is a weight's integer. A
// sub-scale multiplies the levels of a slab, or of half of one, and "folded" means that this has
// been done. A min is an offset for each weight of a block, and a sub-min multiplies it likewise.
//
//   format             BlockCall                                MatrixCall
//   Q4_0, Q5_0, MXFP4  int8 levels                              the same
//   Q8_0, IQ4_NL       int16 levels                             int8 levels
//   Q4_1, Q5_1         a min                                    the same
//   Q2_K               2 sub-scales, 2 sub-mins                 folded, 2 sub-mins
//   Q3_K               2 sub-scales                             folded
//   Q4_K, Q5_K         a sub-scale, a sub-min, a bias of 8, 16  the same, without a bias
//   Q6_K               2 sub-scales                             the same
//   IQ4_XS             int16 levels, folded                     a sub-scale
struct SlabFormat {
  std::size_t block_k;      // the weights that share a scale
  std::size_t level_bytes;  // 1 or 2, of a signed level
  std::size_t sub_scales;   // in a slab: 0 to 2. With 0, the levels include any that there are
  std::size_t sub_mins;     // likewise
  bool mins;                // each slab is a block with an FP32 min
  int bias;                 // to be added to each level
  std::size_t numbers;      // these three are places in a slab, in bytes for each of its channels
  std::size_t scales;
  std::size_t size;
};

// `k` is a multiple of the block, and `columns` is always VLEN / 8; the channels beyond N hold
// anything. `w_stride` is the bytes from a slab to the next.
//
// To load ahead, a tile may read 128 bytes past `x`, 8 floats past `x_scales`, and one slab past
// `w`.
template <bool OnUnit>
struct SlabOperands : TileOperands<std::int8_t, std::byte, float> {
  static constexpr std::size_t kSlabK = 32;

  const float* x_scales;
  bool last;  // no more of K follows
  const SlabFormat* format;

  // Rows take turns at 8 values of k, which lie within +-127.
  [[nodiscard]] int x_at(std::size_t rows, std::size_t r, std::size_t i) const {
    return x[(i / 8 * rows + r) * 8 + i % 8];
  }

  // Each block has a scale for each row. If the format has mins or sub-mins, each slab has those,
  // and then the sum of each row's 32 values: times the scale as a float for mins, an int32 for one
  // sub-min, and an int16 of each half for two.
  [[nodiscard]] const float* x_scales_of(std::size_t rows, std::size_t i) const {
    const bool has_sums = format->mins || format->sub_mins != 0;
    return x_scales + rows * (has_sums ? 2 * (i / kSlabK) : i / format->block_k);
  }

  // The unit's slabs have 8 channels, and all those of 8 channels come before the next 8.
  [[nodiscard]] const std::byte* place(std::size_t c, std::size_t i, std::size_t within) const {
    return OnUnit ? w + (c / 8 * k + i) / kSlabK * w_stride + within * 8
                  : w + i / kSlabK * w_stride + within * columns;
  }

  // RVV's slab has a row for each k. The unit's has 8 values of k for each channel in turn.
  [[nodiscard]] int level(std::size_t c, std::size_t i) const {
    const std::byte* const levels = place(c, i, 0);
    const std::size_t row = i % kSlabK;
    const std::size_t index = OnUnit ? row / 8 * 64 + c % 8 * 8 + row % 8 : row * columns + c;
    return format->bias + (format->level_bytes == 1 ? read<std::int8_t>(levels, index)
                                                    : read<std::int16_t>(levels, index));
  }

  // For the unit, each 4 channels come twice, as a register of its sums has two rows of 4.
  template <class Number>
  [[nodiscard]] Number number(std::size_t c, std::size_t i, std::size_t within) const {
    return read<Number>(place(c, i, within), OnUnit ? c % 8 / 4 * 8 + c % 4 : c);
  }

  // These two are for the block that starts at i.
  [[nodiscard]] float scale(std::size_t c, std::size_t i) const {
    return number<float>(c, i, format->scales);
  }
  [[nodiscard]] float min(std::size_t c, std::size_t i) const {
    return format->mins ? number<float>(c, i, format->numbers) : scale(c, i + kSlabK);
  }

  // The unit has each less the next of its block. So its tile can multiply them by the sum of all
  // products so far, and need not clear that in between.
  [[nodiscard]] int sub_scale(std::size_t c, std::size_t i) const {
    const std::size_t run = kSlabK / format->sub_scales;
    if (!OnUnit) {
      return number<std::int16_t>(c, i, format->numbers + i % kSlabK / run * 2);
    }
    int sum = 0;
    for (std::size_t at = i; at / format->block_k == i / format->block_k; at += run) {
      sum += number<std::int32_t>(c, at, format->numbers + at % kSlabK / run * 8);
    }
    return sum;
  }

  // The unit has them as 16 more rows of levels, where slabs 2 and 3 of the block have no scales.
  [[nodiscard]] int sub_min(std::size_t c, std::size_t i) const {
    const std::size_t part = i % kSlabK * format->sub_mins / kSlabK;
    if (!OnUnit) {
      return number<std::int16_t>(c, i, format->numbers + (format->sub_scales + part) * 2);
    }
    const std::size_t slab = i % format->block_k / kSlabK;
    const std::size_t first = i - i % format->block_k;
    return read<std::int8_t>(place(c, first + (2 + slab % 2) * kSlabK, format->scales),
                             c % 8 * 8 + slab / 2 % 2 * 4 + part * 2 + slab / 4);
  }

  // What belongs in sums[r * sums_stride + c].
  [[nodiscard]] float sum_of(std::size_t rows, std::size_t r, std::size_t c) const {
    float sum = start[r * start_stride + c];
    for (std::size_t first = 0; first < k; first += format->block_k) {
      int products = 0;
      int mins = 0;
      for (std::size_t i = first; i < first + format->block_k; ++i) {
        products +=
            x_at(rows, r, i) * level(c, i) * (format->sub_scales != 0 ? sub_scale(c, i) : 1);
        mins += format->sub_mins != 0 ? x_at(rows, r, i) * sub_min(c, i) : 0;
      }
      const float* const of_x = x_scales_of(rows, first) + r;
      float scaled = static_cast<float>(products) * scale(c, first);
      if (format->sub_mins != 0) {
        scaled = __builtin_fmaf(static_cast<float>(mins), min(c, first), scaled);
      }
      sum = __builtin_fmaf(scaled, of_x[0], sum);
      sum = format->mins ? __builtin_fmaf(min(c, first), of_x[rows], sum) : sum;
    }
    return sum;
  }

 private:
  template <class Number>
  static Number read(const std::byte* numbers, std::size_t index) {
    Number value;
    __builtin_memcpy(&value, numbers + index * sizeof value, sizeof value);
    return value;
  }
};

template <rvvgemm_dtype Dtype>
struct BlockCall : SlabOperands<false> {};

// It runs only on a core with the matrix unit, where VLEN is 256. The other cores run the library's
// RVV tile on the same call, so the result must have the very bits of sum_of().
//
// `start` and `sums` always have room for 8 rows. Unless `last` is set, the tile may leave its sums
// there in any order, and finds them so in the next `start`.
template <rvvgemm_dtype Dtype>
struct MatrixCall : SlabOperands<true> {};

namespace user {

template <class Call, rvvgemm_dtype Dtype, Form Of>
struct KindOnSlabs {
  static constexpr rvvgemm_dtype kDtype = Dtype;
  static constexpr Form kForm = Of;

  [[gnu::always_inline]] static void fill(Call& call, const Operands& given) {
    fill_common(call, given.common);
    call.x_scales = given.x_scales;
    call.last = given.last != 0;
    call.format = given.format;
  }
};

template <rvvgemm_dtype Dtype>
struct Kind<BlockCall<Dtype>> : KindOnSlabs<BlockCall<Dtype>, Dtype, Form::blocks> {};
template <rvvgemm_dtype Dtype>
struct Kind<MatrixCall<Dtype>> : KindOnSlabs<MatrixCall<Dtype>, Dtype, Form::unit> {};

}  // namespace user
}  // namespace rvvgemm
