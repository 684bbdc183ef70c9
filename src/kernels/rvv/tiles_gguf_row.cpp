// Tiles for one row of GGUF's formats, which follow from each block's traits. They take the FP32
// steps of the tiles on slabs (StageArgs).
#include "rvv/routines.h"
#include "rvv/row_tile.h"

namespace rvvgemm::rvv {
namespace {

constexpr V kScales{0};
constexpr V kBlockSums{8};
constexpr V kFirstChunk{16};
constexpr V kSecondChunk{20};
constexpr V kLongSums{24};  // FP32 for all of K, or int32 for a long block

// Calls visit(planes, x, x_scales) for each block of a K tile.
template <class Block, class Visit>
RVV_INLINE void for_each_block(const TileArgs& args, const Visit& visit) {
  Prefetcher prefetcher(args.prefetch);
  const size_t row_stride = args.w_stride;
  Planes planes{args.w, row_stride / Block::kBytes, args.columns};
  const float* x_scales = args.x_scales;
  const std::byte* x = args.x;
  const std::byte* const end = x + args.k;
  do {
    prefetcher.burst();
    visit(planes, x, x_scales);
    planes.first += row_stride;
    x += Block::kK;
    x_scales += Block::kHasMins ? 2 * Block::kK / kSlabK : 1;
  } while (x != end);
}

// Each of these two leaves a block's exact sum in kBlockSums, as FP32.
template <class Block, int Lmul>
RVV_INLINE void sum_pairs(const Planes& planes, const std::byte* x) {
  constexpr bool kOneChunk = Block::kChunk >= Block::kK;
  multiply_block<Block, Block::kK / 2, Lmul>(planes, x, kFirstChunk,
                                             kOneChunk ? kFirstChunk : kSecondChunk,
                                             [](auto /*pair*/, auto /*spare*/) {});
  set_elements<16, Lmul>();
  if constexpr (kOneChunk) {
    vfwcvt(kBlockSums, kFirstChunk);
  } else {
    vwadd(kBlockSums, kFirstChunk, kSecondChunk);
    set_elements<32, Lmul>();
    vfcvt(kBlockSums, kBlockSums);
  }
}

// Two products fit an int16, as in W8A8's paired loop. Four values of k are loaded ahead.
template <class Block, int Lmul>
RVV_INLINE void sum_bytes(const Planes& planes, const std::byte* x) {
  constexpr size_t kFirstPlane = Block::level(0).low.byte;
  const std::byte* next = planes.at(kFirstPlane);
  long values[4]{};  // NOLINT(modernize-avoid-c-arrays): see k_loop.h
  const auto load = [&](size_t k) RVV_LAMBDA {
    vle8({k % 4 * 2}, next);
    values[k % 4] = lb(x + k);
    advance(next, planes.stride);
  };
  unrolled<4>(load);
  unrolled<Block::kK>([&](auto k) RVV_LAMBDA {
    const V sums = k % 2 == 0 ? kFirstChunk : kSecondChunk;
    if constexpr (k % 4 < 2) {
      vwmul(sums, {k % 4 * 2}, values[k % 4]);
    } else {
      vwmacc(sums, values[k % 4], {k % 4 * 2});
    }
    if constexpr (k + 4 < Block::kK) {
      load(k + 4);
    }
    if constexpr (k % 4 == 3) {
      set_elements<16, Lmul>();
      if constexpr (k < 4) {
        vwadd(kBlockSums, kFirstChunk, kSecondChunk);
      } else {
        vwadd_to(kBlockSums, kFirstChunk);
        vwadd_to(kBlockSums, kSecondChunk);
      }
      set_elements<k + 1 < Block::kK ? 8 : 32, Lmul>();
    }
  });
  vfcvt(kBlockSums, kBlockSums);
}

// The FP32 sums stay in registers.
template <class Block, bool Zvfh>
struct ShortRow {
  template <int Lmul>
  RVV_INLINE static void run(const TileArgs& args) {
    set_elements<32, Lmul>(args.columns);
    vle32(kLongSums, args.start);
    for_each_block<Block>(
        args, [](const Planes& planes, const std::byte* x, const float* x_scale) RVV_LAMBDA {
          const FactorPlanes<Block::kScale> scales(planes);
          const FactorPlanes<Block::kMin> mins(planes);
          set_elements<8, Lmul>();
          if constexpr (Block::kWidth == 8) {
            sum_bytes<Block, Lmul>(planes, x);
          } else {
            sum_pairs<Block, Lmul>(planes, x);
          }
          const float scale = flw(x_scale);
          load_factor<Lmul, Zvfh>(kScales, scales, kFirstChunk);
          vfmul(kBlockSums, kBlockSums, kScales);
          vfmacc(kLongSums, scale, kBlockSums);
          if constexpr (Block::kHasMins) {
            const float x_sum = flw(x_scale + 1);
            load_factor<Lmul, Zvfh>(kBlockSums, mins, kFirstChunk);
            add_bias_to_min<Block>(kBlockSums, kScales);
            vfmacc(kLongSums, x_sum, kBlockSums);
          }
        });
    vse32(kLongSums, args.sums);
  }
};

// A block's int32 sums need the last free registers, so the FP32 sums stay in memory. Sub-scales
// multiply the chunks, and sub-mins the exact sums of X.
template <class Block>
class LongRow {
  using P = Pairs<Block>;

  // If the sides of a pair share a sub-scale they share a chunk, and it stays in kSecondChunk.
  static constexpr bool kOneChunk = Block::kHasParts && P::kApart < Block::kPartK;
  static constexpr size_t kChunk = std::min({Block::kChunk / (kOneChunk ? 2 : 1), P::kCount,
                                             Block::kHasParts ? Block::kPartK : Block::kK});
  static_assert(kOneHighPlane<Block> && kChunk <= P::kApart);
  static_assert(!Block::kHasMins || (Block::kHasParts && !kOneChunk));
  static_assert(Block::kBias == 0 || Block::kPartK == kSlabK);

 public:
  // It is too long to compile twice, so it asks at each block whether it has Zvfh.
  template <int Lmul>
  [[gnu::noinline]] static void multiply(const TileArgs& args, bool zvfh) {
    const std::byte* start = args.start;
    set_elements<32, Lmul>(args.columns);
    for_each_block<Block>(
        args, [&](const Planes& given, const std::byte* x, const float* x_scales) RVV_LAMBDA {
          // Or the compiler would keep the offset of every plane on the stack.
          Planes planes = given;
          asm volatile("" : "+r"(planes.stride));
          const FactorPlanes<Block::kScale> scales(planes);
          const FactorPlanes<Block::kMin> mins(planes);
          clear(kLongSums);
          set_elements<8, Lmul>();
          multiply_block<Block, kChunk, Lmul>(
              planes, x, kFirstChunk, kOneChunk ? kFirstChunk : kSecondChunk,
              [&](auto pair, SpareRegisters spare)
                  RVV_LAMBDA { add_chunks<Lmul>(planes, pair, spare, x_scales + 1); });
          unrolled<Block::kHasMins ? Block::kK / Block::kRun / 2 : 0>(
              [&](auto two) RVV_LAMBDA { add_sub_mins<Lmul, 2 * two>(planes, x_scales + 1); });
          zvfh ? scale_block<Lmul, true>(scales, mins) : scale_block<Lmul, false>(scales, mins);
          vle32(kBlockSums, start);
          vfmacc(kBlockSums, *x_scales, kLongSums);
          vse32(kBlockSums, start = args.sums);
        });
  }

 private:
  static constexpr Bits sub_scale_of(size_t pair, size_t side) {
    return Block::sub_scale(P::k_of(pair, side) / Block::kPartK);
  }

  // Into kLongSums.
  template <int Lmul, size_t Pair>
  RVV_INLINE static void add_chunks(const Planes& planes, Index<Pair> /*pair*/,
                                    SpareRegisters spare, const float* x_sums) {
    if constexpr (!Block::kHasParts) {
      set_elements<16, Lmul>();
      vwadd_to(kLongSums, kFirstChunk);
      vwadd_to(kLongSums, kSecondChunk);
    } else if constexpr (kOneChunk) {
      if constexpr (P::k_of(Pair, 0) % Block::kPartK == 0) {
        load_number<sub_scale_of(Pair, 0), Block::kSignedSubScales>(spare.bytes, planes,
                                                                    spare.more_bytes);
        vwmul(kSecondChunk, spare.bytes, 1);
      }
      set_elements<16, Lmul>();
      vwmacc(kLongSums, kSecondChunk, kFirstChunk);
    } else {
      add_side<Lmul, Pair, 0>(planes, spare, x_sums);
      set_elements<8, Lmul>();
      add_side<Lmul, Pair, 1>(planes, spare, x_sums);
    }
  }

  // Where each side's sub-scale is one field, both are loaded ahead.
  template <int Lmul, size_t Pair, size_t Side>
  RVV_INLINE static void add_side(const Planes& planes, SpareRegisters spare, const float* x_sums) {
    constexpr Bits kSecond = sub_scale_of(Pair, 1);
    constexpr bool kAhead = sub_scale_of(Pair, 0).high.width == 0 && kSecond.high.width == 0;
    constexpr size_t kFirstK = P::k_of(Pair, Side);
    constexpr Bits kBits = sub_scale_of(Pair, Side);
    constexpr bool kBiased = Block::kBias != 0 && kFirstK % kSlabK == 0;
    // As much of the bias as fits an int16 goes with the sum of X, and the rest with the sub-scale.
    constexpr int kWithX = std::clamp<int>(Block::kBias, 1, Block::kProductsInAWord / kSlabK);
    const long x_sum = kBiased ? kWithX * lw(x_sums + kFirstK / kSlabK * 2) : 0;
    const V low = kAhead && Side == 1 ? spare.more_bytes : spare.bytes;
    if constexpr (Side == 0 || !kAhead) {
      vle8(low, planes.at(kBits.low.byte));
    }
    if constexpr (Side == 0 && kAhead) {
      vle8(spare.more_bytes, planes.at(kSecond.low.byte));
    }
    read_number<kBits, Block::kSignedSubScales>(planes, low, spare.more_bytes);
    vwmul(spare.words, low, 1);
    set_elements<16, Lmul>();
    vwmacc(kLongSums, spare.words, Side == 0 ? kFirstChunk : kSecondChunk);
    if constexpr (kBiased) {
      if constexpr (kWithX != Block::kBias) {
        vmul(spare.words, spare.words, Block::kBias / kWithX);
      }
      vwmacc(kLongSums, x_sum, spare.words);
    }
  }

  // Into kBlockSums, of two parts, so that neither waits for its load.
  template <int Lmul, size_t First>
  RVV_INLINE static void add_sub_mins(const Planes& planes, const float* x_sums) {
    long sums[2]{};  // NOLINT(modernize-avoid-c-arrays): see k_loop.h
    set_elements<8, Lmul>();
    unrolled<2>([&](auto i) RVV_LAMBDA {
      vle8({4 * i}, planes.at(Block::sub_min(First + i).low.byte));
      sums[i] = load_x_sum<kSlabK / Block::kPartK>(x_sums, First + i, 2);
    });
    unrolled<2>([&](auto i) RVV_LAMBDA {
      read_number<Block::sub_min(First + i), false>(planes, {4 * i}, {4 * i + 2});
    });
    vwmul(kFirstChunk, {0}, 1);
    vwmul(kSecondChunk, {4}, 1);
    set_elements<16, Lmul>();
    First == 0 ? vwmul(kBlockSums, kFirstChunk, sums[0]) : vwmacc(kBlockSums, sums[0], kFirstChunk);
    vwmacc(kBlockSums, sums[1], kSecondChunk);
  }

  // Turns kLongSums into FP32, with the block's scale and its mins.
  template <int Lmul, bool Zvfh>
  RVV_INLINE static void scale_block(const FactorPlanes<Block::kScale>& scales,
                                     const FactorPlanes<Block::kMin>& mins) {
    load_factor<Lmul, Zvfh>(kScales, scales, kFirstChunk);
    vfcvt(kLongSums, kLongSums);
    if constexpr (Block::kHasMins) {
      vfcvt(kBlockSums, kBlockSums);
    }
    vfmul(kLongSums, kLongSums, kScales);
    if constexpr (Block::kHasMins) {
      load_factor<Lmul, Zvfh>(kScales, mins, kFirstChunk);
      Block::kMinSign < 0 ? vfnmsac(kLongSums, kBlockSums, kScales)
                          : vfmacc(kLongSums, kBlockSums, kScales);
    }
  }
};

template <class Block, bool Zvfh>
struct LongRowWith {
  template <int Lmul>
  RVV_INLINE static void run(const TileArgs& args) {
    LongRow<Block>::template multiply<Lmul>(args, Zvfh);
  }
};

// Zvfh widens a scale in fewer steps.
template <size_t Shard, bool Zvfh>
constexpr auto kTables = by_block_in_shard<TileTable, Shard>([]<class Block>(Block) {
  using Row = std::conditional_t<kIsShort<Block>, ShortRow<Block, Zvfh>, LongRowWith<Block, Zvfh>>;
  return RowTiles<kRowLoopOf<Block>, Row>::table();
});

}  // namespace

template <size_t Shard>
constinit const ByBlock<TileTable> BlockRows<Shard>::kTiles = kTables<Shard, false>;
template <size_t Shard>
constinit const ByBlock<TileTable> BlockRows<Shard>::kZvfhTiles = kTables<Shard, true>;

template struct BlockRows<RVVGEMM_SHARD>;

}  // namespace rvvgemm::rvv
