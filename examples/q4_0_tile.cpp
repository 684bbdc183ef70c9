// A Q4_0 tile for RVV, written against the contract in rvvgemm/block_tile.h. To race it:
//   rvvgemm-tune bench --simulate k1 --phase prefill --kernel q4_0_tile.cpp -D ROWS=3,4 --explain
#include <riscv_vector.h>
#include <rvvgemm/block_tile.h>

#ifndef ROWS
#define ROWS 4
#endif

using Call = rvvgemm::BlockCall<RVVGEMM_Q4_0>;

// A slab of Q4_0 is 32 rows of int8 levels, and then a row of FP32 scales. Levels lie within +-8,
// so the 32 products of a slab fit an int16, into which the core multiplies twice as fast.
template <size_t... Row>
static void multiply(const Call& call, std::index_sequence<Row...> /*rows*/, auto... sums) {
  constexpr size_t kRows = sizeof...(Row);
  const size_t vl = call.columns;
  const int8_t* x = call.x;
  const float* x_scales = call.x_scales;
  const auto* w = reinterpret_cast<const int8_t*>(call.w);

  // Vectors cannot be elements of an array, so each row's sums are a parameter.
  const auto add_slab = [&](auto... products) {
#pragma GCC unroll 32
    for (size_t i = 0; i < 32; ++i, w += vl) {
      const vint8m1_t levels = __riscv_vle8_v_i8m1(w, vl);
      ((products = __riscv_vwmacc(products, x[(i / 8 * kRows + Row) * 8 + i % 8], levels, vl)),
       ...);
    }
    const vfloat32m4_t scales = __riscv_vle32_v_f32m4(reinterpret_cast<const float*>(w), vl);
    ((sums = __riscv_vfmacc(sums, x_scales[Row],
                            __riscv_vfmul(__riscv_vfwcvt_f(products, vl), scales, vl), vl)),
     ...);
  };
  for (size_t left = call.k; left != 0; left -= 32) {
    add_slab((static_cast<void>(Row), __riscv_vmv_v_x_i16m2(0, vl))...);
    w += sizeof(float) * vl;
    x += 32 * kRows;
    x_scales += kRows;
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
