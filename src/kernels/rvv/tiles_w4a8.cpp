// W4A8 tiles, with int16 sums.
#include "rvv/grouped_tile.h"
#include "rvv/integer_op.h"
#include "rvv/routines.h"

namespace rvvgemm::rvv {
namespace {

using std::int16_t;
using std::int8_t;

// Shifts by 4 as products by 16, since the X60 multiplies twice as fast as it shifts.
template <class V>
RVV_INLINE V high_nibble(V bytes, size_t vl) {
  return __riscv_vmulh(bytes, 16, vl);
}

// Makes the low nibble the high one.
template <class V>
RVV_INLINE V raise_nibble(V bytes, size_t vl) {
  return __riscv_vmul(bytes, 16, vl);
}

template <int Lmul>
struct I8GroupedOp : IntegerOp<kI8GroupedLoop, int8_t, int8_t, int16_t, Lmul> {};

template <int Lmul>
struct I4GroupedOp : IntegerOp<kI4GroupedLoop, int8_t, int8_t, int16_t, Lmul> {
  using Weights = typename I4GroupedOp::IntegerOp::Weights;
  static constexpr size_t kStepsAhead = 2;

  RVV_INLINE static void load_pair(const WeightRow& row, Weights& even, Weights& odd, size_t vl) {
    const Weights pairs = I4GroupedOp::load(row, vl);
    const Weights raised = raise_nibble(pairs, vl);
    odd = high_nibble(pairs, vl);
    even = high_nibble(raised, vl);
  }

  template <class V>
  RVV_INLINE static V mac_pair(V sums, const int8_t* x, Weights even, Weights odd, size_t vl) {
    return __riscv_vwmacc(__riscv_vwmacc(sums, x[1], odd, vl), x[0], even, vl);
  }

  // The next row is parted between this row's products, which hide the multiplier's latency. For
  // that, it was loaded a step earlier still.
  template <size_t K, class Loop, class... Sums>
  RVV_INLINE static void step(Loop& loop, Weights& even, Weights& odd, Weights& ahead,
                              Sums&... sums) {
    const size_t vl = loop.vl();
    loop.template mac_rows<K + 1>(odd, sums...);
    const Weights raised = raise_nibble(ahead, vl);
    odd = high_nibble(ahead, vl);
    loop.template mac_rows<K>(even, sums...);
    ahead = I4GroupedOp::load(loop.row(), vl);
    loop.next_row();
    even = high_nibble(raised, vl);
  }
};

}  // namespace

constinit const TileTable kI4GroupedTiles = GroupedTiles<I4GroupedOp>::table();
constinit const TileTable kI8GroupedTiles = GroupedTiles<I8GroupedOp>::table();

}  // namespace rvvgemm::rvv
