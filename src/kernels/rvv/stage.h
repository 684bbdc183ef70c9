// Decodes a strip of packed weights into slabs (StageArgs), at LMUL 4: a row of int8 is a register.
//
// `Order` says how a slab holds them. It is made from the StageArgs, and has kSlab and row_lanes(),
// the lanes that lie together. hide_sizes() makes the compiler forget what it has derived from
// them. Its other functions may use v0 to v7, and find and leave elements of 8 bits, unless they
// store scales.
//   store_levels(rows, out, k) 8 rows from k on, in v8 or v16 on
//   store_scales(scales, out)  of 32 bits, whatever the elements are
//   store_sub_scales<Parts>(rows, out_of)  those of a block, with part p in rows + p. out_of(p) is
//                              its place, and it takes kNumberBytes there
//   store_sub_mins(rows, out_of)  likewise, but a slab's part is in
//                              rows + row_of_sub_min(slab, part), and out_of(slab, within) is a
//                              place in a slab
#pragma once

#include "formats/w4a8.h"
#include "rvv/loops.h"
#include "rvv/planes.h"

namespace rvvgemm::rvv {

template <template <SlabForm> class OrderOf, SlabForm Form>
class Stager {
  using Order = OrderOf<Form>;
  static constexpr Slab kSlab = Order::kSlab;
  static constexpr size_t kRowsAtOnce = 8;
  static constexpr V kRows{8};      // two sets of them
  static constexpr V kOffsets{26};  // or the codebook
  static constexpr V kNumbers{27};  // the sub-scales of both sides of the pairs, and a spare

  // Levels times their sub-scales are negated if they are bytes, since -128 fits one and 128 does
  // not. So is their scale.
  template <class Block>
  static constexpr bool kMultiplies = Block::kHasParts && Form.sub_scales == 0;
  template <class Block>
  static constexpr bool kNegates = kMultiplies<Block> && kSlab.level_bytes == 1;

 public:
  RVV_INLINE explicit Stager(const StageArgs& args) : args_(args), order_(args), slab_(args.out) {
    set_elements<8, 4>(args.columns);
  }

  template <class Block>
  RVV_INLINE void stage_blocks() {
    const size_t row_stride = args_.in_stride;
    Planes planes{args_.in, row_stride / Block::kBytes};
    load_codebook<Block>(kOffsets);
    for (size_t left = args_.k; left != 0; left -= Block::kK, planes.first += row_stride) {
      // Or the compiler would keep the offset of every plane and every row on the stack.
      if constexpr (Block::kK > kSlabK) {
        asm volatile("" : "+r"(planes.stride));
        order_.hide_sizes();
      }
      if constexpr (Block::kWidth == 8) {
        constexpr size_t kFirst = Block::level(0).low.byte;
        copy_levels({planes.at(kFirst), planes.stride});
      } else {
        decode_levels<Block, false>(planes);
      }
      stage_factors<Block>(planes);
      set_elements<8, 4>();
      slab_ = place(Block::kK, 0);
    }
  }

  template <bool ZeroPoints>
  RVV_INLINE void stage_int4() {
    const size_t stride = args_.in_stride;
    for (size_t k = 0, group = 0; k < args_.k; ++group) {
      Planes planes{args_.in + group * args_.group_stride, stride};
      vle32(kRows, args_.scales.of(group));
      order_.store_scales(kRows, place(0, kSlab.scales));
      if constexpr (ZeroPoints) {
        vle8(kOffsets, planes.first - stride);
      }
      for (const size_t end = least(args_.k, k + args_.group_size); k < end; k += kSlabK) {
        if (k + kSlabK <= end) {
          decode_levels<Int4Block, ZeroPoints>(planes);
        } else {
          stage_rest(end - k, [&](V out, size_t row) RVV_LAMBDA {
            load_nibble(out, planes, row);
            if constexpr (ZeroPoints) {
              vadd(out, out, kOffsets);
            }
          });
        }
        planes.first += Int4Block::kBytes * stride;
        slab_ = place(kSlabK, 0);
      }
    }
  }

  RVV_INLINE void stage_int8() {
    Planes planes{args_.in, args_.in_stride};
    size_t left = args_.k;
    for (; left >= kSlabK; left -= kSlabK, planes.first = planes.at(kSlabK)) {
      copy_levels(planes);
      slab_ = place(kSlabK, 0);
    }
    if (left != 0) {
      stage_rest(left, [&](V out, size_t row) RVV_LAMBDA { vle8(out, planes.at(row)); });
    }
  }

 private:
  // In the slab of weight `k`, which counts from the slab at hand.
  [[nodiscard]] RVV_INLINE std::byte* place(size_t k, size_t within) const {
    return slab_ + (k / kSlabK * kSlab.size + within) * order_.row_lanes();
  }

  // The number `index` of the slab of weight `k`.
  [[nodiscard]] RVV_INLINE std::byte* number(size_t k, size_t index) const {
    return place(k, kSlab.numbers + index * Order::kNumberBytes);
  }

  // `Multiplied` rows are multiplied by `factors` first.
  template <bool Multiplied = false>
  RVV_INLINE void store_rows(V rows, size_t k, V factors = {}) const {
    std::byte* const out = place(k, k % kSlabK * kSlab.level_bytes);
    if constexpr (kSlab.level_bytes == 1) {
      unrolled<Multiplied ? kRowsAtOnce : 0>(
          [&](auto row) RVV_LAMBDA { vmul(rows + row, rows + row, factors); });
      order_.store_levels(rows, out, k);
    } else {
      unrolled<2>([&](auto half) RVV_LAMBDA {
        unrolled<4>([&](auto row) RVV_LAMBDA {
          const V levels = rows + 4 * half + row;
          Multiplied ? vwmul({2 * row}, levels, factors) : vwmul({2 * row}, levels, 1);
        });
        vs8r({0}, out + half * 8 * order_.row_lanes());
      });
    }
  }

  RVV_INLINE void copy_levels(const Planes& planes) const {
    FourPointers next(planes.first, planes.stride);
    unrolled<kSlabK>([&](auto k) RVV_LAMBDA {
      vle8(kRows + k % kRowsAtOnce, next[k]);
      if constexpr (k % 4 == 3 && k + 1 < kSlabK) {
        next.advance_all(4 * planes.stride);
      }
      if constexpr ((k + 1) % kRowsAtOnce == 0) {
        store_rows(kRows, k + 1 - kRowsAtOnce);
      }
    });
  }

  // Eight pairs are two sets of rows. Four pairs at a time take each of the decoder's steps.
  template <class Block, bool ZeroPoints>
  RVV_INLINE void decode_levels(const Planes& planes) const {
    using P = Pairs<Block>;
    PairDecoder<Block, 4> decoder(planes);
    constexpr size_t kSecondSet = P::kApart == 1 ? kRowsAtOnce : P::kApart;
    constexpr bool kTwoParts = kSecondSet >= Block::kRun;
    unrolled<P::kCount / 4>([&](auto batch) RVV_LAMBDA {
      constexpr size_t kFirst = P::k_of(batch / 2 * kRowsAtOnce, 0);
      const auto for_four = [](const auto& step) RVV_LAMBDA {
        unrolled<4>([&](auto i) RVV_LAMBDA {
          constexpr size_t kPair = 4 * decltype(batch)::value + i;
          constexpr PairRegisters kOwn = registers_of<Block>(kPair);
          step(Index<kPair>{}, kOwn);
        });
      };
      if constexpr (kMultiplies<Block> && batch % 2 == 0 && kFirst % Block::kRun == 0) {
        unrolled<kTwoParts ? 2 : 1>([&](auto set) RVV_LAMBDA {
          load_multiplier<Block, kFirst + set * kSecondSet>(planes, kNumbers + set);
        });
      }
      for_four([&](auto pair, const auto& in) RVV_LAMBDA {
        decoder.load_low(pair, in);
        decoder.load_high(pair, in);
      });
      for_four([&](auto pair, const auto& in) RVV_LAMBDA { decoder.split(pair, in); });
      for_four([&](auto pair, const auto& in) RVV_LAMBDA { decoder.lower(pair, in); });
      for_four([&](auto /*pair*/, const auto& in) RVV_LAMBDA { decoder.join(in); });
      if constexpr (batch % 2 == 1) {
        constexpr int kUnbias = Form.sub_mins != 0 ? Block::kBias - Form.bias : 0;
        unrolled<ZeroPoints || kUnbias != 0 ? 2 * kRowsAtOnce : 0>([](auto row) RVV_LAMBDA {
          ZeroPoints ? vadd(kRows + row, kRows + row, kOffsets)
                     : vadd(kRows + row, kRows + row, kUnbias);
        });
        store_rows<kMultiplies<Block>>(kRows, kFirst, kNumbers);
        store_rows<kMultiplies<Block>>(kRows + kRowsAtOnce, kFirst + kSecondSet,
                                       kNumbers + (kTwoParts ? 1 : 0));
      }
    });
  }

  template <class Block>
  static constexpr PairRegisters registers_of(size_t pair) {
    constexpr bool kNeighbours = Pairs<Block>::kApart == 1;
    const V first = kRows + pair % kRowsAtOnce * (kNeighbours ? 2 : 1);
    const V second = first + (kNeighbours ? 1 : kRowsAtOnce);
    const V high{pair % 4 * 2};
    const V own_source = kHasHighBits<Block> ? high + 1 : second;
    return {{first, second},
            {high, high + 1},
            {kOneHighPlane<Block> ? own_source : V{24}, {25}},
            kOffsets};
  }

  // The sub-scale of weight `K`.
  template <class Block, size_t K>
  RVV_INLINE static void load_multiplier(const Planes& planes, V out) {
    load_number<Block::sub_scale(K / Block::kPartK), Block::kSignedSubScales>(out, planes,
                                                                              kNumbers + 2);
    if constexpr (kNegates<Block>) {
      vmul(out, out, -1);
    }
  }

  // A slab in which K ends after `count` rows. load_row(out, row) gives each of those.
  template <class LoadRow>
  RVV_INLINE void stage_rest(size_t count, const LoadRow& load_row) const {
    alignas(kCacheLine) std::byte rows[kSlabK * kMaxVlen / 8];  // NOLINT(modernize-avoid-c-arrays)
    for (size_t row = 0; row < kSlabK; ++row) {
      row < count ? load_row(kRows, row) : clear(kRows);
      vs1r(kRows, rows + row * args_.lanes);
    }
    for (size_t k = 0; k < kSlabK; k += kRowsAtOnce) {
      vl8r(kRows, rows + k * args_.lanes);
      store_rows(kRows, k);
    }
  }

  // All that follows the levels: the sub-scales and sub-mins, the scale and the min.
  template <class Block>
  RVV_INLINE void stage_factors(const Planes& planes) const {
    constexpr V kScales{16};
    constexpr V kMins{20};
    if constexpr (Form.sub_scales != 0) {
      constexpr size_t kParts = Block::kK / Block::kPartK;
      unrolled<kParts>([&](auto part) RVV_LAMBDA {
        load_number<Block::sub_scale(part), Block::kSignedSubScales>(kRows + part, planes,
                                                                     kNumbers);
      });
      order_.template store_sub_scales<kParts>(kRows, [this](size_t part) RVV_LAMBDA {
        return number(part * Block::kPartK, part % Form.sub_scales);
      });
    }
    if constexpr (Form.sub_mins != 0) {
      unrolled<Block::kK / Block::kPartK>([&](auto part) RVV_LAMBDA {
        constexpr size_t kRow = Order::row_of_sub_min(part / Form.sub_mins, part % Form.sub_mins);
        load_number<Block::sub_min(part), false>(kRows + kRow, planes, kNumbers);
      });
      order_.store_sub_mins(kRows, [this](size_t slab, size_t within)
                                       RVV_LAMBDA { return place(slab * kSlabK, within); });
    }
    load_factor<4>(kScales, FactorPlanes<Block::kScale>(planes), kRows);
    if constexpr (kNegates<Block>) {
      vfmul(kScales, kScales, -1.0F);
    }
    order_.store_scales(kScales, place(0, kSlab.scales));
    if constexpr (Block::kHasMins) {
      load_factor<4>(kMins, FactorPlanes<Block::kMin>(planes), kRows);
      if constexpr (Form.mins) {
        static_assert(Block::kK == kSlabK);
        add_bias_to_min<Block>(kMins, kScales);
      } else if constexpr (Block::kMinSign < 0) {
        vfmul(kMins, kMins, -1.0F);
      }
      order_.store_scales(kMins, Form.mins ? place(0, kSlab.numbers) : place(kSlabK, kSlab.scales));
    }
  }

  const StageArgs& args_;
  Order order_;
  std::byte* slab_;
};

}  // namespace rvvgemm::rvv
