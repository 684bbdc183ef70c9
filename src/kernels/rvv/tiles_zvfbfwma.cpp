// BF16 tiles with widening products, which need Zvfbfwma. They are FP16's with another instruction.
#include "rvv/float_op.h"
#include "rvv/routines.h"
#include "rvv/tile.h"

#if !defined(__riscv_zvfbfwma)
// GCC 14 has no BF16 vectors. So it compiles FP16 tiles, which only move their operands' bits, and
// the assembler is told to read their product as that of BF16.
asm(R"(
.macro vfwmacc.vf sums, x, weights
  .option push
  .option arch, +zvfbfwma
  vfwmaccbf16.vf \sums, \x, \weights
  .option pop
.endm
)");
#endif

namespace rvvgemm::rvv {
namespace {

#if defined(__riscv_zvfbfwma)
using Half = __bf16;
#else
using Half = _Float16;
#endif

template <int Lmul>
struct WideningOp : FloatOp<kF16Loop, Half, Lmul, Half> {
  template <class V>
  RVV_INLINE static V mac(V sums, Half x, typename WideningOp::Weights weights, size_t vl) {
#if defined(__riscv_zvfbfwma)
    return __riscv_vfwmaccbf16(sums, x, weights, vl);
#else
    return __riscv_vfwmacc(sums, x, weights, vl);
#endif
  }
};

}  // namespace

constinit const TileTable kBf16WideningTiles = Tiles<WideningOp>::table();

}  // namespace rvvgemm::rvv
