// Parts a byte into two signed nibbles. These are shifts by 4 written as products by 16, since the
// X60 multiplies twice as fast as it shifts.
#pragma once

#include "rvv/vector.h"

namespace rvvgemm::rvv {

template <class V>
RVV_INLINE V high_nibble(V bytes, size_t vl) {
  return __riscv_vmulh(bytes, 16, vl);
}

// Makes the low nibble the high one.
template <class V>
RVV_INLINE V raise_nibble(V bytes, size_t vl) {
  return __riscv_vmul(bytes, 16, vl);
}

}  // namespace rvvgemm::rvv
