// A BF16 tile for RVV, written against the contract in rvvgemm/tile.h. To race it:
//   rvvgemm-tune bench --simulate k1 --phase prefill --kernel my_tile.cpp -D ROWS=4,6,7
#include <riscv_vector.h>
#include <rvvgemm/tile.h>

#ifndef ROWS
#define ROWS 6
#endif
#ifndef UNROLL
#define UNROLL 4
#endif

using Call = rvvgemm::TileCall<RVVGEMM_BF16>;

// Vectors cannot be elements of an array, so each row's sums are a parameter.
template <size_t... Row>
static void multiply(const Call& call, std::index_sequence<Row...> /*rows*/, auto... sums) {
  const size_t vl = call.columns;
  const float* x = call.x;
  const uint16_t* w = call.w;
  std::array scalars{x[Row]...};
  vuint16m2_t bits = __riscv_vle16_v_u16m2(w, vl);

  // The core issues in order, and the compiler keeps this order. So each step loads the operands of
  // the next between its products, which hide the wait. The last step has no next.
  const auto step = [&](bool is_last) {
    // Two products by 2^15 shift by 16, and the X60 multiplies twice as fast as it shifts.
    const vuint32m4_t half = __riscv_vwmulu(bits, 0x8000, vl);
    const vfloat32m4_t row = __riscv_vreinterpret_f32m4(__riscv_vwmaccu(half, 0x8000, bits, vl));
    w += is_last ? 0 : call.w_stride;
    x += is_last ? 0 : sizeof...(Row);
    bits = __riscv_vle16_v_u16m2(w, vl);
    ((sums = __riscv_vfmacc(sums, scalars[Row], row, vl), scalars[Row] = x[Row]), ...);
  };
  size_t left = call.k;
  for (; left > UNROLL; left -= UNROLL) {
#pragma GCC unroll 8
    for (int i = 0; i < UNROLL; ++i) {
      step(false);
    }
  }
  for (; left > 0; --left) {
    step(left == 1);
  }
  (__riscv_vse32(call.sums + Row * call.sums_stride, sums, vl), ...);
}

template <int Rows>
static void tile(const Call& call) {
  [&]<size_t... Row>(std::index_sequence<Row...> rows) {
    multiply(call, rows,
             __riscv_vle32_v_f32m4(call.start + Row * call.start_stride, call.columns)...);
  }(std::make_index_sequence<Rows>());
}

RVVGEMM_TILE(tile, ROWS, 4);
