// Tiles with SGLang's instructions, for the baseline: float activations are read in place and
// converted one at a time, weights are widened on each use, and nothing is loaded ahead.
#include "rvv/float_op.h"
#include "rvv/grouped_tile.h"
#include "rvv/integer_op.h"
#include "rvv/routines.h"
#include "rvv/tile.h"

namespace rvvgemm::rvv {
namespace {

using std::int16_t;
using std::int32_t;
using std::int8_t;

template <int Lmul>
struct PlainF32Op : FloatOp<kPlainFloatLoop, float, Lmul> {
  static constexpr bool kPipelined = false;

  RVV_INLINE static float activation(const std::byte* row, size_t k) {
    return reinterpret_cast<const float*>(row)[k];
  }
};

template <int Lmul>
struct PlainBf16Op : FloatOp<kPlainFloatLoop, std::uint16_t, Lmul> {
  static constexpr bool kPipelined = false;
  static constexpr size_t kXBytes = 2;

  RVV_INLINE static float activation(const std::byte* row, size_t k) {
    const std::uint32_t bits = reinterpret_cast<const std::uint16_t*>(row)[k];
    return __builtin_bit_cast(float, bits << 16);
  }

  RVV_INLINE static auto widen(typename PlainBf16Op::Weights bits, size_t vl) {
    return Lanes<float, Lmul>::from_bits(__riscv_vsll(__riscv_vzext_vf2(bits, vl), 16, vl));
  }
};

template <int Lmul>
struct PlainI8Op : IntegerOp<kPlainI8Loop, int8_t, int16_t, int32_t, Lmul> {
  static constexpr bool kPipelined = false;
};

template <int Lmul>
struct PlainI4Op : IntegerOp<kPlainI4GroupedLoop, int16_t, int8_t, int32_t, Lmul> {
  using Weights = typename PlainI4Op::IntegerOp::Weights;
  static constexpr bool kPipelined = false;

  RVV_INLINE static void load_pair(const WeightRow& row, Weights& even, Weights& odd, size_t vl) {
    const auto pairs = Lanes<int8_t, Lmul>::load(row.at, vl);
    const auto low = __riscv_vsra(__riscv_vsll(pairs, 4, vl), 4, vl);
    const auto high = __riscv_vsra(pairs, 4, vl);
    even = __riscv_vsext_vf2(low, vl);
    odd = __riscv_vsext_vf2(high, vl);
  }

  template <class V>
  RVV_INLINE static V mac_pair(V sums, const int8_t* x, Weights even, Weights odd, size_t vl) {
    return __riscv_vwmacc(__riscv_vwmacc(sums, int16_t{x[0]}, even, vl), int16_t{x[1]}, odd, vl);
  }
};

}  // namespace

constinit const TileTable kPlainF32Tiles = Tiles<PlainF32Op>::table();
constinit const TileTable kPlainBf16Tiles = Tiles<PlainBf16Op>::table();
constinit const TileTable kPlainI8Tiles = Tiles<PlainI8Op>::table();
constinit const TileTable kPlainI4GroupedTiles = GroupedTiles<PlainI4Op>::table();

}  // namespace rvvgemm::rvv
