#include <cstdint>

#include "rvv/grouped_tile.h"

namespace rvvgemm::rvv {
namespace {

template <class Chunk, int Lmul, size_t Count>
RVV_INLINE auto add_chunks(const std::byte* at, size_t stride, size_t vl) {
  using Chunks = Lanes<Chunk, Lmul>;
  if constexpr (sizeof(Chunk) == 4) {
    return Chunks::load(at, vl);
  } else if constexpr (Count == 1) {
    return __riscv_vwcvt_x(Chunks::load(at, vl), vl);
  } else {
    // Each load starts an addition earlier than its use.
    const auto first = Chunks::load(at, vl);
    const auto second = Chunks::load(at + stride, vl);
    if constexpr (Count == 2) {
      return __riscv_vwadd_vv(first, second, vl);
    } else {
      const auto third = Chunks::load(at + 2 * stride, vl);
      const auto two = __riscv_vwadd_vv(first, second, vl);
      if constexpr (Count == 3) {
        return __riscv_vwadd_wv(two, third, vl);
      } else {
        const auto fourth = Chunks::load(at + 3 * stride, vl);
        return __riscv_vwadd_wv(__riscv_vwadd_wv(two, third, vl), fourth, vl);
      }
    }
  }
}

template <class Chunk, int Lmul, size_t Count>
RVV_INLINE void fold_rows(const TileArgs& args, const FoldArgs& group) {
  using Floats = Lanes<float, Lmul>;
  const size_t vl = args.columns;
  const size_t row_bytes = vl * sizeof(Chunk);
  const size_t chunk_stride = group.rows * row_bytes;
  const size_t sums_stride = args.sums_stride;
  const size_t start_stride = group.group == 0 ? args.start_stride : sums_stride;
  const std::byte* start = group.group == 0 ? args.start : args.sums;
  std::byte* sums = args.sums;
  const float* x_scale = args.x_scales + group.group * group.rows;
  const auto w_scales = Floats::load(args.w_scales.of(group.group), vl);

  // Scalar work comes before the store, or it would wait for it.
  const std::byte* at = group.chunks;
  for (size_t left = group.rows; left != 0;) {
    const auto exact = add_chunks<Chunk, Lmul, Count>(at, chunk_stride, vl);
    const float scale = *x_scale;
    const auto converted = __riscv_vfcvt_f(exact, vl);
    const auto before = Floats::load(start, vl);
    start += start_stride;
    const auto scaled = __riscv_vfmul(converted, w_scales, vl);
    ++x_scale;
    const auto after = multiply_add(before, scale, scaled, vl);
    at += row_bytes;
    --left;
    Floats::store(sums, after, vl);
    sums += sums_stride;
  }
}

}  // namespace

template <class Chunk, int Lmul>
RVV_COALESCED void fold(const TileArgs& args, const FoldArgs& group) {
  if (group.count == 4) {
    fold_rows<Chunk, Lmul, 4>(args, group);
  } else if (group.count == 3) {
    fold_rows<Chunk, Lmul, 3>(args, group);
  } else if (group.count == 2) {
    fold_rows<Chunk, Lmul, 2>(args, group);
  } else {
    fold_rows<Chunk, Lmul, 1>(args, group);
  }
}

template void fold<std::int16_t, 4>(const TileArgs&, const FoldArgs&);
template void fold<std::int16_t, 8>(const TileArgs&, const FoldArgs&);
template void fold<std::int32_t, 4>(const TileArgs&, const FoldArgs&);
template void fold<std::int32_t, 8>(const TileArgs&, const FoldArgs&);

}  // namespace rvvgemm::rvv
