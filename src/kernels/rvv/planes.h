// Reads the numbers in one packed row of blocks, for the channels of a strip (formats/blocks.h).
// Shifts are written as products, since the X60 multiplies twice as fast as it shifts.
#pragma once

#include <bit>

#include "backend/routines.h"
#include "formats/blocks.h"
#include "rvv/assembly.h"

namespace rvvgemm::rvv {

struct Planes {
  const std::byte* first;
  size_t stride;

  [[nodiscard]] RVV_INLINE const std::byte* at(size_t plane) const {
    return first + plane * stride;
  }
};

// From bytes to FP32: a block's finite scale or min. `spare` is as large as `out`.
template <Factor F, int Lmul, bool Zvfh = false>
RVV_INLINE void load_factor(V out, const Planes& planes, V spare) {
  constexpr size_t kLow = Lmul / 2;
  constexpr size_t kHigh = kLow + Lmul / 4;
  vle8(spare + kLow, planes.at(F.byte));
  if constexpr (F.type == Factor::Type::power_of_two) {
    // The bits of a normal float, or those of a subnormal one, which are more for 0 and 1 alone.
    static_assert(Factor::kExponentBias == 128);
    set_elements<32, Lmul>();
    vzext4(out, spare + kLow);
    vadd(spare, out, 1);
    vadd(out, out, -1);
    vmul(spare, spare, 1 << 21);
    vmul(out, out, 1 << 23);
    vmax(out, out, spare);
    return;
  }
  vle8(spare + kHigh, planes.at(F.byte + 1));
  set_elements<8, Lmul>();
  vwaddu(spare, spare + kLow, spare + kHigh);
  vwmaccu(spare, UINT8_MAX, spare + kHigh);
  set_elements<16, Lmul>();
  if constexpr (Zvfh) {
    constexpr std::uint32_t kBoxedOne = 0xffff'3c00;
    vfwmul(out, spare, std::bit_cast<float>(kBoxedOne));
    set_elements<32, Lmul>();
  } else {  // in FP32's bit positions it is too small by 2^112, subnormal or not
    vwmul(out, spare, 1 << 13);
    set_elements<32, Lmul>();
    vand(out, out, 0x8fff'ffff);
    vfmul(out, out, 0x1p112F);
  }
}

// With elements of 32 bits: turns a block's or a part's min into what a slab holds, which also has
// what packing took off the levels.
template <class Block>
RVV_INLINE void add_bias_to_min(V min, V scale) {
  constexpr float kBias = Block::kBias;
  Block::kMinSign < 0 ? vfmsac(min, kBias, scale) : vfmacc(min, kBias, scale);
}

// Leaves a field alone in its byte.
template <Field F>
RVV_INLINE void isolate(V bytes) {
  if constexpr (F.shift != 0) {
    static_assert(F.shift + F.width == 8);
    vmulhu(bytes, bytes, 1 << F.width);
  } else if constexpr (F.width < 8) {
    vand(bytes, bytes, (1 << F.width) - 1);
  }
}

// With elements of 8 bits: a sub-scale or a sub-min as int16, from its plane in `low`. `high` is
// spare bytes.
template <Bits B>
RVV_INLINE void widen_number(V out, const Planes& planes, V low, V high) {
  if constexpr (B.high.width == 0) {
    isolate<B.low>(low);
    vwmul(out, low, 1);
  } else {
    vle8(high, planes.at(B.high.byte));
    isolate<B.low>(low);
    isolate<B.high>(high);
    vwmul(out, low, 1);
    vwmacc(out, 1 << B.low.width, high);
  }
}

template <Bits B>
RVV_INLINE void load_number(V out, const Planes& planes, V low, V high) {
  vle8(low, planes.at(B.low.byte));
  widen_number<B>(out, planes, low, high);
}

// It fills a register at any VLEN.
template <class Block>
RVV_INLINE void load_codebook([[maybe_unused]] V out) {
  if constexpr (Block::kHasCodebook) {
    static constexpr auto kPadded = [] {
      std::array<std::int8_t, kMaxVlen / 8> entries{};
      std::ranges::copy(Block::kCodebook, entries.begin());
      return entries;
    }();
    vl1r(out, &kPadded);
  }
}

// Two weights whose low bits share a byte are a pair. Its sides are 0 and 1.
template <class Block>
struct Pairs {
  static constexpr size_t kCount = Block::kK / 2;
  static constexpr size_t kApart = [] {
    size_t k = 1;
    while (Block::level(k).low.byte != Block::level(0).low.byte) {
      ++k;
    }
    return k;
  }();
  static constexpr bool kHasHighBits = Block::level(0).high.width != 0;
  static_assert(Block::level(0).low.width == 4 && !(kHasHighBits && Block::kHasCodebook));
  static constexpr bool kOneHighPlane = Block::level(0).high.byte == Block::level(kApart).high.byte;

  RVV_INLINE static constexpr size_t k_of(size_t pair, size_t side) {
    return (pair / kApart * 2 + side) * kApart + pair % kApart;
  }
  static constexpr Bits bits_of(size_t pair, size_t side) { return Block::level(k_of(pair, side)); }
};

// Where one pair is decoded, by side. A source holds a plane from its load to `split`, and may be
// the last register that `split` writes. One that several pairs read must be the same for them all.
struct PairRegisters {
  // NOLINTBEGIN(modernize-avoid-c-arrays): see k_loop.h
  V levels[2];
  V high_bits[2];
  V sources[2];
  // NOLINTEND(modernize-avoid-c-arrays)
  V codebook;  // whose indices go where high bits would
};

// Turns each pair of a block into two vectors of int8, with elements of 8 bits. A pair takes the
// steps below in order, each of which waits for the last, so the caller overlaps several pairs.
// They are loaded in order.
template <class Block>
class PairDecoder {
  using P = Pairs<Block>;

 public:
  RVV_INLINE explicit PairDecoder(const Planes& planes)
      : planes_(planes), next_low_(planes.at(kFirstPlane)) {}

  RVV_INLINE void load_low(const PairRegisters& in) {
    vle8(P::kHasHighBits ? in.levels[0] : in.sources[0], next_low_);
    advance(next_low_, planes_.stride);
  }

  template <size_t Pair>
  RVV_INLINE void load_high(Index<Pair> /*pair*/, const PairRegisters& in) {
    unrolled<P::kHasHighBits ? (P::kOneHighPlane ? 1 : 2) : 0>([&](auto side) RVV_LAMBDA {
      constexpr size_t kPlane = P::bits_of(Pair, side).high.byte;
      constexpr size_t kBefore = Pair == 0 ? 0 : P::bits_of(Pair - 1, side).high.byte;
      if constexpr (kPlane == kBefore + 1) {
        vle8(in.sources[side], next_high_[side]);
        advance(next_high_[side], planes_.stride);
      } else if constexpr (kPlane != kBefore) {
        next_high_[side] = planes_.at(kPlane);
        vle8(in.sources[side], next_high_[side]);
        advance(next_high_[side], planes_.stride);
      }
    });
  }

  // A field goes to the top of its byte, and from there to the bottom with its sign. Where there
  // are high bits, they have the sign and the nibbles have none.
  template <size_t Pair>
  RVV_INLINE static void split(Index<Pair> /*pair*/, const PairRegisters& in) {
    if constexpr (P::kHasHighBits) {
      vmulhu(in.levels[1], in.levels[0], 16);
      unrolled<2>([&](auto side) RVV_LAMBDA {
        constexpr Field kField = P::bits_of(Pair, side).high;
        const V source = in.sources[P::kOneHighPlane ? 0 : side.value];
        if constexpr (bits_above(kField) == 0) {
          vmulh(in.high_bits[side], source, 1 << kField.width);
        } else {
          vmul(in.high_bits[side], source, 1 << bits_above(kField));
        }
      });
    } else if constexpr (Block::kHasCodebook) {
      vand(in.high_bits[0], in.sources[0], 15);
      vmulhu(in.high_bits[1], in.sources[0], 16);
    } else {
      vmul(in.levels[0], in.sources[0], 16);
      vmulh(in.levels[1], in.sources[0], 16);
    }
  }

  template <size_t Pair>
  RVV_INLINE static void lower(Index<Pair> /*pair*/, const PairRegisters& in) {
    if constexpr (P::kHasHighBits) {
      vnmsac(in.levels[0], 16, in.levels[1]);
      unrolled<2>([&](auto side) RVV_LAMBDA {
        constexpr Field kField = P::bits_of(Pair, side).high;
        if constexpr (bits_above(kField) != 0) {
          vmulh(in.high_bits[side], in.high_bits[side], 1 << kField.width);
        }
      });
    } else if constexpr (Block::kHasCodebook) {
      vrgather(in.levels[0], in.codebook, in.high_bits[0]);
      vrgather(in.levels[1], in.codebook, in.high_bits[1]);
    } else {
      vmulh(in.levels[0], in.levels[0], 16);
    }
  }

  RVV_INLINE static void join(const PairRegisters& in) {
    if constexpr (P::kHasHighBits) {
      vmacc(in.levels[0], 16, in.high_bits[0]);
      vmacc(in.levels[1], 16, in.high_bits[1]);
    }
  }

 private:
  static constexpr size_t kFirstPlane = P::bits_of(0, 0).low.byte;

  RVV_INLINE static constexpr size_t bits_above(const Field& field) {
    return 8 - field.shift - field.width;
  }

  Planes planes_;
  const std::byte* next_low_;
  const std::byte* next_high_[2]{};  // NOLINT(modernize-avoid-c-arrays)
};

// With elements of 8 bits: weight `k` of a run of W4A8's packed rows, where K ends within a slab.
RVV_INLINE void load_nibble(V out, const Planes& planes, size_t k) {
  vle8(out, planes.at(k / 2));
  vmul(out, out, k % 2 == 0 ? 16 : 1);
  vmulh(out, out, 16);
}

}  // namespace rvvgemm::rvv
