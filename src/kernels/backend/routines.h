// The contract between the driver and a back end. A routine allocates nothing, starts no thread and
// knows no schedule. All strides are in bytes.
#pragma once

#include "cpu/target.h"
#include "formats/packing.h"

namespace rvvgemm {

inline constexpr std::array kLmuls{2, 4, 8};
inline constexpr std::array kUnrolls{1, 2, 4, 8};
inline constexpr int kMaxTileRows = 8;

// The form in which a tile reads its activations. `f16` is FP16 or BF16, as they were given.
enum class Operand : std::uint8_t { in_place, f32, f16, i16, i8, u8 };

// A row with one scale is quantised in one call, or else in one that finds the scale and writes
// nothing else, and then one for each part of the row.
enum class RowScale : std::uint8_t { find_and_apply, find, apply };

// A slab is 32 values of k. Some kernels want a scale and a sum of the quantised activations for
// each: the exact sum as an int32, that of each half of the slab as an int16, or the sum times the
// scale.
inline constexpr std::size_t kSlabK = 32;
enum class XSums : std::uint8_t { none, exact, halves, scaled };

// Converts or quantises one row of X, or whole K tiles of it, into its place among the packed
// activations:
//
//   K tile 0                                                K tile 1
//   | row tile 0                        | row tile 1 | ... | row tile 0 ...
//   | r0 r1 .. r5 | r0 r1 .. r5 | ...   |
//     ^^ a cell: consecutive k of one row
//
// so the tiles of one block read them as a single stream.
struct PrepareArgs {
  const std::byte* x;
  const std::int32_t* permutation;  // or null
  std::size_t k;
  std::byte* out;  // the row's first cell
  std::size_t cell_bytes;
  std::size_t cell_stride;
  std::size_t kb;
  std::size_t kb_stride;
  std::size_t group_size;        // 0: one scale for the row
  float* scales;                 // written when quantising floats
  std::size_t scales_pitch = 1;  // in floats, from a group's scale to the next
  RowScale row_scale = RowScale::find_and_apply;
  XSums sums = XSums::none;  // with them, each slab has a scale, and half a pitch later its sum
  ScaleFloors floors = {};
};

// The FP32 scales that a strip's channels have beside their packed weights.
struct GroupScales {
  const float* rows;
  std::size_t pitch;  // in floats
  std::size_t first;  // the group at which the K tile starts
  std::size_t shift;  // groups that share a row of scales, as a power of two

  // `group` counts from the start of the K tile.
  [[gnu::always_inline]] [[nodiscard]] const float* of(std::size_t group) const {
    return rows + ((first + group) >> shift) * pitch;
  }
};

// Decodes one strip of a block into L1, as slabs.
//
//   | 32 rows of levels | numbers | FP32 scales |
//
// A group's scales are in its first slab. The numbers are the slab's FP32 mins, or else its integer
// sub-scales and then its sub-mins, whose FP32 factor takes the place of the scales in the group's
// second slab. Levels past K are zero. A back end orders all of these as its tiles need them. A
// tile should read them as one stream without gaps, since the prefetcher can then bring back
// whatever has left L1.
//
// All kernels of a back end take the same FP32 steps, so a row's bits depend on neither its batch
// nor the schedule. With S the exact sum of a group's products, they are
//
//   sums = fma(float(S) * scale, x_scale, sums)
//   sums = fma(min, x_sum * x_scale, sums)                                        for each FP32 min
//
// or with sub-mins, where M is the exact sum of each times its part's sum of X,
//
//   sums = fma(fma(float(M), min, float(S) * scale), x_scale, sums)
//
// Without a known vector unit, the portable back end rounds each product of an fma.
struct StageArgs {
  const std::byte* in;
  std::size_t in_stride;  // of packed rows
  std::size_t k;
  std::size_t columns;
  std::size_t group_size;
  std::size_t group_stride;
  GroupScales scales;
  std::byte* out;
  std::size_t lanes;
};

// The places in a slab, in bytes for each lane. By default it has the most room that any may need.
struct Slab {
  std::size_t level_bytes;
  std::size_t number_bytes = 4 * sizeof(float);
  std::size_t scale_bytes = 2 * sizeof(float);
  std::size_t numbers = kSlabK * level_bytes;
  std::size_t scales = numbers + number_bytes;
  std::size_t size = scales + scale_bytes;
};

// Widens packed rows into L1. Each becomes as many rows as its blocks have values of k.
struct UnpackArgs {
  const std::byte* in;
  std::size_t in_stride;
  std::size_t rows;
  std::size_t columns;
  std::byte* out;
  std::size_t out_stride;
};

// Lines for a tile to prefetch, each once, `burst` bytes of them in an iteration of its loop.
struct Prefetch {
  const std::byte* begin;
  const std::byte* end;
  std::size_t burst;
};

// sums[rows, columns] = start + x[rows, k] * w[k, columns], in FP32; for W8A8, in int32.
struct TileArgs {
  const std::byte* x;    // packed activations may be read for one iteration past their end
  std::size_t x_stride;  // only for activations in place
  const std::byte* w;
  std::size_t w_stride;
  std::size_t twin_offset;  // from w to the second panel, for a tile that spans two
  bool look_ahead;          // two packed rows after the last may be read; one, if staged
  std::size_t k;
  std::size_t columns;
  const std::byte* start;
  std::size_t start_stride;
  std::byte* sums;
  std::size_t sums_stride;
  Prefetch prefetch;

  // Each group's integer sum is scaled by the weights' scale, then by x_scales[group][row].
  std::size_t group_size;
  std::size_t group_stride;
  GroupScales w_scales;  // unless they are in the blocks or the slabs
  const float* x_scales;

  // Before the last K tile, a variant's tile keeps its sums in an order of its own.
  bool last_k_tile = true;
};

// y = sums + bias; for W8A8, y = float(sums) * (w_scales[column] * x_scales[row]) + bias.
struct FinishArgs {
  const std::byte* sums;
  std::size_t sums_stride;
  std::size_t rows;
  std::size_t columns;
  const float* bias;  // or null
  const float* w_scales;
  const float* x_scales;
  std::byte* y;
  std::size_t y_stride;
};

using PrepareFn = void (*)(const PrepareArgs&);
using UnpackFn = void (*)(const UnpackArgs&);
using StageFn = void (*)(const StageArgs&);
using TileFn = void (*)(const TileArgs&);
using FinishFn = void (*)(const FinishArgs&);

// The tiles of one loop, LMUL and unroll, by rows - 1.
using TileRow = std::array<TileFn, kMaxTileRows>;

struct TileTable {
  std::array<std::array<TileRow, kUnrolls.size()>, kLmuls.size()> tiles;
  std::array<TileRow, kUnrolls.size()> twins;
};

// Loops that find a machine's limits with the tiles' instructions.
struct Probes {
  // Multiplies in registers only, and gives the number of MACs.
  double (*multiply)(rvvgemm_dtype dtype, std::size_t rounds);
  // Reads a multiple of 4096 bytes, as 1, 2 or 4 streams.
  void (*read)(const std::byte* data, std::size_t bytes, std::size_t streams);
};

// Those that all kernels of a back end share.
struct SharedRoutines {
  PrepareFn (*prepare)(Features features, rvvgemm_type x_type, Operand operand, bool quantized);
  FinishFn (*finish)(Features features, rvvgemm_type y_type, bool integer_sums);
  UnpackFn copy;  // of 32-bit words, at unit stride
  PackRoutines packing;
  Probes probes;
};

// In both of these a NaN stays a NaN.
[[gnu::always_inline]] inline float scale_of(float largest, const ScaleFloors& floors) {
  const float scale = largest / kLargestLevel;
  return scale < floors.scale ? floors.scale : scale;
}

[[gnu::always_inline]] inline float inverse_of(float scale, const ScaleFloors& floors) {
  return 1.0F / (scale < floors.divisor ? floors.divisor : scale);
}

}  // namespace rvvgemm
