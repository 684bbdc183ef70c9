// Tiles for one row of W4A8, with or without zero points.
#include "formats/w4a8.h"
#include "rvv/routines.h"
#include "rvv/row_tile.h"

namespace rvvgemm::rvv {
namespace {

constexpr V kSpare{0};
constexpr V kChunk{12};
constexpr V kGroupSums{16};
constexpr V kTotals{24};

// Up to a slab, into kChunk. It leaves elements of 16 bits.
template <int Lmul>
RVV_INLINE void multiply_slab(const Planes& planes, const std::byte* x, size_t count) {
  set_elements<8, Lmul>();
  if (__builtin_expect(count >= kSlabK, 1)) {
    multiply_block<Int4Block, 16, Lmul>(planes, x, kChunk, kChunk,
                                        [](auto /*pair*/, auto /*spare*/) {});
  } else {
    vwmul(kChunk, kSpare, 0);
    for (size_t k = 0; k < count; ++k) {
      load_nibble(kSpare, planes, k);
      vwmacc(kChunk, lb(x + k), kSpare);
    }
  }
  set_elements<16, Lmul>();
}

// A group's sums start from its row of offsets, times the sum of its activations.
template <int Lmul>
RVV_INLINE void start_from_zero_points(const std::byte* offsets, const float*& x_scales, size_t k) {
  vle8(kSpare, offsets);
  set_elements<8, Lmul>();
  vwmul(kChunk, kSpare, 1);
  long x_sum = 0;
  for (size_t done = 0; done < k; done += kSlabK, x_scales += 2) {
    x_sum += lw(x_scales + 1);
  }
  set_elements<16, Lmul>();
  vwmul(kGroupSums, kChunk, x_sum);
}

// The sums of a group that is one slab, from kChunk into kGroupSums as FP32. It loads the group's
// scales into kSpare. An offset times the sum of a slab's activations fits an int16.
template <bool ZeroPoints, int Lmul>
RVV_INLINE void finish_short_group(const std::byte* offsets, long x_sum, const float* scales) {
  if constexpr (ZeroPoints) {
    constexpr V kWords{8};
    vle8(kSpare, offsets);
    vwmul(kWords, kSpare, 1);
    set_elements<16, Lmul>();
    vmul(kWords, kWords, x_sum);
    vle32(kSpare, scales);
    vwadd(kGroupSums, kWords, kChunk);
    set_elements<32, Lmul>();
    vfcvt(kGroupSums, kGroupSums);
  } else {
    set_elements<16, Lmul>();
    vfwcvt(kGroupSums, kChunk);
    vle32(kSpare, scales);
    set_elements<32, Lmul>();
  }
}

template <bool ZeroPoints>
struct Int4Row {
  template <int Lmul>
  RVV_INLINE static void run(const TileArgs& args) {
    const size_t stride = args.w_stride;
    const size_t group_size = args.group_size;
    const size_t group_stride = args.group_stride;
    const GroupScales w_scales = args.w_scales;
    Prefetcher prefetcher(args.prefetch);
    const std::byte* x = args.x;
    const float* x_scales = args.x_scales;
    const std::byte* group_start = args.w;
    set_elements<32, Lmul>(args.columns);
    vle32(kTotals, args.start);
    size_t left = args.k;
    size_t group = 0;
    if (group_size == kSlabK) {
      for (const float* scales = w_scales.of(0); left >= kSlabK; left -= kSlabK, ++group) {
        prefetcher.burst();
        set_elements<8, Lmul>();
        multiply_block<Int4Block, 16, Lmul>({group_start, stride}, x, kChunk, kChunk,
                                            [](auto /*pair*/, auto /*spare*/) {});
        const float x_scale = flw(x_scales);
        finish_short_group<ZeroPoints, Lmul>(group_start - stride,
                                             ZeroPoints ? lw(x_scales + 1) : 0, scales);
        vfmul(kGroupSums, kGroupSums, kSpare);
        vfmacc(kTotals, x_scale, kGroupSums);
        x += kSlabK;
        x_scales += ZeroPoints ? 2 : 1;
        scales += w_scales.pitch;
        group_start += group_stride;
      }
    }
    for (; left != 0; ++group, group_start += group_stride) {
      const size_t k = least(left, group_size);
      left -= k;
      const float* const scales = w_scales.of(group);
      const float x_scale = flw(x_scales);
      if constexpr (ZeroPoints) {
        start_from_zero_points<Lmul>(group_start - stride, x_scales, k);
      } else {
        ++x_scales;
        clear(kGroupSums);
      }
      Planes planes{group_start, stride};
      for (size_t done = 0; done < k; done += kSlabK, x += kSlabK) {
        prefetcher.burst();
        multiply_slab<Lmul>(planes, x, k - done);
        planes.first += Int4Block::kBytes * stride;
        vwadd_to(kGroupSums, kChunk);
      }
      set_elements<32, Lmul>();
      vfcvt(kGroupSums, kGroupSums);
      vle32(kSpare, scales);
      vfmul(kGroupSums, kGroupSums, kSpare);
      vfmacc(kTotals, x_scale, kGroupSums);
    }
    vse32(kTotals, args.sums);
  }
};

}  // namespace

constinit const TileTable kI4RowTiles = RowTiles<kRowLoop<32>, Int4Row<false>>::table();
constinit const TileTable kZeroPointRowTiles = RowTiles<kRowLoop<32>, Int4Row<true>>::table();

}  // namespace rvvgemm::rvv
