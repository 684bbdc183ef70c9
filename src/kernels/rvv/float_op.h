// What the loops with FP32 sums have in common.
#pragma once

#include "rvv/k_loop.h"

namespace rvvgemm::rvv {

template <const Loop& L, class StoredType, int Lmul, class Scalar = float>
struct FloatOp : OpBase<L, Scalar> {
  using Stored = StoredType;
  using Loaded = Lanes<Stored, Lmul>;
  using Weights = typename Loaded::Type;
  using Sums = Lanes<float, Lmul>;

  RVV_INLINE static Weights load(const WeightRow& row, size_t vl) {
    return Loaded::load(row.at, vl);
  }

  template <class V>
  RVV_INLINE static V mac(V sums, float x, V weights, size_t vl) {
    return multiply_add(sums, x, weights, vl);
  }
};

}  // namespace rvvgemm::rvv
