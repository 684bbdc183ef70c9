// Stands in for rvv/tiles_float.cpp with the two tiles that `default` uses for 64 rows, made worse:
// a product and an addition where one instruction does both.
#include "rvv/float_op.h"
#include "rvv/routines.h"
#include "rvv/tile.h"

namespace rvvgemm::rvv {
namespace {

template <int Lmul>
struct UnfusedOp : FloatOp<kF32Loop, float, Lmul> {
  template <class V>
  RVV_INLINE static V mac(V sums, float x, V weights, size_t vl) {
    return __riscv_vfadd(sums, __riscv_vfmul(weights, x, vl), vl);
  }
};

consteval TileTable worse_tiles() {
  TileTable table{};
  table.tiles[1][3][4] = Tiles<UnfusedOp>::run<5, 4, 8>;
  table.tiles[1][3][5] = Tiles<UnfusedOp>::run<6, 4, 8>;
  return table;
}

}  // namespace

constinit const TileTable kF32Tiles = worse_tiles();
constinit const TileTable kBf16Tiles{};

}  // namespace rvvgemm::rvv
