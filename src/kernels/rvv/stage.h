// Decodes a strip of packed weights into slabs (StageArgs), at LMUL 4: a row of int8 is a register.
//
// `Order` says how a slab holds them:
//   kSlab                      its places
//   store_levels(rows, out)    8 rows, in v8 or v16 on; elements are of 8 bits, before and after
//   store_scales(scales, out)  of 32 bits, whatever the elements are
//   store_sub_scales(words, out)  of 16 bits, as the elements are
// Each may use v0 to v7.
#pragma once

#include "backend/routines.h"
#include "formats/w4a8.h"
#include "rvv/planes.h"

namespace rvvgemm::rvv {

template <class Order>
class Stager {
  static constexpr Slab kSlab = Order::kSlab;
  static constexpr size_t kRowsAtOnce = 8;
  static constexpr V kRows{8};      // two sets of them
  static constexpr V kOffsets{26};  // or the codebook

 public:
  RVV_INLINE explicit Stager(const StageArgs& args)
      : args_(args), lanes_(args.lanes), slab_(args.out) {
    set_elements<8, 4>(args.columns);
  }

  template <class Block>
  RVV_INLINE void stage_blocks() {
    const size_t row_stride = args_.in_stride;
    Planes planes{args_.in, row_stride / Block::kBytes};
    for (size_t left = args_.k; left != 0; left -= Block::kK, planes.first += row_stride) {
      // Or the compiler would keep the offset of every plane and every row on the stack.
      if constexpr (Block::kK > kSlabK) {
        asm volatile("" : "+r"(planes.stride), "+r"(lanes_));
      }
      stage_factors<Block>(planes);
      set_elements<8, 4>();
      if constexpr (Block::kWidth == 8) {
        constexpr size_t kFirst = Block::level(0).low.byte;
        copy_levels({planes.at(kFirst), planes.stride});
      } else {
        load_codebook<Block>(kOffsets);
        decode_levels<Block, false>(planes);
      }
      slab_ = place(Block::kK, 0);
    }
  }

  template <bool ZeroPoints>
  RVV_INLINE void stage_int4() {
    const size_t stride = args_.in_stride;
    for (size_t k = 0, group = 0; k < args_.k; ++group) {
      Planes planes{args_.in + group * args_.group_stride, stride};
      vle32(kRows, args_.scales.of(group));
      Order::store_scales(kRows, place(0, kSlab.scales));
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
    return slab_ + (k / kSlabK * kSlab.size + within) * lanes_;
  }

  RVV_INLINE void store_rows(V rows, size_t k) const {
    Order::store_levels(rows, place(k, k % kSlabK * kSlab.level_bytes));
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
    PairDecoder<Block> decoder(planes);
    unrolled<P::kCount / 4>([&](auto batch) RVV_LAMBDA {
      const auto for_four = [](const auto& step) RVV_LAMBDA {
        unrolled<4>([&](auto i) RVV_LAMBDA {
          constexpr size_t kPair = 4 * decltype(batch)::value + i;
          constexpr PairRegisters kOwn = registers_of<P>(kPair);
          step(Index<kPair>{}, kOwn);
        });
      };
      for_four([&](auto pair, const auto& in) RVV_LAMBDA {
        decoder.load_low(in);
        decoder.load_high(pair, in);
      });
      for_four([&](auto pair, const auto& in) RVV_LAMBDA { decoder.split(pair, in); });
      for_four([&](auto pair, const auto& in) RVV_LAMBDA { decoder.lower(pair, in); });
      for_four([&](auto /*pair*/, const auto& in) RVV_LAMBDA { decoder.join(in); });
      if constexpr (batch % 2 == 1) {
        unrolled<ZeroPoints ? 2 * kRowsAtOnce : 0>(
            [](auto row) RVV_LAMBDA { vadd(kRows + row, kRows + row, kOffsets); });
        constexpr size_t kFirst = P::k_of(4 * (batch - 1), 0);
        store_rows(kRows, kFirst);
        store_rows(kRows + kRowsAtOnce, kFirst + (P::kApart == 1 ? kRowsAtOnce : P::kApart));
      }
    });
  }

  template <class P>
  static constexpr PairRegisters registers_of(size_t pair) {
    const V first = kRows + pair % kRowsAtOnce * (P::kApart == 1 ? 2 : 1);
    const V second = first + (P::kApart == 1 ? 1 : kRowsAtOnce);
    const V high{pair % 4 * 2};
    const V own_source = P::kHasHighBits ? high + 1 : second;
    return {
        {first, second}, {high, high + 1}, {P::kOneHighPlane ? own_source : V{24}, {25}}, kOffsets};
  }

  // A slab in which K ends after `count` rows. load_row(out, row) gives each of those.
  template <class LoadRow>
  RVV_INLINE void stage_rest(size_t count, const LoadRow& load_row) const {
    alignas(kCacheLine) std::byte rows[kSlabK * kMaxVlen / 8];  // NOLINT(modernize-avoid-c-arrays)
    for (size_t row = 0; row < kSlabK; ++row) {
      row < count ? load_row(kRows, row) : clear(kRows);
      vs1r(kRows, rows + row * lanes_);
    }
    for (size_t k = 0; k < kSlabK; k += kRowsAtOnce) {
      vl8r(kRows, rows + k * lanes_);
      store_rows(kRows, k);
    }
  }

  // The block's scales, and each slab's sub-scales and mins.
  template <class Block>
  RVV_INLINE void stage_factors(const Planes& planes) const {
    constexpr V kScales{24};
    constexpr V kMins{28};
    load_factor<Block::kScale, 4>(kScales, planes, kRows);
    Order::store_scales(kScales, place(0, kSlab.scales));
    if constexpr (Block::kHasMins) {
      load_factor<Block::kMin, 4>(kMins, planes, kRows);
    }
    if constexpr (Block::kHasParts) {
      unrolled<Block::kK / kSlabK>(
          [&](auto slab) RVV_LAMBDA { stage_parts<Block, slab>(planes, kScales, kMins); });
    } else if constexpr (Block::kHasMins) {
      static_assert(Block::kK == kSlabK);
      add_bias_to_min<Block>(kMins, kScales);
      Order::store_scales(kMins, place(0, kSlab.mins));
    }
  }

  template <class Block, size_t SlabIndex>
  RVV_INLINE void stage_parts(const Planes& planes, V scales, V mins) const {
    constexpr size_t kParts = kSlabK / Block::kPartK;
    static_assert(kParts == 1 || (kParts == 2 && !Block::kHasMins));
    constexpr V kWords{8};  // of two sub-scales, or of one and its sub-min
    set_elements<8, 4>();
    unrolled<kParts>([&](auto i) RVV_LAMBDA {
      load_number<Block::sub_scale(SlabIndex * kParts + i)>(kWords + 2 * i, planes, {12 + 2 * i},
                                                            {13 + 2 * i});
    });
    if constexpr (Block::kHasMins) {
      load_number<Block::sub_min(SlabIndex)>(kWords + 2, planes, {14}, {15});
    }
    set_elements<16, 4>();
    constexpr V kOwnScales{16};
    constexpr V kOwnMins{20};
    if constexpr (Block::kHasMins) {
      vfwcvt(kOwnScales, kWords);
      vfwcvt(kOwnMins, kWords + 2);
    }
    unrolled<kParts>([&](auto i) RVV_LAMBDA {
      Order::store_sub_scales(kWords + 2 * i, place(SlabIndex * kSlabK, kSlab.sub_scales + 2 * i));
    });
    if constexpr (Block::kHasMins) {
      set_elements<32, 4>();
      vfmul(kOwnScales, kOwnScales, scales);
      vfmul(kOwnMins, kOwnMins, mins);
      add_bias_to_min<Block>(kOwnMins, kOwnScales);
      Order::store_scales(kOwnMins, place(SlabIndex * kSlabK, kSlab.mins));
    }
  }

  const StageArgs& args_;
  size_t lanes_;
  std::byte* slab_;
};

}  // namespace rvvgemm::rvv
