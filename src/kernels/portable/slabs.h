// The portable kernels on slabs (StageArgs). Levels and activations are int16, with two values of k
// side by side, which is what AVX2's vpmaddwd multiplies and adds.
#pragma once

#include "formats/w4a8.h"
#include "portable/tiles.h"

// No iteration of the next loop reads what another writes.
#if defined(__clang__)
#define PORTABLE_INDEPENDENT
#else
#define PORTABLE_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

// NOLINTBEGIN(modernize-avoid-c-arrays): an instance of std::array would be shared between builds.

inline constexpr Slab kSlab{sizeof(std::int16_t)};
inline constexpr Loop kSlabLoop{Operand::i16, Sums::f32, kSlabK, {6, 3, 1}, 1};
inline constexpr Loop kMinsSlabLoop{Operand::i16, Sums::f32,    kSlabK, {6, 3, 1}, 1,
                                    false,        XSums::scaled};
inline constexpr size_t kSlabCell = kSlabLoop.cell_elements(1);

// One packed row of blocks. The compiler vectorises the loops over its channels.
struct Planes {
  const std::byte* first;
  size_t stride;

  [[gnu::always_inline]] [[nodiscard]] const std::byte* at(size_t plane) const {
    return first + plane * stride;
  }
  [[gnu::always_inline]] [[nodiscard]] int byte(size_t plane, size_t lane) const {
    return reinterpret_cast<const std::uint8_t*>(at(plane))[lane];
  }
  [[gnu::always_inline]] [[nodiscard]] int number(const Bits& bits, size_t lane) const {
    return number_in(bits, [&](size_t plane) { return byte(plane, lane); });
  }
  [[gnu::always_inline]] [[nodiscard]] int signed_number(const Bits& bits, size_t lane) const {
    const int sign = 1 << (bits.low.width + bits.high.width - 1);
    return (number(bits, lane) ^ sign) - sign;
  }
  // Of a finite value; see Fp16::widen.
  [[gnu::always_inline]] [[nodiscard]] float half(size_t plane, size_t lane) const {
    const auto bits = static_cast<std::uint32_t>(byte(plane, lane) | byte(plane + 1, lane) << 8);
    const auto subnormal = static_cast<float>(static_cast<int>(bits & 0x3ffU)) * 0x1p-24F;
    const std::uint32_t size =
        (bits & 0x7c00U) == 0 ? bits_of(subnormal) : ((bits & 0x7fffU) << 13) + (112U << 23);
    return float_of(size | (bits & 0x8000U) << 16);
  }
};

// Stores level(k, lane) for the first `count` values of k of a slab, and zeros for the rest.
template <class Level>
[[gnu::always_inline]] inline void store_levels(const StageArgs& args, std::byte* slab,
                                                size_t count, const Level& level) {
  const size_t columns = args.columns;
#pragma GCC unroll 16
  for (size_t k = 0; k < kSlabK; k += 2) {
    auto* __restrict const out = reinterpret_cast<std::int16_t*>(slab) + k * args.lanes;
    PORTABLE_INDEPENDENT
    for (size_t lane = 0; lane < columns; ++lane) {
      out[2 * lane] = static_cast<std::int16_t>(k < count ? level(k, lane) : 0);
      out[2 * lane + 1] = static_cast<std::int16_t>(k + 1 < count ? level(k + 1, lane) : 0);
    }
  }
}

template <class Value>
[[gnu::always_inline]] inline void store_floats(const StageArgs& args, std::byte* slab,
                                                size_t place, const Value& value) {
  auto* __restrict const out = reinterpret_cast<float*>(slab + place * args.lanes);
  for (size_t lane = 0, columns = args.columns; lane < columns; ++lane) {
    out[lane] = value(lane);
  }
}

// The slab from weight `first` of a block on. An int16 has room for a level times its int8 scale.
template <class Block>
[[gnu::always_inline]] inline void stage_slab(const StageArgs& args, const Planes& planes,
                                              size_t first, std::byte* slab) {
  store_levels(args, slab, kSlabK, [&](size_t k, size_t lane) {
    const int level = planes.signed_number(Block::level(first + k), lane);
    if constexpr (Block::kSubScaleK != 0) {
      return level * planes.signed_number({{Block::sub_scale(first + k), 0, 8}}, lane);
    }
    return level;
  });
  const auto factor = [&](size_t lane) { return planes.half(Block::kScales[0], lane); };
  if constexpr (Block::kHasMins) {
    const auto scale = [&](size_t lane) {
      return factor(lane) * static_cast<float>(planes.number(Block::scale(first / kSlabK), lane));
    };
    store_floats(args, slab, kSlab.scales, scale);
    store_floats(args, slab, kSlab.mins, [&](size_t lane) {
      return 8 * scale(lane) -
             planes.half(Block::kScales[1], lane) *
                 static_cast<float>(planes.number(Block::min(first / kSlabK), lane));
    });
  } else if (first == 0) {
    store_floats(args, slab, kSlab.scales, factor);
  }
}

template <class Block>
void stage_blocks(const StageArgs& given) {
  const StageArgs args = given;
  std::byte* slab = args.out;
  for (size_t k = 0; k < args.k; k += Block::kK) {
    const Planes planes{args.in + k / Block::kK * args.in_stride, args.in_stride / Block::kBytes};
#pragma GCC unroll 8
    for (size_t first = 0; first < Block::kK; first += kSlabK, slab += kSlab.size * args.lanes) {
      stage_slab<Block>(args, planes, first, slab);
    }
  }
}

inline void stage_zero_points(const StageArgs& given) {
  const StageArgs args = given;
  std::byte* slab = args.out;
  for (size_t k = 0; k < args.k; k += kSlabK, slab += kSlab.size * args.lanes) {
    const std::byte* const group = args.in + k / args.group_size * args.group_stride;
    const Planes offsets{group - args.in_stride, 0};
    const Planes planes{group + k % args.group_size / 2 * args.in_stride, args.in_stride};
    const auto level = [&](size_t at, size_t lane) {
      return planes.signed_number(Int4Block::level(at), lane) +
             offsets.signed_number({{0, 0, 8}}, lane);
    };
    if (k + kSlabK <= args.k) {
      store_levels(args, slab, kSlabK, level);
    } else {
      store_levels(args, slab, args.k - k, level);
    }
    const float* const scales = args.scales.of(k / args.group_size);
    store_floats(args, slab, kSlab.scales, [scales](size_t lane) { return scales[lane]; });
  }
}

#if defined(__AVX2__)
// sums[row][lane] = the products of `slabs` slabs. Lanes past the strip's columns are of no use.
template <size_t Rows, size_t Lmul>
[[gnu::always_inline]] inline void multiply_slabs(const std::int16_t* x, const std::byte* w,
                                                  size_t slabs, size_t /*columns*/,
                                                  std::int32_t* out) {
  __m256i sums[Rows * Lmul]{};
  for (; slabs != 0; --slabs, w += (kSlab.size - kSlab.scales) * Lmul * kLanes) {
#pragma GCC unroll 2
    for (size_t cell = 0; cell < kSlabK / kSlabCell; ++cell, x += Rows * kSlabCell) {
#pragma GCC unroll 2
      for (size_t k = 0; k < kSlabCell; k += 2, w += Lmul * sizeof(__m256i)) {
#pragma GCC unroll 16
        for (size_t i = 0; i < Rows * Lmul; ++i) {
          const __m256i pair =
              _mm256_broadcastd_epi32(_mm_loadu_si32(x + i / Lmul * kSlabCell + k));
          sums[i] = _mm256_add_epi32(
              sums[i],
              _mm256_madd_epi16(
                  pair, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(w) + i % Lmul)));
          asm("" : "+x"(sums[i]));  // or GCC adds the products in another order, and spills them
        }
      }
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < Rows * Lmul; ++i) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out) + i, sums[i]);
  }
}
#else
template <size_t Rows, size_t Lmul>
[[gnu::always_inline]] inline void multiply_slabs(const std::int16_t* x, const std::byte* w,
                                                  size_t slabs, size_t columns, std::int32_t* out) {
  constexpr size_t kWidth = Lmul * kLanes;
  __builtin_memset(out, 0, Rows * kWidth * sizeof *out);
#pragma GCC unroll 1
  for (size_t i = 0; i < slabs * kSlabK / 2 * Rows; ++i) {
    const size_t k = i / Rows * 2;
    const size_t row = i % Rows;
    const std::int16_t* const pair = x + (k / kSlabCell * Rows + row) * kSlabCell + k % kSlabCell;
    const auto* const levels =
        reinterpret_cast<const std::int16_t*>(w + k / kSlabK * kSlab.size * kWidth) +
        k % kSlabK * kWidth;
    for (size_t lane = 0; lane < columns; ++lane) {
      out[row * kWidth + lane] += pair[0] * levels[2 * lane] + pair[1] * levels[2 * lane + 1];
    }
  }
}
#endif

template <bool Mins>
struct SlabTiles {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& given) {
    constexpr size_t kWidth = Lmul * kLanes;
    const TileArgs args = given;
    const size_t group_size = Mins ? kSlabK : args.group_size;
    Prefetch lines{args.prefetch.begin, args.prefetch.end,
                   args.prefetch.burst * (group_size / kSlabK)};
    const float* x_scales = args.x_scales;
    for (size_t k = 0; k < args.k; k += group_size, x_scales += (Mins ? 2 : 1) * size_t{Rows}) {
      prefetch_burst(lines, 0);
      const std::byte* const slab = args.w + k / kSlabK * kSlab.size * kWidth;
      std::int32_t exact[Rows * kWidth];
      multiply_slabs<Rows, Lmul>(reinterpret_cast<const std::int16_t*>(args.x) + k * Rows, slab,
                                 (least(group_size, args.k - k) + kSlabK - 1) / kSlabK,
                                 args.columns, exact);
      const auto* const scales = reinterpret_cast<const float*>(slab + kSlab.scales * kWidth);
      const auto* const mins = reinterpret_cast<const float*>(slab + kSlab.mins * kWidth);
      for (size_t row = 0; row < Rows; ++row) {
        auto* const sums = reinterpret_cast<float*>(args.sums + row * args.sums_stride);
        const float* const before =
            k == 0 ? reinterpret_cast<const float*>(args.start + row * args.start_stride) : sums;
        const float x_scale = x_scales[row];
        const float x_sum = Mins ? x_scales[Rows + row] : 0;
        PORTABLE_INDEPENDENT
#pragma GCC unroll 1
        for (size_t lane = 0; lane < kWidth; ++lane) {
          const float term =
              static_cast<float>(exact[row * kWidth + lane]) * scales[lane] * x_scale;
          sums[lane] = before[lane] + (Mins ? term + mins[lane] * x_sum : term);
        }
      }
    }
  }
};

inline constexpr TileTable kSlabTiles = TileTableOf<kSlabLoop, SlabTiles<false>>::make();
inline constexpr TileTable kMinsSlabTiles = TileTableOf<kMinsSlabLoop, SlabTiles<true>>::make();

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace rvvgemm::portable
