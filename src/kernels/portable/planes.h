// Decodes the planes of a block (formats/blocks.h), 32 channels at a time.
#pragma once

#include "backend/routines.h"
#include "formats/blocks.h"
#include "portable/elements.h"

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

// NOLINTBEGIN(modernize-avoid-c-arrays): an instance of std::array would be shared between builds.

// A byte for each channel of a strip. Bytes are shifted as words, and masked afterwards.
inline constexpr size_t kStripN = 32;
using Plane = std::uint64_t __attribute__((vector_size(kStripN), aligned(1), may_alias));
inline constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;

// `count` planes of a strip, side by side: where they are, if a panel is one strip wide, or else in
// `copy`. Lanes past the strip's columns are zero.
[[gnu::always_inline]] inline const Plane* side_by_side(const std::byte* first, size_t stride,
                                                        size_t count, size_t columns, Plane* copy) {
  if (stride == kStripN) {
    return reinterpret_cast<const Plane*>(first);
  }
  for (size_t plane = 0; plane < count; ++plane, first += stride) {
    if (columns == kStripN) {
      copy[plane] = *reinterpret_cast<const Plane*>(first);
    } else {
      copy[plane] = Plane{};
      __builtin_memcpy(copy + plane, first, columns);
    }
  }
  return copy;
}

// Each channel's number, alone in its byte, where it starts at bit `to`.
[[gnu::always_inline]] inline Plane numbers_at(const Plane* planes, const Bits& bits, size_t to) {
  const auto moved = [planes](const Field& field, size_t place) __attribute__((always_inline)) {
    const Plane bytes = planes[field.byte];
    return (place < field.shift ? bytes >> (field.shift - place) : bytes << (place - field.shift)) &
           (kEachByte * (((1U << field.width) - 1) << place));
  };
  const Plane low = moved(bits.low, to);
  return bits.high.width == 0 ? low : low | moved(bits.high, to + bits.low.width);
}

// For loops over the channels, which the compiler vectorises.
[[gnu::always_inline]] inline int number(const Plane& plane, size_t lane) {
  return reinterpret_cast<const std::int8_t*>(&plane)[lane];
}

// A block's scale or min, as FP32.
template <Factor F>
[[gnu::always_inline]] inline void widen_factor(const Plane* planes, float* out) {
  const auto* const low = reinterpret_cast<const std::uint8_t*>(planes + F.byte);
  if constexpr (F.type == Factor::Type::power_of_two) {
    static_assert(Factor::kExponentBias == 128);
    for (size_t lane = 0; lane < kStripN; ++lane) {
      out[lane] = float_of(low[lane] < 2 ? (low[lane] + 1U) << 21 : (low[lane] - 1U) << 23);
    }
    return;
  }
#if defined(__F16C__)
  for (size_t lane = 0; lane < kStripN; lane += 8) {
    _mm256_storeu_ps(out + lane,
                     _mm256_cvtph_ps(_mm_unpacklo_epi8(_mm_loadu_si64(low + lane),
                                                       _mm_loadu_si64(low + kStripN + lane))));
  }
#else
  for (size_t lane = 0; lane < kStripN; ++lane) {
    out[lane] = Fp16::widen(static_cast<std::uint16_t>(low[lane] | low[kStripN + lane] << 8));
  }
#endif
}

template <class Block>
[[gnu::always_inline]] inline void widen_min(const Plane* planes, float* out) {
  widen_factor<Block::kMin>(planes, out);
  for (size_t lane = 0; lane < kStripN; ++lane) {
    out[lane] *= Block::kMinSign;
  }
}

#if defined(__AVX2__)
template <class Block>
[[gnu::always_inline]] inline __m256i codebook() {
  return _mm256_broadcastsi128_si256(
      _mm_loadu_si128(reinterpret_cast<const __m128i*>(&Block::kCodebook)));
}
#endif

// A block's weights by its parts, or by slabs if it has none.
template <class Block>
struct Parts {
  static constexpr size_t kK = Block::kRun;
  static constexpr XSums kXSums =
      !Block::kHasMins ? XSums::none : (Block::kHasParts ? XSums::halves : XSums::scaled);

  // A level comes shifted up by so many bits, where it has the sign of an int8. Natural ones get
  // back what packing took off them.
  static constexpr size_t kShift =
      Block::kHasCodebook ? 0 : (Block::kLevels == Coding::natural ? 7 : 8) - Block::kWidth;

  // As bytes with a sign. They are 1 in a block without parts.
  [[gnu::always_inline]] static Plane scales([[maybe_unused]] const Plane* planes,
                                             [[maybe_unused]] size_t first) {
    if constexpr (Block::kHasParts) {
      constexpr size_t kWidth = Block::sub_scale(0).width();
      const Plane found = numbers_at(planes, Block::sub_scale(first / kK), 0);
      if constexpr (Block::kSignedSubScales && kWidth < 8) {  // copies the sign to the bits above
        const Plane signs = found & (kEachByte << (kWidth - 1));
        return found | ((signs << (9 - kWidth)) - signs);
      }
      return found;
    }
    return Plane{} + kEachByte;
  }

  [[gnu::always_inline]] static Plane mins(const Plane* planes, size_t first) {
    return numbers_at(planes, Block::sub_min(first / kK), 0);
  }

  // Calls visit(k, levels of k, levels of k + 1) for each even k of the part from `first` on. In a
  // long block, the bits of each 16 weights lie in consecutive bytes, so a short loop serves all.
  template <class Visit>
  [[gnu::always_inline]] static void for_each_pair(const Plane* planes, size_t first,
                                                   const Visit& visit) {
    constexpr size_t kInTurn = 16;
    if constexpr (Block::kHasParts) {
#pragma GCC unroll 2
      for (size_t run = first; run < first + kK; run += kInTurn) {
        const Bits bits = Block::File::level(run);
        const auto after = [&](size_t i) __attribute__((always_inline)) {
          Bits own = bits;
          own.low.byte += i;
          own.high.byte += i;
          return levels(planes, Block::in_planes(own));
        };
#pragma GCC unroll 2
        for (size_t i = 0; i < kInTurn; i += 2) {
          visit(run + i, after(i), after(i + 1));
        }
      }
    } else {
#pragma GCC unroll 16
      for (size_t k = first; k < first + kK; k += 2) {
        visit(k, levels(planes, Block::level(k)), levels(planes, Block::level(k + 1)));
      }
    }
  }

 private:
  [[gnu::always_inline]] static Plane levels(const Plane* planes, const Bits& bits) {
    Plane found = numbers_at(planes, bits, kShift);
    if constexpr (Block::kHasCodebook) {
#if defined(__AVX2__)
      found = Plane(_mm256_shuffle_epi8(codebook<Block>(), __m256i(found)));
#else
      const auto* const book = reinterpret_cast<const std::int8_t*>(&Block::kCodebook);
      for (size_t lane = 0; lane < kStripN; ++lane) {
        reinterpret_cast<std::int8_t*>(&found)[lane] = book[number(found, lane)];
      }
#endif
    }
    return found ^ (Block::kBias != 0 ? 0x40 * kEachByte : 0);
  }
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace rvvgemm::portable
