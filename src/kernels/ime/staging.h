// What the staging for both matrix units shares. Their instruction wants consecutive k of each
// channel together. The packed weights stay k-major, so that decode and the other cores read the
// same bytes.
#pragma once

#include "rvv/stage.h"

namespace rvvgemm::rvv::ime {

// Interleaves each two neighbours among 8 registers as low + high * 2^Bits, which is faster than
// any permutation.
template <size_t Bits>
RVV_INLINE void interleave(V out, V in) {
  constexpr size_t kSize = Bits / 8;  // of a vector, in registers
  constexpr long kAllOnes = (1L << Bits) - 1;
  unrolled<4 / kSize>([&](auto i) RVV_LAMBDA {
    vwaddu(out + 2 * kSize * i, in + 2 * kSize * i, in + 2 * kSize * i + kSize);
  });
  unrolled<4 / kSize>([&](auto i) RVV_LAMBDA {
    vwmaccu(out + 2 * kSize * i, kAllOnes, in + 2 * kSize * i + kSize);
  });
}

// From 8 rows to | channel 0: k0 .. k7 | channel 1 | .. | in v0 to v7. It overwrites the rows.
RVV_INLINE void transpose_rows(V rows) {
  interleave<8>({0}, rows);
  set_elements<16, 4>();
  interleave<16>(rows, {0});
  set_elements<32, 4>();
  interleave<32>({0}, rows);
}

// Calls store(part) with each sub-scale less the next in v0 to v3, as int32. Times the sum of all
// products so far, these add up to the same as each sub-scale times the products of its own part,
// and the tile need not clear its sums in between.
template <size_t Parts, class Store>
RVV_INLINE void for_each_difference(V rows, const Store& store) {
  unrolled<Parts>([&](auto part) RVV_LAMBDA {
    part + 1 < Parts ? vwsub({4}, rows + part, rows + part + 1) : vwmul({4}, rows + part, 1);
    set_elements<16, 4>();
    vwmul({0}, {4}, 1);
    set_elements<8, 4>();
    store(part);
  });
}

}  // namespace rvvgemm::rvv::ime
