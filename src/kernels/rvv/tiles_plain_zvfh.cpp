// SGLang's FP16 tiles, which need Zvfh; see tiles_plain.cpp.
#include "rvv/float_op.h"
#include "rvv/routines.h"
#include "rvv/tile.h"

namespace rvvgemm::rvv {
namespace {

// SGLang converts both sides to FP32 first.
template <int Lmul>
struct PlainF16Op : FloatOp<kPlainFloatLoop, _Float16, Lmul> {
  static constexpr bool kPipelined = false;
  static constexpr size_t kXBytes = 2;

  RVV_INLINE static float activation(const std::byte* row, size_t k) {
    return static_cast<float>(reinterpret_cast<const _Float16*>(row)[k]);
  }

  RVV_INLINE static auto widen(typename PlainF16Op::Weights weights, size_t vl) {
    return __riscv_vfwcvt_f(weights, vl);
  }
};

}  // namespace

constinit const TileTable kPlainF16Tiles = Tiles<PlainF16Op>::table();

}  // namespace rvvgemm::rvv
