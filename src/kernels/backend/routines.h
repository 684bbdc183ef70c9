// The contract between the driver and a back end. A routine allocates nothing, starts no thread and
// knows no schedule. All strides are in bytes.
#pragma once

#include "cpu/target.h"
#include "formats/packing.h"

namespace rvvgemm {

inline constexpr std::array kLmuls{2, 4, 8};
inline constexpr std::array kUnrolls{1, 2, 4, 8};
inline constexpr int kMaxTileRows = 8;

// The form in which a tile reads its activations.
enum class Operand : std::uint8_t { in_place, f32, f16, i16, i8, u8 };

// A row with one scale is quantised in one call, or else in one that finds the scale and writes
// nothing else, and then one for each part of the row.
enum class RowScale : std::uint8_t { find_and_apply, find, apply };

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

  // W4A8: each group's integer sum is scaled by w_scales[group][column] * x_scales[group][row].
  std::size_t group_size;
  std::size_t group_stride;
  const float* w_scales;
  std::size_t w_scales_pitch;  // in floats; that of x_scales is the tile's rows
  const float* x_scales;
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

// In all of these a NaN stays a NaN.
[[gnu::always_inline]] inline float row_scale_of(float largest) {
  return (largest < kByRow.least_magnitude ? kByRow.least_magnitude : largest) / kLargestLevel;
}

[[gnu::always_inline]] inline float group_scale_of(float largest) {
  const float scale = largest / kLargestLevel;
  return scale < kByGroup.least_scale ? kByGroup.least_scale : scale;
}

[[gnu::always_inline]] inline float inverse_of(float scale) {
  return 1.0F / (scale < kLeastDivisor ? kLeastDivisor : scale);
}

}  // namespace rvvgemm
