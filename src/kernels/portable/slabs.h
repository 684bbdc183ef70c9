// The portable kernels on slabs (StageArgs). Levels and activations are int16, with two values of k
// side by side, which is what AVX2's vpmaddwd multiplies and adds.
#pragma once

#include "formats/w4a8.h"
#include "portable/planes.h"
#include "portable/tiles.h"

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

// NOLINTBEGIN(modernize-avoid-c-arrays): an instance of std::array would be shared between builds.
// NOLINTBEGIN(modernize-avoid-c-style-cast): it takes the value of a template's XSums for a cast.

inline constexpr Slab kSlab{sizeof(std::int16_t)};
inline constexpr size_t kSlabBytes = kSlab.size * kStripN;
template <XSums X>
inline constexpr Loop kSlabLoop{
    .operand = Operand::i16, .kr = kSlabK, .mr = {0, 6, 0}, .x_sums = X};
inline constexpr size_t kSlabCell = kSlabLoop<XSums::none>.cell_elements(1);

// Stores level * scale + offset for the part from `first` on. An int16 has room for that.
template <class Block>
[[gnu::always_inline]] inline void stage_part(const Plane* planes, size_t first,
                                              const Plane& offsets, std::byte* slab) {
  using Part = Parts<Block>;
  const Plane scales = Part::scales(planes, first);
  Part::for_each_pair(
      planes, first, [&](size_t k, Plane one, Plane next) __attribute__((always_inline)) {
        const auto staged = [&](const Plane& levels, size_t lane) {
          return static_cast<std::int16_t>((number(levels, lane) >> Part::kShift) *
                                               (Block::kHasParts ? number(scales, lane) : 1) +
                                           number(offsets, lane));
        };
        auto* __restrict const pairs = reinterpret_cast<std::int16_t*>(slab) + k % kSlabK * kStripN;
        for (size_t lane = 0; lane < kStripN; ++lane) {
          pairs[2 * lane] = staged(one, lane);
          pairs[2 * lane + 1] = staged(next, lane);
        }
      });
}

// A channel's sub-mins for the two halves of a slab lie side by side, as the sums of X do.
template <class Block>
[[gnu::always_inline]] inline void stage_sub_mins(const Plane* planes, size_t first,
                                                  std::byte* slab) {
  if (first % kSlabK == 0) {
    auto* const out = reinterpret_cast<std::int16_t*>(slab + kSlab.numbers * kStripN);
    const Plane one = Parts<Block>::mins(planes, first);
    const Plane next = Parts<Block>::mins(planes, first + kSlabK / 2);
    for (size_t lane = 0; lane < kStripN; ++lane) {
      out[2 * lane] = static_cast<std::int16_t>(number(one, lane));
      out[2 * lane + 1] = static_cast<std::int16_t>(number(next, lane));
    }
  }
}

template <class Block>
void stage_blocks(const StageArgs& given) {
  const StageArgs args = given;
  Plane copy[Block::kBytes];
  for (size_t k = 0; k < args.k; k += Block::kK) {
    const Plane* const planes =
        side_by_side(args.in + k / Block::kK * args.in_stride, args.in_stride / Block::kBytes,
                     Block::kBytes, args.columns, copy);
    std::byte* const slabs = args.out + k / kSlabK * kSlabBytes;
    widen_factor<Block::kScale>(planes, reinterpret_cast<float*>(slabs + kSlab.scales * kStripN));
    if constexpr (Block::kHasMins) {
      widen_min<Block>(planes, reinterpret_cast<float*>(
                                   Block::kHasParts ? slabs + kSlabBytes + kSlab.scales * kStripN
                                                    : slabs + kSlab.numbers * kStripN));
    }
#pragma GCC unroll 1
    for (size_t first = 0; first < Block::kK; first += Parts<Block>::kK) {
      std::byte* const slab = slabs + first / kSlabK * kSlabBytes;
      stage_part<Block>(planes, first, Plane{}, slab);
      if constexpr (Parts<Block>::kXSums == XSums::halves) {
        stage_sub_mins<Block>(planes, first, slab);
      }
    }
  }
}

// Past K, the activations are zero, so the levels there do not count.
inline void stage_zero_points(const StageArgs& given) {
  const StageArgs args = given;
  Plane copy[Int4Block::kBytes]{};
  std::byte* slab = args.out;
  for (size_t k = 0; k < args.k; k += kSlabK, slab += kSlabBytes) {
    const std::byte* const group = args.in + k / args.group_size * args.group_stride;
    const std::byte* const rows = group + k % args.group_size / 2 * args.in_stride;
    Plane offsets{};
    __builtin_memcpy(&offsets, group - args.in_stride, args.columns);
    const size_t count = least(Int4Block::kBytes, (args.k - k + 1) / 2);
    const Plane* planes = side_by_side(rows, args.in_stride, count, args.columns, copy);
    if (count < Int4Block::kBytes) {
      planes = static_cast<const Plane*>(__builtin_memmove(copy, planes, count * kStripN));
    }
    stage_part<Int4Block>(planes, 0, offsets, slab);
    auto* const scales = reinterpret_cast<float*>(slab + kSlab.scales * kStripN);
    __builtin_memset(scales, 0, kStripN * sizeof *scales);
    __builtin_memcpy(scales, args.scales.of(k / args.group_size), args.columns * sizeof *scales);
  }
}

// One group of a tile.
struct SlabGroup {
  const std::int16_t* x;
  const float* x_scales;
  const std::byte* first_slab;
  size_t slabs;
  const float* before;  // the sums so far
  size_t before_pitch;
  float* sums;

  [[nodiscard]] const float* floats(size_t slab, size_t place) const {
    return reinterpret_cast<const float*>(first_slab + slab * kSlabBytes + place * kStripN);
  }
};

#if defined(__AVX2__)
// Half of the strip, from `lane` on, since AVX2 has 16 registers.
template <size_t Rows, XSums X>
[[gnu::always_inline]] inline void add_half(const SlabGroup& group, size_t lane) {
  __m256i exact[2 * Rows]{};
  const std::int16_t* x = group.x;
  for (size_t slab = 0; slab < group.slabs; ++slab) {
    const auto* w = reinterpret_cast<const __m256i*>(group.floats(slab, 0) + lane);
#pragma GCC unroll 2
    for (size_t cell = 0; cell < kSlabK / kSlabCell; ++cell, x += Rows * kSlabCell) {
#pragma GCC unroll 2
      for (size_t k = 0; k < kSlabCell; k += 2, w += kStripN / kLanes) {
#pragma GCC unroll 16
        for (size_t i = 0; i < 2 * Rows; ++i) {
          const __m256i pair = _mm256_broadcastd_epi32(_mm_loadu_si32(x + i / 2 * kSlabCell + k));
          exact[i] =
              _mm256_add_epi32(exact[i], _mm256_madd_epi16(pair, _mm256_loadu_si256(w + i % 2)));
          asm("" : "+x"(exact[i]));  // or GCC adds the products in another order, and spills them
        }
      }
    }
  }
  const auto add = [](__m256 sums, __m256 term, float factor) {
    return _mm256_fmadd_ps(term, _mm256_set1_ps(factor), sums);
  };
  const auto eight = [lane](const float* row, size_t i) {
    return _mm256_loadu_ps(row + lane + i % 2 * kLanes);
  };
  __m256 sums[2 * Rows];
#pragma GCC unroll 16
  for (size_t i = 0; i < 2 * Rows; ++i) {
    sums[i] = _mm256_cvtepi32_ps(exact[i]) * eight(group.floats(0, kSlab.scales), i);
    exact[i] = __m256i{};
  }
  for (size_t slab = 0; X == XSums::halves && slab < group.slabs; ++slab) {
#pragma GCC unroll 16
    for (size_t i = 0; i < 2 * Rows; ++i) {
      const __m256i x_sums =
          _mm256_broadcastd_epi32(_mm_loadu_si32(group.x_scales + (2 * slab + 1) * Rows + i / 2));
      const __m256i mins = _mm256_castps_si256(eight(group.floats(slab, kSlab.numbers), i));
      exact[i] = _mm256_add_epi32(exact[i], _mm256_madd_epi16(x_sums, mins));
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < 2 * Rows; ++i) {
    if constexpr (X == XSums::halves) {
      sums[i] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(exact[i]),
                                eight(group.floats(1, kSlab.scales), i), sums[i]);
    }
    sums[i] =
        add(eight(group.before + i / 2 * group.before_pitch, i), sums[i], group.x_scales[i / 2]);
    if constexpr (X == XSums::scaled) {
      sums[i] =
          add(sums[i], eight(group.floats(0, kSlab.numbers), i), group.x_scales[Rows + i / 2]);
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < 2 * Rows; ++i) {
    _mm256_storeu_ps(group.sums + i / 2 * kStripN + lane + i % 2 * kLanes, sums[i]);
  }
}

template <size_t Rows, XSums X>
[[gnu::always_inline]] inline void add_group(const SlabGroup& group) {
#pragma GCC unroll 1
  for (size_t lane = 0; lane < kStripN; lane += 2 * kLanes) {
    add_half<Rows, X>(group, lane);
  }
}
#else
[[gnu::noinline]] inline void add_row(const SlabGroup& group, size_t row, size_t rows,
                                      XSums x_sums) {
  std::int32_t exact[kStripN]{};
  for (size_t k = 0; k < group.slabs * kSlabK; k += 2) {
    const std::int16_t* const x =
        group.x + (k / kSlabCell * rows + row) * kSlabCell + k % kSlabCell;
    const std::int16_t* const levels =
        reinterpret_cast<const std::int16_t*>(group.floats(k / kSlabK, 0)) + k % kSlabK * kStripN;
    for (size_t lane = 0; lane < kStripN; ++lane) {
      exact[lane] += x[0] * levels[2 * lane] + x[1] * levels[2 * lane + 1];
    }
  }
  std::int32_t of_mins[kStripN]{};
  for (size_t slab = 0; x_sums == XSums::halves && slab < group.slabs; ++slab) {
    std::int16_t halves[2];
    __builtin_memcpy(halves, group.x_scales + (2 * slab + 1) * rows + row, sizeof halves);
    const auto* const mins =
        reinterpret_cast<const std::int16_t*>(group.floats(slab, kSlab.numbers));
    for (size_t lane = 0; lane < kStripN; ++lane) {
      of_mins[lane] += halves[0] * mins[2 * lane] + halves[1] * mins[2 * lane + 1];
    }
  }
  for (size_t lane = 0; lane < kStripN; ++lane) {
    float sum = static_cast<float>(exact[lane]) * group.floats(0, kSlab.scales)[lane];
    if (x_sums == XSums::halves) {
      sum += static_cast<float>(of_mins[lane]) * group.floats(1, kSlab.scales)[lane];
    }
    sum = group.before[row * group.before_pitch + lane] + sum * group.x_scales[row];
    if (x_sums == XSums::scaled) {
      sum += group.floats(0, kSlab.numbers)[lane] * group.x_scales[rows + row];
    }
    group.sums[row * kStripN + lane] = sum;
  }
}

template <size_t Rows, XSums X>
void add_group(const SlabGroup& group) {
  for (size_t row = 0; row < Rows; ++row) {
    add_row(group, row, Rows, X);
  }
}
#endif

template <XSums X>
struct SlabTiles {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& given) {
    static_assert(Lmul * kLanes == kStripN);
    const TileArgs args = given;
    Prefetch lines{args.prefetch.begin, args.prefetch.end,
                   args.prefetch.burst * (args.group_size / kSlabK)};
    SlabGroup group{.x = reinterpret_cast<const std::int16_t*>(args.x),
                    .x_scales = args.x_scales,
                    .first_slab = args.w,
                    .slabs = 0,
                    .before = reinterpret_cast<const float*>(args.start),
                    .before_pitch = args.start_stride / sizeof(float),
                    .sums = reinterpret_cast<float*>(args.sums)};
    for (size_t k = 0; k < args.k; k += args.group_size) {
      prefetch_burst(lines, 0);
      group.slabs = (least(args.group_size, args.k - k) + kSlabK - 1) / kSlabK;
      add_group<Rows, X>(group);
      group.x += group.slabs * kSlabK * Rows;
      group.x_scales += (X != XSums::none ? 2 * group.slabs : 1) * Rows;
      group.first_slab += group.slabs * kSlabBytes;
      group.before = group.sums;
      group.before_pitch = kStripN;
    }
  }
};

template <XSums X>
inline constexpr TileTable kSlabTiles = TileTableOf<kSlabLoop<X>, SlabTiles<X>>::make();

template <XSums X>
constexpr Kernel slab_kernel(rvvgemm_dtype dtype, StageFn stage) {
  return {.dtype = dtype,
          .method = RVVGEMM_METHOD_SLABS,
          .loop = kSlabLoop<X>,
          .tiles = &kSlabTiles<X>,
          .stage = stage,
          .staged_bytes = kSlab.level_bytes};
}

// NOLINTEND(modernize-avoid-c-style-cast)
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace rvvgemm::portable
