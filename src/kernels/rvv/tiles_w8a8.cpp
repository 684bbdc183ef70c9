// W8A8 tiles, with int32 sums.
#include "rvv/integer_op.h"
#include "rvv/routines.h"
#include "rvv/tile.h"

namespace rvvgemm::rvv {
namespace {

using std::int16_t;
using std::int32_t;
using std::int8_t;

template <int Lmul>
struct I8Op : IntegerOp<kI8Loop, int8_t, int16_t, int32_t, Lmul, int8_t> {};

template <int Lmul>
struct I16Op : IntegerOp<kI16Loop, int16_t, int16_t, int32_t, Lmul, int8_t> {};

// For one row, extending a weight costs as much as its product. Two int8 products fit an int16 when
// activations stay within +-127, so this extends nothing and widens once a pair.
template <int Lmul>
struct PairedOp : IntegerOp<kI8PairedLoop, int8_t, int8_t, int32_t, Lmul> {
  using Bytes = Lanes<int8_t, Lmul>;
  using Weights = typename Bytes::Type;
  static constexpr size_t kRowsPerStep = 2;

  RVV_INLINE static void load_pair(const WeightRow& row, Weights& even, Weights& odd, size_t vl) {
    even = Bytes::load(row.at, vl);
    odd = Bytes::load(row.at + row.stride, vl);
  }

  template <class V>
  RVV_INLINE static V mac_pair(V sums, const int8_t* x, Weights even, Weights odd, size_t vl) {
    return __riscv_vwadd_wv(sums, __riscv_vwmacc(__riscv_vwmul(even, x[0], vl), x[1], odd, vl), vl);
  }

  template <size_t K, class Loop, class V>
  RVV_INLINE static void step(Loop& loop, Weights& even, Weights& odd, Weights& /*ahead*/,
                              V& sums) {
    const size_t vl = loop.vl();
    auto pair = __riscv_vwmul(even, loop.template scalar<0, K>(), vl);
    even = Bytes::load(loop.row().at, vl);
    loop.template refill<0, K>();
    const std::byte* second = loop.row().at + loop.row().stride;
    pair = __riscv_vwmacc(pair, loop.template scalar<0, K + 1>(), odd, vl);
    odd = Bytes::load(second, vl);
    loop.template refill<0, K + 1>();
    loop.next_row();
    sums = __riscv_vwadd_wv(sums, pair, vl);
  }
};

}  // namespace

constinit const TileTable kI8Tiles = Tiles<I8Op>::table();
constinit const TileTable kI16Tiles = Tiles<I16Op>::table();
constinit const TileTable kI8PairedTiles = Tiles<PairedOp>::table();

}  // namespace rvvgemm::rvv
