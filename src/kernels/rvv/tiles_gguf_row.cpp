// Tiles for one row of GGUF's formats.
#include "formats/q4_0.h"
#include "formats/q4_k.h"
#include "formats/q5_0.h"
#include "formats/q6_k.h"
#include "formats/q8_0.h"
#include "rvv/routines.h"
#include "rvv/row_tile.h"

namespace rvvgemm::rvv {
namespace {

constexpr V kScales{0};
constexpr V kBlockSums{8};
constexpr V kFirstChunk{16};
constexpr V kSecondChunk{20};
constexpr V kLongSums{24};  // FP32 for all of K, or int32 for a block of 256

// Calls visit(planes, x, x_scales) for each block of a K tile.
template <class Block, size_t ScalesABlock = 1, class Visit>
RVV_INLINE void for_each_block(const TileArgs& args, const Visit& visit) {
  Prefetcher prefetcher(args.prefetch);
  const size_t row_stride = args.w_stride;
  Planes planes{args.w, row_stride / Block::kBytes};
  const float* x_scales = args.x_scales;
  const std::byte* x = args.x;
  const std::byte* const end = x + args.k;
  do {
    prefetcher.burst();
    visit(planes, x, x_scales);
    planes.first += row_stride;
    x += Block::kK;
    x_scales += ScalesABlock;
  } while (x != end);
}

// Each of these three leaves a block's exact sum in kBlockSums, as FP32.
template <int Lmul>
RVV_INLINE void sum_block(Q40Block /*block*/, const Planes& planes, const std::byte* x) {
  multiply_block<Q40Block, 16, Lmul>(planes, x, kFirstChunk, kFirstChunk,
                                     [](auto /*pair*/, auto /*spare*/) {});
  set_elements<16, Lmul>();
  vfwcvt(kBlockSums, kFirstChunk);
}

template <int Lmul>
RVV_INLINE void sum_block(Q50Block /*block*/, const Planes& planes, const std::byte* x) {
  multiply_block<Q50Block, 16, Lmul>(planes, x, kFirstChunk, kSecondChunk,
                                     [](auto /*pair*/, auto /*spare*/) {});
  set_elements<16, Lmul>();
  vwadd(kBlockSums, kFirstChunk, kSecondChunk);
  set_elements<32, Lmul>();
  vfcvt(kBlockSums, kBlockSums);
}

// Two products fit an int16, as in W8A8's paired loop. Four values of k are loaded ahead.
template <int Lmul>
RVV_INLINE void sum_block(Q80Block /*block*/, const Planes& planes, const std::byte* x) {
  constexpr size_t kFirstPlane = Q80Block::level(0).low.byte;
  const std::byte* next = planes.at(kFirstPlane);
  long values[4]{};  // NOLINT(modernize-avoid-c-arrays): see k_loop.h
  const auto load = [&](size_t k) RVV_LAMBDA {
    vle8({k % 4 * 2}, next);
    values[k % 4] = lb(x + k);
    advance(next, planes.stride);
  };
  unrolled<4>(load);
  unrolled<Q80Block::kK>([&](auto k) RVV_LAMBDA {
    const V sums = k % 2 == 0 ? kFirstChunk : kSecondChunk;
    if constexpr (k % 4 < 2) {
      vwmul(sums, {k % 4 * 2}, values[k % 4]);
    } else {
      vwmacc(sums, values[k % 4], {k % 4 * 2});
    }
    if constexpr (k + 4 < Q80Block::kK) {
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
      set_elements<k + 1 < Q80Block::kK ? 8 : 32, Lmul>();
    }
  });
  vfcvt(kBlockSums, kBlockSums);
}

// For blocks of 32 with one scale.
template <class Block, bool Zvfh>
struct ShortBlockRow {
  template <int Lmul>
  RVV_INLINE static void run(const TileArgs& args) {
    set_elements<32, Lmul>(args.columns);
    vle32(kLongSums, args.start);
    for_each_block<Block>(
        args, [](const Planes& planes, const std::byte* x, const float* x_scale) RVV_LAMBDA {
          set_elements<8, Lmul>();
          sum_block<Lmul>(Block{}, planes, x);
          const float scale = flw(x_scale);
          load_half<Lmul, Zvfh>(kScales, planes, Block::kScales[0], kFirstChunk);
          vfmul(kBlockSums, kBlockSums, kScales);
          vfmacc(kLongSums, scale, kBlockSums);
        });
    vse32(kLongSums, args.sums);
  }
};

// Blocks of 256 need all the registers, so the FP32 sums stay in memory. add_block(planes, x,
// x_scales) adds a block up in kLongSums, and leaves it there as FP32, times the weights' scales.
template <class Block, size_t ScalesABlock, int Lmul, class AddBlock>
RVV_INLINE void add_long_blocks(const TileArgs& args, const AddBlock& add_block) {
  const std::byte* start = args.start;
  set_elements<32, Lmul>(args.columns);
  for_each_block<Block, ScalesABlock>(
      args, [&](const Planes& given, const std::byte* x, const float* x_scales) RVV_LAMBDA {
        // Or the compiler would keep the offset of every plane on the stack.
        Planes planes = given;
        asm volatile("" : "+r"(planes.stride));
        clear(kLongSums);
        set_elements<8, Lmul>();
        add_block(planes, x, x_scales);
        vle32(kBlockSums, start);
        vfmacc(kBlockSums, *x_scales, kLongSums);
        vse32(kBlockSums, start = args.sums);
      });
}

// The 6-bit scales multiply the integer sums, and the mins the sums of X.
struct Q4kRow {
  static constexpr size_t kParts = Q4kBlock::kK / kSlabK;

  template <int Lmul>
  RVV_INLINE static void run(const TileArgs& args) {
    add_long_blocks<Q4kBlock, 2 * kParts, Lmul>(
        args, [](const Planes& planes, const std::byte* x, const float* x_scales) RVV_LAMBDA {
          add_levels<Lmul>(planes, x, x_scales + 1);
          add_mins<Lmul>(planes, x_scales + 1);
          load_half<Lmul>(kScales, planes, Q4kBlock::kScales[0], kFirstChunk);
          vfcvt(kLongSums, kLongSums);
          vfcvt(kBlockSums, kBlockSums);
          vfmul(kLongSums, kLongSums, kScales);
          load_half<Lmul>(kScales, planes, Q4kBlock::kScales[1], kFirstChunk);
          vfnmsac(kLongSums, kBlockSums, kScales);
        });
  }

  template <int Lmul>
  RVV_INLINE static void add_levels(const Planes& planes, const std::byte* x, const float* x_sums) {
    multiply_block<Q4kBlock, kSlabK, Lmul>(
        planes, x, kFirstChunk, kSecondChunk, [&](auto pair, SpareRegisters spare) RVV_LAMBDA {
          unrolled<2>([&](auto side) RVV_LAMBDA {
            constexpr size_t kPart = Pairs<Q4kBlock>::k_of(decltype(pair)::value, side) / kSlabK;
            const long offset = 8 * lw(x_sums + 2 * kPart);  // packed levels are less 8
            if constexpr (side == 1) {
              set_elements<8, Lmul>();
            }
            load_number<Q4kBlock::scale(kPart)>(spare.words, planes, spare.bytes, spare.more_bytes);
            set_elements<16, Lmul>();
            vwmacc(kLongSums, spare.words, side == 0 ? kFirstChunk : kSecondChunk);
            vwmacc(kLongSums, offset, spare.words);
          });
        });
  }

  // Into kBlockSums.
  template <int Lmul>
  RVV_INLINE static void add_mins(const Planes& planes, const float* x_sums) {
    unrolled<kParts>([&](auto part) RVV_LAMBDA {
      const long x_sum = lw(x_sums + 2 * part);
      set_elements<8, Lmul>();
      load_number<Q4kBlock::min(part)>(kFirstChunk, planes, {0}, {2});
      set_elements<16, Lmul>();
      if constexpr (part == 0) {
        vwmul(kBlockSums, kFirstChunk, x_sum);
      } else {
        vwmacc(kBlockSums, x_sum, kFirstChunk);
      }
    });
  }
};

// Eight products fit an int16.
struct Q6kRow {
  template <int Lmul>
  RVV_INLINE static void run(const TileArgs& args) {
    add_long_blocks<Q6kBlock, 1, Lmul>(
        args, [](const Planes& planes, const std::byte* x, const float* /*x_scale*/) RVV_LAMBDA {
          multiply_block<Q6kBlock, 8, Lmul>(planes, x, kFirstChunk, kSecondChunk,
                                            [&](auto pair, SpareRegisters spare)
                                                RVV_LAMBDA { scale<Lmul>(planes, pair, spare); });
          load_half<Lmul>(kScales, planes, Q6kBlock::kScales[0], kFirstChunk);
          vfcvt(kLongSums, kLongSums);
          vfmul(kLongSums, kLongSums, kScales);
        });
  }

  // The second side's scales go where the first side's sums were.
  template <int Lmul, size_t Pair>
  RVV_INLINE static void scale(const Planes& planes, Index<Pair> /*pair*/, SpareRegisters spare) {
    constexpr size_t kFirst = Q6kBlock::sub_scale(Pairs<Q6kBlock>::k_of(Pair, 0));
    constexpr size_t kSecond = Q6kBlock::sub_scale(Pairs<Q6kBlock>::k_of(Pair, 1));
    vle8(spare.bytes, planes.at(kFirst));
    vle8(spare.more_bytes, planes.at(kSecond));
    vwmul(spare.words, spare.bytes, 1);
    set_elements<16, Lmul>();
    vwmacc(kLongSums, spare.words, kFirstChunk);
    set_elements<8, Lmul>();
    vwmul(kFirstChunk, spare.more_bytes, 1);
    set_elements<16, Lmul>();
    vwmacc(kLongSums, kFirstChunk, kSecondChunk);
  }
};

template <class Block, bool Zvfh>
using ShortTiles = RowTiles<kRowLoop<32>, ShortBlockRow<Block, Zvfh>>;

}  // namespace

constinit const TileTable kQ40RowTiles = ShortTiles<Q40Block, false>::table();
constinit const TileTable kQ50RowTiles = ShortTiles<Q50Block, false>::table();
constinit const TileTable kQ80RowTiles = ShortTiles<Q80Block, false>::table();
constinit const TileTable kQ40ZvfhRowTiles = ShortTiles<Q40Block, true>::table();
constinit const TileTable kQ50ZvfhRowTiles = ShortTiles<Q50Block, true>::table();
constinit const TileTable kQ80ZvfhRowTiles = ShortTiles<Q80Block, true>::table();
constinit const TileTable kQ4kRowTiles = RowTiles<kRowLoop<256>, Q4kRow>::table();
constinit const TileTable kQ6kRowTiles = RowTiles<kRowLoop<256>, Q6kRow>::table();

}  // namespace rvvgemm::rvv
