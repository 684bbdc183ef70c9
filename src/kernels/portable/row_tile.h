// The AVX2 tile for one row of GGUF's blocks. It decodes them in registers, since no weight is used
// twice.
#pragma once

#include "portable/planes.h"
#include "portable/tiles.h"

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

// NOLINTBEGIN(modernize-avoid-c-arrays): an instance of std::array would be shared between builds.

template <class Block>
class RowTile {
  using Part = Parts<Block>;

 public:
  static constexpr Loop kLoop{Operand::i16,
                              Sums::f32,
                              kSlabK,
                              {0, 1, 0},
                              1,
                              false,
                              Block::kHasMins ? XSums::scaled : XSums::none};

  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& given) {
    const TileArgs args = given;
    float sums[kStripN]{};
    __builtin_memcpy(sums, args.start, args.columns * sizeof(float));
    Plane copy[Block::kBytes];
    Prefetch lines = args.prefetch;
    const size_t stride = args.w_stride / Block::kBytes;
    for (size_t block = 0; block < args.k / Block::kK; ++block) {
      add_block(
          side_by_side(args.w + block * args.w_stride, stride, Block::kBytes, args.columns, copy),
          reinterpret_cast<const std::int16_t*>(args.x) + block * Block::kK,
          args.x_scales + block * (Block::kHasMins ? 2 * Block::kK / kSlabK : 1), lines, sums);
    }
    __builtin_memcpy(args.sums, sums, args.columns * sizeof(float));
  }

 private:
  // exact[channel] = the products of the part from weight `first` on.
  [[gnu::always_inline]] static void multiply_part(const Plane* planes, const std::int16_t* x,
                                                   size_t first, std::int32_t* exact) {
    __m256i sums[4]{};  // of even and odd channels, from 0 and 16 on and then from 8 and 24 on
    Part::for_each_pair(
        planes, first, [&](size_t k, Plane one, Plane next) __attribute__((always_inline)) {
          const __m256i pairs[]{_mm256_unpacklo_epi16(__m256i(one), __m256i(next)),
                                _mm256_unpackhi_epi16(__m256i(one), __m256i(next))};
          const __m256i x_pair = _mm256_broadcastd_epi32(_mm_loadu_si32(x + k));
#pragma GCC unroll 4
          for (size_t i = 0; i < 4; ++i) {
            const __m256i levels = i % 2 == 0 ? _mm256_slli_epi16(pairs[i / 2], 8)
                                              : pairs[i / 2] & _mm256_set1_epi16(-256);
            sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(levels, x_pair));
            asm("" : "+x"(sums[i]));  // or GCC adds the products in another order, and spills them
          }
        });
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; ++half) {
      const __m256i even = _mm256_srai_epi32(sums[2 * half], 8 + Part::kShift);
      const __m256i odd = _mm256_srai_epi32(sums[2 * half + 1], 8 + Part::kShift);
      const __m256i low = _mm256_unpacklo_epi32(even, odd);
      const __m256i high = _mm256_unpackhi_epi32(even, odd);
      auto* const out = reinterpret_cast<__m256i*>(exact) + half;
      _mm256_storeu_si256(out, _mm256_permute2x128_si256(low, high, 0x20));
      _mm256_storeu_si256(out + 2, _mm256_permute2x128_si256(low, high, 0x31));
    }
  }

  [[gnu::always_inline]] static void add_block(const Plane* planes, const std::int16_t* x,
                                               const float* x_scales, Prefetch& lines,
                                               float* sums) {
    std::int32_t total[kStripN]{};
    float mins[kStripN]{};
#pragma GCC unroll 16
    for (size_t first = 0; first < Block::kK; first += Part::kK) {
      if (first % kSlabK == 0) {
        prefetch_burst(lines, 0);
      }
      std::int32_t exact[kStripN];
      multiply_part(planes, x, first, exact);
      const Plane scales = Part::scales(planes, first);
      for (size_t lane = 0; lane < kStripN; ++lane) {
        total[lane] += exact[lane] * (Part::kScaled ? number(scales, lane) : 1);
      }
      if constexpr (Block::kHasMins) {
        const Plane own = Part::mins(planes, first);
        for (size_t lane = 0; lane < kStripN; ++lane) {
          mins[lane] += static_cast<float>(number(own, lane)) * x_scales[first / kSlabK * 2 + 1];
        }
      }
    }
    float factors[kStripN];
    widen_halves(planes + Block::kScales[0], factors);
    for (size_t lane = 0; lane < kStripN; ++lane) {
      sums[lane] += static_cast<float>(total[lane]) * factors[lane] * x_scales[0];
    }
    if constexpr (Block::kHasMins) {
      widen_halves(planes + Block::kScales[1], factors);
      for (size_t lane = 0; lane < kStripN; ++lane) {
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
