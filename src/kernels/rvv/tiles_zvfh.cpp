// FP16 tiles, which need Zvfh.
#include "rvv/float_op.h"
#include "rvv/routines.h"
#include "rvv/tile.h"

namespace rvvgemm::rvv {
namespace {

// One instruction multiplies and widens, so nothing is converted.
template <int Lmul>
struct F16Op : FloatOp<kF16Loop, _Float16, Lmul, _Float16> {
  template <class V>
  RVV_INLINE static V mac(V sums, _Float16 x, typename F16Op::Weights weights, size_t vl) {
    return __riscv_vfwmacc(sums, x, weights, vl);
  }
};

// For activations of another type, such as llama.cpp's FP32.
template <int Lmul>
struct ConvertingOp : FloatOp<kBf16Loop, _Float16, Lmul> {
  RVV_INLINE static auto widen(typename ConvertingOp::Weights weights, size_t vl) {
    return __riscv_vfwcvt_f(weights, vl);
  }
};

}  // namespace

constinit const TileTable kF16ConvertingTiles = Tiles<ConvertingOp>::table();
constinit const TileTable kF16Tiles = Tiles<F16Op>::table();

}  // namespace rvvgemm::rvv
