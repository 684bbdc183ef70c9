// The AVX2 tile for one row of GGUF's blocks. It decodes them in registers, since no weight is used
// twice. A vector holds one plane of 32 channels.
#pragma once

#include "portable/slabs.h"

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

// NOLINTBEGIN(modernize-avoid-c-arrays): an instance of std::array would be shared between builds.

template <class Block>
class RowTile {
 public:
  static constexpr Loop kLoop{Operand::i16,
                              Sums::f32,
                              Block::kK,
                              {0, 1, 0},
                              1,
                              false,
                              Block::kHasMins ? XSums::scaled : XSums::none};

  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& given) {
    const TileArgs args = given;
    float sums[kWidth]{};
    __builtin_memcpy(sums, args.start, args.columns * sizeof(float));
    std::byte padded[Block::kBytes * kWidth];
    if (args.columns < kWidth) {
      __builtin_memset(padded, 0, sizeof padded);
    }
    Prefetch lines = args.prefetch;
    const float* x_scales = args.x_scales;
    Planes planes{args.w, args.w_stride / Block::kBytes};
    for (size_t k = 0; k < args.k; k += Block::kK, planes.first += args.w_stride) {
      prefetch_burst(lines, 0);
      for (size_t plane = 0; args.columns < kWidth && plane < Block::kBytes; ++plane) {
        __builtin_memcpy(padded + plane * kWidth, planes.at(plane), args.columns);
      }
      add_block(args.columns < kWidth ? Planes{padded, kWidth} : planes,
                reinterpret_cast<const std::int16_t*>(args.x) + k, x_scales, sums);
      x_scales += Block::kHasMins ? 2 * Block::kK / kSlabK : 1;
    }
    __builtin_memcpy(args.sums, sums, args.columns * sizeof(float));
  }

 private:
  static constexpr size_t kWidth = sizeof(__m256i);
  static constexpr size_t kPartK = Block::kSubScaleK != 0 ? Block::kSubScaleK : kSlabK;
  static constexpr size_t kLevelBits = Block::level(0).low.width + Block::level(0).high.width;

  // Each channel's `field`, alone in its byte, where it starts at bit `to`.
  [[gnu::always_inline]] static __m256i moved(const Planes& planes, const Field& field, size_t to) {
    const __m256i bytes =
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(planes.at(field.byte)));
    const int up = static_cast<int>(to) - static_cast<int>(field.shift);
    const __m256i shifted = up >= 0 ? _mm256_slli_epi16(bytes, up) : _mm256_srli_epi16(bytes, -up);
    return shifted & _mm256_set1_epi8(static_cast<char>(((1U << field.width) - 1) << to));
  }

  // At the top of their bytes, the levels have the right sign.
  [[gnu::always_inline]] static __m256i top_aligned_levels(const Planes& planes, size_t k) {
    const Bits bits = Block::level(k);
    const __m256i low = moved(planes, bits.low, 8 - kLevelBits);
    return bits.high.width == 0 ? low : low | moved(planes, bits.high, 8 - bits.high.width);
  }

  // exact[channel] = the products of the part from weight `first` on.
  [[gnu::always_inline]] static void multiply_part(const Planes& planes, const std::int16_t* x,
                                                   size_t first, std::int32_t* exact) {
    __m256i sums[4]{};  // of even and odd channels, from 0 and 16 on and then from 8 and 24 on
#pragma GCC unroll 16
    for (size_t k = first; k < first + kPartK; k += 2) {
      const __m256i one = top_aligned_levels(planes, k);
      const __m256i next = top_aligned_levels(planes, k + 1);
      const __m256i pairs[]{_mm256_unpacklo_epi16(one, next), _mm256_unpackhi_epi16(one, next)};
      const __m256i x_pair = _mm256_broadcastd_epi32(_mm_loadu_si32(x + k));
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        const __m256i levels = i % 2 == 0 ? _mm256_slli_epi16(pairs[i / 2], 8)
                                          : pairs[i / 2] & _mm256_set1_epi16(-256);
        sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(levels, x_pair));
        asm("" : "+x"(sums[i]));  // see multiply_slabs
      }
    }
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; ++half) {
      const __m256i even = _mm256_srai_epi32(sums[2 * half], 16 - kLevelBits);
      const __m256i odd = _mm256_srai_epi32(sums[2 * half + 1], 16 - kLevelBits);
      const __m256i low = _mm256_unpacklo_epi32(even, odd);
      const __m256i high = _mm256_unpackhi_epi32(even, odd);
      auto* const out = reinterpret_cast<__m256i*>(exact) + half;
      _mm256_storeu_si256(out, _mm256_permute2x128_si256(low, high, 0x20));
      _mm256_storeu_si256(out + 2, _mm256_permute2x128_si256(low, high, 0x31));
    }
  }

  [[gnu::always_inline]] static void widen_halves(const Planes& planes, size_t plane, float* out) {
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kWidth; lane += kLanes) {
      _mm256_storeu_ps(out + lane, _mm256_cvtph_ps(_mm_unpacklo_epi8(
                                       _mm_loadu_si64(planes.at(plane) + lane),
                                       _mm_loadu_si64(planes.at(plane + 1) + lane))));
    }
  }

  [[gnu::always_inline]] static void add_block(const Planes& planes, const std::int16_t* x,
                                               const float* x_scales, float* sums) {
    std::int32_t total[kWidth]{};
    float levels_below[kWidth]{};  // what storing each level less 8 took from the sums
    float mins[kWidth]{};
#pragma GCC unroll 16
    for (size_t first = 0; first < Block::kK; first += kPartK) {
      std::int32_t exact[kWidth];
      multiply_part(planes, x, first, exact);
      PORTABLE_INDEPENDENT
      for (size_t lane = 0; lane < kWidth; ++lane) {
        if constexpr (Block::kHasMins) {
          const size_t part = first / kPartK;
          const int scale = planes.number(Block::scale(part), lane);
          const float x_sum = x_scales[2 * part + 1];
          total[lane] += exact[lane] * scale;
          levels_below[lane] += static_cast<float>(8 * scale) * x_sum;
          mins[lane] += static_cast<float>(planes.number(Block::min(part), lane)) * x_sum;
        } else if constexpr (Block::kSubScaleK != 0) {
          total[lane] +=
              exact[lane] * planes.signed_number({{Block::sub_scale(first), 0, 8}}, lane);
        } else {
          total[lane] = exact[lane];
        }
      }
    }
    float factors[kWidth];
    widen_halves(planes, Block::kScales[0], factors);
    for (size_t lane = 0; lane < kWidth; ++lane) {
      const float sum = static_cast<float>(total[lane]) * x_scales[0];
      sums[lane] += factors[lane] * (Block::kHasMins ? sum + levels_below[lane] : sum);
    }
    if constexpr (Block::kHasMins) {
      widen_halves(planes, Block::kScales[1], factors);
      for (size_t lane = 0; lane < kWidth; ++lane) {
        sums[lane] -= factors[lane] * mins[lane];
      }
    }
  }
};

template <class Block>
inline constexpr TileTable kRowTiles = TileTableOf<RowTile<Block>::kLoop, RowTile<Block>>::make();

template <class Block>
constexpr Kernel row_kernel(const char* name, rvvgemm_dtype dtype) {
  return {name, dtype, RVVGEMM_METHOD_PAIRED, RowTile<Block>::kLoop, &kRowTiles<Block>};
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace rvvgemm::portable
