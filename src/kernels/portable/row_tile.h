// The AVX2 tile for one row of GGUF's blocks. It decodes them in registers, since no weight is used
// twice, and takes the FP32 steps of the tiles on slabs (StageArgs).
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
  static constexpr Loop kLoop{.operand = Operand::i16,
                              .sums = Sums::f32,
                              .kr = kSlabK,
                              .mr = {0, 1, 0},
                              .x_sums = Part::kXSums};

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
  // Of a decoded level.
  static constexpr size_t kWidth = Block::kHasCodebook
                                       ? static_cast<size_t>(std::bit_width(2U * Block::kLargest))
                                       : Block::kWidth;
  static constexpr int kBias = Block::kSignedLevels ? 1 << (kWidth - 1) : 0;

  [[gnu::always_inline]] static __m256i unsigned_levels(const Plane* planes, size_t k) {
    const Plane numbers = numbers_at(planes, Block::level(k), 0);
    if constexpr (Block::kHasCodebook) {
      return _mm256_shuffle_epi8(
          _mm256_add_epi8(codebook<Block>(), _mm256_set1_epi8(static_cast<char>(kBias))),
          __m256i(numbers));
    }
    return __m256i(numbers ^ (kBias * kEachByte));
  }

  // exact[channel] = the products of the part from weight `first` on. Levels narrower than a byte
  // are multiplied as bytes, which takes half the instructions. That needs them unsigned, so their
  // bias is taken off each run's sums. Those may wrap on the way, but then they fit.
  [[gnu::always_inline]] static void multiply_bytes(const Plane* planes, const std::int16_t* x,
                                                    const std::int8_t* x_bytes, size_t first,
                                                    std::int32_t* exact) {
    constexpr size_t kRun = std::min(Block::kChunk, Part::kK);
    auto* const out = reinterpret_cast<__m256i*>(exact);
#pragma GCC unroll 2
    for (size_t run = first; run < first + Part::kK; run += kRun) {
      asm("" : "+r"(planes));  // or GCC keeps planes that a later run uses, and spills them
      __m128i x_sum{};
      for (size_t k = run; k < run + kRun; k += 8) {
        x_sum = _mm_add_epi16(x_sum, _mm_loadu_si128(reinterpret_cast<const __m128i*>(x + k)));
      }
      x_sum = _mm_add_epi16(x_sum, _mm_srli_si128(x_sum, 8));
      x_sum = _mm_add_epi16(x_sum, _mm_srli_si128(x_sum, 4));
      const __m256i biases =
          _mm256_slli_epi16(_mm256_broadcastw_epi16(_mm_add_epi16(x_sum, _mm_srli_si128(x_sum, 2))),
                            kBias != 0 ? kWidth - 1 : 16);
      __m256i sums[2]{};  // of the channels from 0 and 16 on, and of those from 8 and 24 on
#pragma GCC unroll 16
      for (size_t k = run; k < run + kRun; k += 2) {
        const __m256i one = unsigned_levels(planes, k);
        const __m256i next = unsigned_levels(planes, k + 1);
        const __m256i x_pair = _mm256_broadcastw_epi16(_mm_loadu_si16(x_bytes + k));
        sums[0] = _mm256_add_epi16(sums[0],
                                   _mm256_maddubs_epi16(_mm256_unpacklo_epi8(one, next), x_pair));
        sums[1] = _mm256_add_epi16(sums[1],
                                   _mm256_maddubs_epi16(_mm256_unpackhi_epi8(one, next), x_pair));
        asm("" : "+x"(sums[0]), "+x"(sums[1]));
      }
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        const __m256i own = _mm256_sub_epi16(sums[i % 2], biases);
        const __m128i half = i < 2 ? _mm256_castsi256_si128(own) : _mm256_extracti128_si256(own, 1);
        __m256i wide = _mm256_cvtepi16_epi32(half);
        if constexpr (Block::kBias != 0) {  // natural levels have none
          wide = _mm256_add_epi32(wide, _mm256_srai_epi32(biases, 16));
        }
        _mm256_storeu_si256(
            out + i, run == first ? wide : _mm256_add_epi32(wide, _mm256_loadu_si256(out + i)));
      }
    }
  }

  // The same for levels of a whole byte.
  [[gnu::always_inline]] static void multiply_words(const Plane* planes, const std::int16_t* x,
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
    std::int32_t total[kStripN];  // GCC would clear these with a slow `rep stos`
    std::int32_t of_mins[kStripN];
    std::int8_t x_bytes[Block::kK];
    for (size_t k = 0; kWidth < 8 && k < Block::kK; k += 16) {
      const auto* const words = reinterpret_cast<const __m128i*>(x + k);
      _mm_storeu_si128(reinterpret_cast<__m128i*>(x_bytes + k),
                       _mm_packs_epi16(_mm_loadu_si128(words), _mm_loadu_si128(words + 1)));
    }
    asm("" : "+m"(x_bytes));  // or GCC picks each pair out of a register
#pragma GCC unroll 16
    for (size_t first = 0; first < Block::kK; first += Part::kK) {
      if (first % kSlabK == 0) {
        prefetch_burst(lines, 0);
      }
      std::int32_t exact[kStripN];
      if constexpr (kWidth < 8) {
        multiply_bytes(planes, x, x_bytes, first, exact);
      } else {
        multiply_words(planes, x, first, exact);
      }
      const Plane scales = Part::scales(planes, first);
      for (size_t lane = 0; lane < kStripN; ++lane) {
        total[lane] = (first == 0 ? 0 : total[lane]) +
                      exact[lane] * (Block::kHasParts ? number(scales, lane) : 1);
      }
      if constexpr (Part::kXSums == XSums::halves) {
        std::int16_t halves[2];
        __builtin_memcpy(halves, x_scales + first / kSlabK * 2 + 1, sizeof halves);
        const int x_sum = Part::kK == kSlabK ? halves[0] + halves[1] : halves[first / Part::kK % 2];
        const Plane mins = Part::mins(planes, first);
        for (size_t lane = 0; lane < kStripN; ++lane) {
          of_mins[lane] = (first == 0 ? 0 : of_mins[lane]) + number(mins, lane) * x_sum;
        }
      }
    }
    scale_block(planes, total, of_mins, x_scales, sums);
  }

  [[gnu::always_inline]] static void scale_block(const Plane* planes, const std::int32_t* total,
                                                 const std::int32_t* of_mins, const float* x_scales,
                                                 float* sums) {
    float scales[kStripN];
    float mins[kStripN];
    widen_factor<Block::kScale>(planes, scales);
    if constexpr (Block::kHasMins) {
      widen_min<Block>(planes, mins);
    }
    for (size_t lane = 0; lane < kStripN; ++lane) {
      float sum = static_cast<float>(total[lane]) * scales[lane];
      if constexpr (Part::kXSums == XSums::halves) {
        sum = __builtin_fmaf(static_cast<float>(of_mins[lane]), mins[lane], sum);
      }
      sums[lane] = __builtin_fmaf(sum, x_scales[0], sums[lane]);
      if constexpr (Part::kXSums == XSums::scaled) {
        sums[lane] = __builtin_fmaf(mins[lane], x_scales[1], sums[lane]);
      }
    }
  }
};

template <class Block>
inline constexpr TileTable kRowTiles = TileTableOf<RowTile<Block>::kLoop, RowTile<Block>>::make();

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace rvvgemm::portable
