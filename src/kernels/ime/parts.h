// What the tiles of both matrix units share. A tile has up to 8 rows, and takes the channels of its
// strip in parts, each of which has slabs of its own:
//
//   | part 0: slab 0 | slab 1 | .. | part 1: slab 0 | ..
//
// A shorter tile multiplies whatever follows its rows as well, and never stores those sums as a
// result. Between K tiles, sums lie as the registers hold them.
#pragma once

#include "backend/tile_table.h"
#include "rvv/loops.h"
#include "rvv/prefetch.h"

namespace rvvgemm::rvv::ime {

inline constexpr size_t kColumnBytes = kMaxTileRows * sizeof(float);  // of sums

// Some channels of a tile.
struct Part {
  size_t rows;
  size_t slabs;
  size_t group_slabs;
  const std::byte* x;
  const float* x_scales;
  const std::byte* w;
  const std::byte* start;
  std::byte* sums;
  const std::byte* x_digits = nullptr;
};

// `Strip` has kLanes, and store_rows(sums, rows, args), which copies sums from the order of the
// registers to rows.
//
// `Parts` has kColumns and kSlabBytes, and multiply(part), which follows a begin(). If it takes
// long blocks one at a time, it also has kXScales, the floats that a row of X has for a block, and
// store_digits(x_scales, rows, out), which writes the kDigitBytes that all parts of a block share.
template <class Strip, class Parts>
struct TilesInParts {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    run_rows(args, Rows);
  }

  static consteval TileTable table() { return TileTableOf<kSlabLoop, TilesInParts>::make(); }

 private:
  static constexpr size_t kPartBytes = Parts::kColumns * kColumnBytes;

  RVV_INLINE static void multiply_parts(Part part, size_t start_step, const TileArgs& args,
                                        Prefetcher& prefetcher) {
    const size_t pitch = (args.k + kSlabK - 1) / kSlabK * Parts::kSlabBytes;
    for (const std::byte* const end = part.sums + args.columns * kColumnBytes; part.sums < end;
         part.w += pitch) {
      prefetcher.burst();
      Parts::multiply(part);
      part.start += start_step;
      part.sums += kPartBytes;
    }
  }

  [[gnu::noinline]] static void run_rows(const TileArgs& args, size_t rows) {
    alignas(kCacheLine)
        std::byte last[Strip::kLanes * kColumnBytes];  // NOLINT(modernize-avoid-c-arrays)
    std::byte* const sums = args.last_k_tile ? last : args.sums;
    const Prefetch lines{args.prefetch.begin, args.prefetch.end,
                         args.prefetch.burst * args.k / kSlabK / (Strip::kLanes / Parts::kColumns)};
    Prefetcher prefetcher(lines);
    Part part{.rows = rows,
              .slabs = (args.k + kSlabK - 1) / kSlabK,
              .group_slabs = args.group_size / kSlabK,
              .x = args.x,
              .x_scales = args.x_scales,
              .w = args.w,
              .start = args.start,
              .sums = sums};
    Parts::begin();
    size_t start_step = args.start_stride == 0 ? 0 : kPartBytes;
    if constexpr (requires { Parts::kXScales; }) {
      alignas(kCacheLine) std::byte digits[Parts::kDigitBytes];  // NOLINT(modernize-avoid-c-arrays)
      part.x_digits = digits;
      part.slabs = part.group_slabs;
      for (size_t left = args.k; left != 0; left -= args.group_size) {
        Parts::store_digits(part.x_scales, rows, digits);
        multiply_parts(part, start_step, args, prefetcher);
        part.x += rows * args.group_size;
        part.x_scales += rows * Parts::kXScales;
        part.w += part.slabs * Parts::kSlabBytes;
        part.start = sums;
        start_step = kPartBytes;
      }
    } else {
      multiply_parts(part, start_step, args, prefetcher);
    }
    if (args.last_k_tile) {
      Strip::store_rows(last, rows, args);
    }
  }
};

}  // namespace rvvgemm::rvv::ime
