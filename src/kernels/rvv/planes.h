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
  size_t columns = 0;  // only a codebook needs them

  [[nodiscard]] RVV_INLINE const std::byte* at(size_t plane) const {
    return first + plane * stride;
  }
};

// The two planes of a block's scale or min. An addition between vector instructions holds up an
// in-order core, so a tile finds them well before it loads them.
template <Factor F>
struct FactorPlanes {
  RVV_INLINE explicit FactorPlanes(const Planes& planes)
      : low(planes.at(F.byte)), high(low + planes.stride) {
    if constexpr (F.type == Factor::Type::fp16) {
      asm volatile("" : "+r"(low), "+r"(high));
    }
  }

  mutable const std::byte* low;  // see FourPointers
  mutable const std::byte* high;
};

// From bytes to FP32, for a finite factor. `spare` is as large as `out`.
template <int Lmul, bool Zvfh = false, Factor F>
RVV_INLINE void load_factor(V out, const FactorPlanes<F>& planes, V spare) {
  constexpr size_t kLow = Lmul / 2;
  constexpr size_t kHigh = kLow + Lmul / 4;
  vle8(spare + kLow, planes.low);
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
  vle8(spare + kHigh, planes.high);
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

// With elements of 32 bits: turns the min of a block without parts into what a slab holds, which
// also has what packing took off the levels.
template <class Block>
RVV_INLINE void add_bias_to_min(V min, V scale) {
  constexpr float kBias = Block::kBias;
  Block::kMinSign < 0 ? vfmsac(min, kBias, scale) : vfmacc(min, kBias, scale);
}

// Takes a field out of each byte in two steps, the second of which waits for the first. The field
// goes to the top of its byte, and from there to the bottom, with its sign if it is `Signed`.
template <Field F, bool Signed>
class FieldReader {
 public:
  RVV_INLINE static void start(V out, V bytes) {
    if constexpr (kAbove == 0) {
      shift_down(out, bytes);
    } else if constexpr (kMasked) {
      vand(out, bytes, (1 << F.width) - 1);
    } else {
      vmul(out, bytes, 1 << kAbove);
    }
  }

  RVV_INLINE static void finish(V out) {
    if constexpr (kAbove != 0 && !kMasked) {
      shift_down(out, out);
    }
  }

 private:
  static constexpr size_t kAbove = 8 - F.shift - F.width;
  static constexpr bool kMasked = !Signed && F.shift == 0;

  RVV_INLINE static void shift_down(V out, V in) {
    Signed ? vmulh(out, in, 1 << F.width) : vmulhu(out, in, 1 << F.width);
  }
};

// With elements of 8 bits: makes a sub-scale or a sub-min of its plane in `low`. `high` is spare.
template <Bits B, bool Signed>
RVV_INLINE void read_number(const Planes& planes, V low, V high) {
  using Low = FieldReader<B.low, Signed && B.high.width == 0>;
  using High = FieldReader<B.high, Signed>;
  if constexpr (B.high.width != 0) {
    vle8(high, planes.at(B.high.byte));
    Low::start(low, low);
    High::start(high, high);
    Low::finish(low);
    High::finish(high);
    vmacc(low, 1 << B.low.width, high);
  } else if constexpr (B.low.width < 8) {
    Low::start(low, low);
    Low::finish(low);
  }
}

template <Bits B, bool Signed>
RVV_INLINE void load_number(V out, const Planes& planes, V spare) {
  vle8(out, planes.at(B.low.byte));
  read_number<B, Signed>(planes, out, spare);
}

// The sum of X over part `part` of a run of slabs, whose first sum is at `sums`.
template <size_t PartsInASlab>
RVV_INLINE long load_x_sum(const float* sums, size_t part, size_t slab_pitch) {
  const auto* const own =
      reinterpret_cast<const std::int16_t*>(sums + part / PartsInASlab * slab_pitch);
  return PartsInASlab == 1 ? lw(own) : lh(own + part % 2);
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

template <class Block>
inline constexpr bool kHasHighBits = Block::level(0).high.width != 0;

template <class Block>
inline constexpr bool kOneHighPlane =
    Pairs<Block>::bits_of(0, 0).high.byte == Pairs<Block>::bits_of(0, 1).high.byte;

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
template <class Block, int Lmul>
class PairDecoder {
  using P = Pairs<Block>;
  static constexpr bool kHigh = kHasHighBits<Block>;
  static constexpr size_t kLowWidth = Block::level(0).low.width;
  static_assert(!Block::kHasCodebook || (!kHigh && kLowWidth == 4));

  // Where there are high bits, they have the sign and the low ones have none.
  template <size_t Pair, size_t Side>
  using Low = FieldReader<P::bits_of(Pair, Side).low,
                          Block::kSignedLevels && !kHigh && !Block::kHasCodebook>;
  template <size_t Pair, size_t Side>
  using High = FieldReader<P::bits_of(Pair, Side).high, Block::kSignedLevels>;

 public:
  RVV_INLINE explicit PairDecoder(const Planes& planes) : planes_(planes) {}

  template <size_t Pair>
  RVV_INLINE void load_low(Index<Pair> /*pair*/, const PairRegisters& in) {
    load<&Bits::low, Pair, 0>(kHigh ? in.levels[0] : in.sources[0], next_low_);
  }

  template <size_t Pair>
  RVV_INLINE void load_high(Index<Pair> /*pair*/, const PairRegisters& in) {
    unrolled<kHigh ? (kOneHighPlane<Block> ? 1 : 2) : 0>([&](auto side) RVV_LAMBDA {
      load<&Bits::high, Pair, side>(in.sources[side], next_high_[side]);
    });
  }

  template <size_t Pair>
  RVV_INLINE static void split(Index<Pair> /*pair*/, const PairRegisters& in) {
    if constexpr (kHigh) {
      Low<Pair, 1>::start(in.levels[1], in.levels[0]);
      if constexpr (kLowWidth != 4) {
        Low<Pair, 0>::start(in.levels[0], in.levels[0]);
      }
      High<Pair, 0>::start(in.high_bits[0], in.sources[0]);
      High<Pair, 1>::start(in.high_bits[1], in.sources[kOneHighPlane<Block> ? 0 : 1]);
    } else {
      const V* const out = Block::kHasCodebook ? in.high_bits : in.levels;
      Low<Pair, 0>::start(out[0], in.sources[0]);
      Low<Pair, 1>::start(out[1], in.sources[0]);
    }
  }

  template <size_t Pair>
  RVV_INLINE void lower(Index<Pair> /*pair*/, const PairRegisters& in) const {
    if constexpr (Block::kHasCodebook) {
      look_up(in);
    } else if constexpr (kHigh && kLowWidth == 4) {
      vnmsac(in.levels[0], 16, in.levels[1]);  // twice as fast as a mask
    } else {
      Low<Pair, 0>::finish(in.levels[0]);
      Low<Pair, 1>::finish(in.levels[1]);
    }
    if constexpr (kHigh) {
      High<Pair, 0>::finish(in.high_bits[0]);
      High<Pair, 1>::finish(in.high_bits[1]);
    }
  }

  RVV_INLINE static void join(const PairRegisters& in) {
    if constexpr (kHigh) {
      vmacc(in.levels[0], 1 << kLowWidth, in.high_bits[0]);
      vmacc(in.levels[1], 1 << kLowWidth, in.high_bits[1]);
    }
  }

 private:
  // Loads the plane of a field unless the pair before had it too, and moves `next` on to the plane
  // that follows it.
  template <Field Bits::* Which, size_t Pair, size_t Side>
  RVV_INLINE void load(V out, const std::byte*& next) const {
    constexpr auto kPlaneOf = [](size_t pair) { return (P::bits_of(pair, Side).*Which).byte; };
    constexpr size_t kPlane = kPlaneOf(Pair);
    constexpr size_t kStep = [kPlaneOf] {
      size_t later = Pair;
      while (later + 1 < P::kCount && kPlaneOf(later) == kPlane) {
        ++later;
      }
      return kPlaneOf(later) - kPlane;
    }();
    if constexpr (Pair == 0) {
      next = planes_.at(kPlane);
    }
    if constexpr (Pair == 0 || kPlane != kPlaneOf(Pair == 0 ? 0 : Pair - 1)) {
      vle8(out, next);
      if constexpr (kStep != 0) {
        advance(next, kStep * planes_.stride);
      }
    }
  }

  // A gather takes four times as long on two registers as on one.
  RVV_INLINE void look_up(const PairRegisters& in) const {
    if constexpr (Lmul == 8) {
      set_one_register_of_bytes();
    }
    unrolled<Lmul / 2>([&](auto i) RVV_LAMBDA {
      vrgather(in.levels[i % 2] + i / 2, in.codebook, in.high_bits[i % 2] + i / 2);
    });
    if constexpr (Lmul == 8) {
      set_elements<8, Lmul>(planes_.columns);
    }
  }

  Planes planes_;
  const std::byte* next_low_ = nullptr;
  const std::byte* next_high_[2]{};  // NOLINT(modernize-avoid-c-arrays)
};

// With elements of 8 bits: weight `k` of a run of W4A8's packed rows, where K ends within a slab.
RVV_INLINE void load_nibble(V out, const Planes& planes, size_t k) {
  vle8(out, planes.at(k / 2));
  vmul(out, out, k % 2 == 0 ? 16 : 1);
  vmulh(out, out, 16);
}

}  // namespace rvvgemm::rvv
