// The tile whose sums stay in registers for a whole K tile: all dtypes but W4A8.
#pragma once

#include <type_traits>
#include <utility>

#include "backend/tile_table.h"
#include "rvv/k_loop.h"

namespace rvvgemm::rvv {

// An Op at LMUL 8 on panels of half that width: each half of its weights comes from its own panel.
// The halves are loaded as twice as many elements of half the size, which needs no change of vl.
template <class Op>
struct Twin : Op {
  using Stored = typename Op::Stored;
  using Weights = typename Op::Weights;
  static constexpr bool kWide = sizeof(Stored) == 4;
  using Bits = Lanes<std::conditional_t<kWide, std::uint32_t, std::uint16_t>, 8>;
  using Half = Lanes<std::conditional_t<kWide, std::uint16_t, std::uint8_t>, 8>;
  using Whole = Lanes<std::conditional_t<kWide, std::uint16_t, std::uint8_t>, 16>;
  static constexpr bool kTwin = true;

  // GCC spills a vector that is built from nothing, but overwrites an old one's halves in place.
  RVV_INLINE static Weights reload(Weights old, const WeightRow& row, size_t vl) {
    auto both = Whole::from_bits(Bits::from_bits(old));
    both = __riscv_vset(both, 0, Half::load(row.at, vl));
    both = __riscv_vset(both, 1, Half::load(row.at + row.twin_offset, vl));
    return Lanes<Stored, 8>::from_bits(Bits::from_bits(both));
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
  RVV_COALESCED static void run_twin(const TileArgs& args) {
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
    const auto store = [&args, vl](const auto&... done) RVV_LAMBDA {
      std::byte* const out = args.sums;
      const size_t stride = args.sums_stride;
      (TileOp::Sums::store(out + Row * stride, done, vl), ...);
    };
    KLoop<TileOp, Unroll, std::index_sequence<Row...>> loop(args, vl);
    loop.template run<0>(args.w, args.k, args.look_ahead, store, sums...);
  }
};

}  // namespace rvvgemm::rvv
