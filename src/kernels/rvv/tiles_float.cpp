// FP32 and BF16 tiles.
#include "rvv/elements.h"
#include "rvv/float_op.h"
#include "rvv/routines.h"
#include "rvv/tile.h"

namespace rvvgemm::rvv {
namespace {

template <int Lmul>
struct F32Op : FloatOp<kF32Loop, float, Lmul> {};

template <int Lmul>
struct Bf16Op : FloatOp<kBf16Loop, std::uint16_t, Lmul> {
  static constexpr bool kWidensInTwo = true;

  template <class Work = Idle>
  RVV_INLINE static auto widen(typename Bf16Op::Weights bits, size_t vl,
                               const Work& meanwhile = {}) {
    return Bf16::widen<Lmul>(bits, vl, meanwhile);
  }
};

}  // namespace

constinit const TileTable kF32Tiles = Tiles<F32Op>::table();
constinit const TileTable kBf16Tiles = Tiles<Bf16Op>::table();

}  // namespace rvvgemm::rvv
