// What the tiles for one row of grouped integer weights have in common. They decode packed blocks
// in registers, since no weight is used twice.
//
// Registers are numbered for LMUL 8, where bytes take 2, int16 4 and FP32 8. LMUL 4 leaves gaps.
#pragma once

#include "backend/tile_table.h"
#include "rvv/loops.h"
#include "rvv/planes.h"
#include "rvv/prefetch.h"

namespace rvvgemm::rvv {

// The decoder has v0 to v15, or v0 to v9 if levels are plain fields. Even and odd pairs take
// turns.
RVV_INLINE constexpr PairRegisters registers_of_pair(size_t pair) {
  return {{{pair % 2 * 4}, {pair % 2 * 4 + 2}}, {{12}, {14}}, {{8}, {10}}, {10}};
}

// Those that are free at the end of a chunk, unless a pair's high bits lie in two planes.
struct SpareRegisters {
  V words;
  V bytes;
  V more_bytes;
};

// Multiplies a block by x, with elements of 8 bits. Each side of the pairs has int16 sums, which
// may be the same. After each `Chunk` pairs, which is all that those hold, it calls
// take(Index<first pair>, spare), which may leave other elements set.
template <class Block, size_t Chunk, int Lmul, class Take>
RVV_INLINE void multiply_block(const Planes& planes, const std::byte* x, V first_sums,
                               V second_sums, const Take& take) {
  using P = Pairs<Block>;
  constexpr size_t kEarlySide = kHasHighBits<Block> ? 0 : 1;
  PairDecoder<Block, Lmul> decoder(planes);
  load_codebook<Block>(registers_of_pair(0).codebook);
  decoder.load_low(Index<0>{}, registers_of_pair(0));
  decoder.load_high(Index<0>{}, registers_of_pair(0));
  long values[]{lb(x), lb(x + P::kApart)};  // NOLINT(modernize-avoid-c-arrays): see k_loop.h
  const auto multiply = [&](size_t pair, size_t side) RVV_LAMBDA {
    const V sums = side == 0 ? first_sums : second_sums;
    const V levels = registers_of_pair(pair).levels[side];
    if (pair % Chunk == 0 && (side == kEarlySide || first_sums.number != second_sums.number)) {
      vwmul(sums, levels, values[side]);
    } else {
      vwmacc(sums, values[side], levels);
    }
    if (pair + 1 < P::kCount) {
      values[side] = lb(x + P::k_of(pair + 1, side));
    }
  };

  // The products of the pair before hide the latency of this one's steps.
  unrolled<P::kCount + 1>([&](auto pair) RVV_LAMBDA {
    constexpr PairRegisters kOwn = registers_of_pair(pair);
    constexpr bool kDecodes = pair < P::kCount;
    const auto multiply_last = [&](size_t side) RVV_LAMBDA {
      if constexpr (pair != 0) {
        multiply(pair - 1, side);
      }
    };
    if constexpr (kDecodes) {
      decoder.split(pair, kOwn);
    }
    multiply_last(kEarlySide);
    if constexpr (pair + 1 < P::kCount) {
      decoder.load_low(Index<pair + 1>{}, registers_of_pair(pair + 1));
    }
    if constexpr (kDecodes && kHasHighBits<Block>) {
      decoder.lower(pair, kOwn);
    }
    multiply_last(1 - kEarlySide);
    if constexpr (pair + 1 < P::kCount) {
      decoder.load_high(Index<pair + 1>{}, registers_of_pair(pair + 1));
    }
    if constexpr (kDecodes && kHasHighBits<Block>) {
      decoder.join(kOwn);
    } else if constexpr (kDecodes) {
      decoder.lower(pair, kOwn);
    }
    if constexpr (pair != 0 && pair % Chunk == 0) {
      constexpr PairRegisters kLast = registers_of_pair(pair - 1);
      take(
          Index<pair - Chunk>{},
          SpareRegisters{kOwn.high_bits[0], kHasHighBits<Block> ? kOwn.sources[1] : kLast.levels[0],
                         kLast.levels[1]});
      if constexpr (kDecodes) {
        set_elements<8, Lmul>();
      }
    }
  });
}

// A table whose tile is `Row::run<Lmul>`.
template <const Loop& L, class Row>
struct RowTiles {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    Row::template run<Lmul>(args);
  }

  static consteval TileTable table() { return TileTableOf<L, RowTiles>::make(); }
};

}  // namespace rvvgemm::rvv
