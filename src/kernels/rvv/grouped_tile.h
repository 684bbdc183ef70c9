// The W4A8 tile. The core multiplies twice as fast into int16 as into int32, and 32 products of a
// nibble and an activation within +-127 fit an int16. So the registers hold int16 sums, which go to
// the stack after each chunk of 32. At the end of a group they are added up, scaled and folded into
// the FP32 sums.
#pragma once

#include <cstdint>
#include <utility>

#include "routines.h"
#include "rvv/k_loop.h"
#include "tile_table.h"

namespace rvvgemm::rvv {

inline constexpr size_t kMaxGroupSize = kGroupSizes.back();

struct FoldArgs {
  const std::byte* chunks;  // [count, rows, columns]
  size_t count;
  size_t rows;
  size_t group;  // within the K tile
};

// Adds the scaled sum of a group's chunks to args.sums; the first group adds it to args.start.
template <class Chunk, int Lmul>
void fold(const TileArgs& args, const FoldArgs& group);

template <template <int> class Op>
class GroupedTiles {
 public:
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    groups<Lmul, Unroll>(args, std::make_index_sequence<Rows>{});
  }

  static consteval TileTable table() { return TileTableOf<Op<4>::kLoop, GroupedTiles>::make(); }

 private:
  template <int Lmul, int Unroll, size_t... Row>
  RVV_INLINE static void groups(const TileArgs& args, std::index_sequence<Row...> /*rows*/) {
    using Chunk = typename Op<Lmul>::Chunk;
    constexpr size_t kChunk = sizeof(Chunk) == 2 ? 32 : kMaxGroupSize;
    constexpr size_t kRows = sizeof...(Row);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    alignas(kCacheLine) Chunk chunks[kMaxGroupSize / kChunk * kRows * Lmul * kMaxVlen / 32];

    const size_t vl = args.columns;
    KLoop<Op<Lmul>, Unroll, std::index_sequence<Row...>> loop(args, vl);
    const std::byte* w = args.w;
    for (size_t left = args.k, group = 0; left != 0; ++group, w += args.group_stride) {
      const size_t k = least(left, args.group_size);
      left -= k;
      Chunk* out = chunks;
      const auto flush = [&out, vl](auto&... sums) __attribute__((always_inline)) {
        using Sums = Lanes<Chunk, Lmul>;
        ((Sums::store(out, sums, vl), sums = zeros<Sums>(vl), out += vl, pin(out)), ...);
      };
      multiply<kChunk>(loop, w, k, left != 0 || args.look_ahead, flush,
                       (static_cast<void>(Row), zeros<Lanes<Chunk, Lmul>>(vl))...);
      fold<Chunk, Lmul>(
          args, {reinterpret_cast<const std::byte*>(chunks), (k + kChunk - 1) / kChunk, kRows, group});
    }
  }

  // The compiler would keep one vector of zeros to copy from, and has no register for it.
  template <class Sums>
  RVV_INLINE static auto zeros(size_t vl) {
    int zero = 0;
    pin(zero);
    return Sums::splat(static_cast<std::int16_t>(zero), vl);
  }

  template <size_t Chunk, class Loop, class Flush, class... Sums>
  RVV_INLINE static void multiply(Loop& loop, const std::byte* w, size_t k, bool look_ahead,
                                  const Flush& flush, Sums... sums) {
    loop.template run<Chunk>(w, k, look_ahead, flush, sums...);
  }
};

}  // namespace rvvgemm::rvv
