// The tile whose sums stay in registers for a whole K tile: all dtypes but W4A8.
#pragma once

#include <utility>

#include "routines.h"
#include "rvv/k_loop.h"
#include "tile_table.h"

namespace rvvgemm::rvv {

// An Op at LMUL 8 on panels of half that width: each half of its weights comes from its own panel.
// The halves are loaded as twice as many elements of half the size, which needs no change of vl.
template <class Op>
struct Twin : Op {
  static constexpr bool kTwin = true;

  RVV_INLINE static auto load(const WeightRow& row, size_t vl) {
    const std::byte* const second = row.at + row.twin_offset;
    if constexpr (sizeof(typename Op::Stored) == 4) {
      using Half = Vector<std::uint16_t, 4>;
      const auto both = __riscv_vcreate_v_u16m4_u16m8(Half::load(row.at, vl), Half::load(second, vl));
      return Lanes<typename Op::Stored, 8>::from_bits(Lanes<std::uint32_t, 8>::from_bits(both));
    } else {
      using Half = Vector<std::uint8_t, 2>;
      const auto both = __riscv_vcreate_v_u8m2_u8m4(Half::load(row.at, vl), Half::load(second, vl));
      return Lanes<typename Op::Stored, 8>::from_bits(Lanes<std::uint16_t, 8>::from_bits(both));
    }
  }
};

template <template <int> class Op>
class Tiles {
 public:
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    start<Op<Lmul>, Unroll>(args, args.columns, std::make_index_sequence<Rows>{});
  }

  template <int Unroll>
  static void run_twin(const TileArgs& args) {
    start<Twin<Op<8>>, Unroll>(args, args.sums_stride / 4, std::make_index_sequence<1>{});
  }

  static consteval TileTable table() { return TileTableOf<Op<4>::kLoop, Tiles>::make(); }

 private:
  template <class TileOp, int Unroll, size_t... Row>
  RVV_INLINE static void start(const TileArgs& args, size_t vl, std::index_sequence<Row...> rows) {
    multiply<TileOp, Unroll>(args, vl, rows,
                             TileOp::Sums::load(args.start + Row * args.start_stride, vl)...);
  }

  template <class TileOp, int Unroll, size_t... Row, class... Sums>
  RVV_INLINE static void multiply(const TileArgs& args, size_t vl,
                                  std::index_sequence<Row...> /*rows*/, Sums... sums) {
    const auto store = [&args, vl](const auto&... done) __attribute__((always_inline)) {
      std::byte* const out = args.sums;
      const size_t stride = args.sums_stride;
      (TileOp::Sums::store(out + Row * stride, done, vl), ...);
    };
    KLoop<TileOp, Unroll, std::index_sequence<Row...>> loop(args, vl);
    loop.template run<0>(args.w, args.k, args.look_ahead, store, sums...);
  }
};

}  // namespace rvvgemm::rvv
