// What the loops with integer sums have in common.
#pragma once

#include "rvv/k_loop.h"

namespace rvvgemm::rvv {

// Widening products of two `Factor`s, into sums of `Sum`. An activation may be stored narrower than
// that, since its load extends it for nothing.
template <const Loop& L, class Stored, class Factor, class Sum, int Lmul, class Scalar = Factor>
struct IntegerOp : OpBase<L, Scalar> {
  using Loaded = Lanes<Stored, Lmul>;
  using Weights = typename Loaded::Type;
  using Sums = Lanes<Sum, Lmul>;
  using Chunk = Sum;

  RVV_INLINE static Weights load(const WeightRow& row, size_t vl) {
    return Loaded::load(row.at, vl);
  }

  RVV_INLINE static auto widen(Weights weights, size_t vl) {
    if constexpr (sizeof(Stored) < sizeof(Factor)) {
      return __riscv_vsext_vf2(weights, vl);
    } else {
      return weights;
    }
  }

  template <class V, class W>
  RVV_INLINE static V mac(V sums, Factor x, W weights, size_t vl) {
    return __riscv_vwmacc(sums, x, weights, vl);
  }
};

}  // namespace rvvgemm::rvv
