// The W4A8 tile. The core multiplies twice as fast into int16 as into int32, and 32 products of a
// nibble and an activation within +-127 fit an int16. So the registers hold int16 sums, which go to
// the stack after each chunk of 32. At the end of a group they are added up, scaled and folded into
// the FP32 sums.
#pragma once

#include <cstdint>
#include <utility>

#include "backend/tile_table.h"
#include "rvv/k_loop.h"

namespace rvvgemm::rvv {

struct FoldArgs {
  const std::byte* chunks;  // [count, rows, columns]
  size_t count;
  size_t rows;
  size_t group;  // within the K tile
};

// Adds the scaled sum of a group's chunks to args.sums; the first group adds it to args.start.
template <class Chunk, int Lmul>
RVV_COALESCED void fold(const TileArgs& args, const FoldArgs& group);

template <template <int> class Op>
class GroupedTiles {
 public:
  template <int Rows, int Lmul, int Unroll>
  RVV_COALESCED static void run(const TileArgs& args) {
    if constexpr (Rows == 1) {
      one_row<Op<Lmul>, Lmul, Unroll>(args);
    } else {
      many_rows<Op<Lmul>, Lmul, Unroll>(args, std::make_index_sequence<Rows>{});
    }
  }

  static consteval TileTable table() { return TileTableOf<Op<4>::kLoop, GroupedTiles>::make(); }

 private:
  template <class TileOp>
  static constexpr size_t kChunk = sizeof(typename TileOp::Chunk) == 2 ? 32 : kMaxGroupSize;

  // Calls visit(group, weights, k, look_ahead).
  template <class Visit>
  RVV_INLINE static void for_each_group(const TileArgs& args, const Visit& visit) {
    const std::byte* w = args.w;
    for (size_t left = args.k, group = 0; left != 0; ++group, w += args.group_stride) {
      const size_t k = least(left, args.group_size);
      left -= k;
      visit(group, w, k, left > 2 || args.look_ahead);
    }
  }

  // Zero, in a form that the compiler does not see through. It would keep one vector of zeros to
  // copy from, and has no register for that.
  template <class V>
  RVV_INLINE static V cleared(V sums, size_t vl) {
    return __riscv_vasub(sums, sums, __RISCV_VXRM_RNU, vl);
  }

  template <class TileOp, int Lmul, int Unroll, size_t... Row>
  RVV_INLINE static void many_rows(const TileArgs& args, std::index_sequence<Row...> /*rows*/) {
    using Chunk = typename TileOp::Chunk;
    using Sums = Lanes<Chunk, Lmul>;
    constexpr size_t kRows = sizeof...(Row);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    alignas(kCacheLine) Chunk chunks[kMaxGroupSize / kChunk<TileOp> * kRows * Lmul * kMaxVlen / 32];

    const size_t vl = args.columns;
    KLoop<TileOp, Unroll, std::index_sequence<Row...>> loop(args, vl);
    for_each_group(args, [&](size_t group, const std::byte* w, size_t k,
                             bool look_ahead) RVV_LAMBDA {
      Chunk* out = chunks;
      const auto flush = [&out, vl](auto&... sums) RVV_LAMBDA {
        ((Sums::store(out, sums, vl), sums = cleared(sums, vl), out += vl), ...);
      };
      [&](auto... sums) RVV_LAMBDA {
        loop.template run<sizeof(Chunk) == 2 ? kChunk<TileOp> : 0>(w, k, look_ahead, flush,
                                                                   sums...);
      }((static_cast<void>(Row), Sums::splat(0, vl))...);
      const size_t count = (k + kChunk<TileOp> - 1) / kChunk<TileOp>;
      fold<Chunk, Lmul>(args, {reinterpret_cast<const std::byte*>(chunks), count, kRows, group});
    });
  }

  // One row leaves room for its int32 sums too, so no chunk goes to the stack.
  template <class TileOp, int Lmul, int Unroll>
  RVV_INLINE static void one_row(const TileArgs& args) {
    using Floats = Lanes<float, Lmul>;
    const size_t vl = args.columns;
    KLoop<TileOp, Unroll, std::index_sequence<0>> loop(args, vl);
    const std::byte* start = args.start;
    std::byte* const total = args.sums;
    [[maybe_unused]] auto chunk = TileOp::Sums::splat(0, vl);
    auto exact = Lanes<std::int32_t, Lmul>::splat(0, vl);
    for_each_group(args,
                   [&](size_t group, const std::byte* w, size_t k, bool look_ahead) RVV_LAMBDA {
                     const float* const w_scales = args.w_scales.of(group);
                     const float x_scale = args.x_scales[group];
                     if constexpr (sizeof(typename TileOp::Chunk) == 2) {
                       const auto flush = [&exact, vl](auto& sums) RVV_LAMBDA {
                         exact = __riscv_vwadd_wv(exact, sums, vl);
                         sums = cleared(sums, vl);
                       };
                       loop.template run<kChunk<TileOp>>(w, k, look_ahead, flush, chunk);
                     } else {
                       loop.template run<0>(w, k, look_ahead, [](auto& /*sums*/) {}, exact);
                     }
                     const auto scales = Floats::load(w_scales, vl);
                     const auto sums = __riscv_vfcvt_f(exact, vl);
                     const auto scaled = __riscv_vfmul(sums, scales, vl);
                     const auto before = Floats::load(start, vl);
                     exact = cleared(exact, vl);
                     start = total;
                     Floats::store(total, multiply_add(before, x_scale, scaled, vl), vl);
                   });
  }
};

}  // namespace rvvgemm::rvv
