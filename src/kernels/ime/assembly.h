// What the matrix units' routines add to rvv/assembly.h.
#pragma once

#include "cpu/matrix_units.h"
#include "rvv/assembly.h"

namespace rvvgemm::rvv::ime {

inline constexpr size_t kLanes = kIme.vlen / 8;  // on a K1; also the bytes of a register

// vmadot needs this, and the tiles load whole registers meanwhile.
RVV_INLINE void set_matrix_elements() { set_elements<kIme.element_bits, 4>(kLanes); }

// Assemblers before LLVM 22 do not know it. `sums` is an even pair that holds neither operand.
RVV_INLINE void vmadot(V sums, V rows, V columns) {
  asm volatile(".insn 4, 0xe200302b | (%2 << 20) | (%1 << 15) | (%0 << 7)"
               :
               : "i"(sums.number), "i"(rows.number), "i"(columns.number));
}

// A register of sums holds an even row and an odd one, and the mask in v0 selects one of them.
RVV_INLINE void select_even_rows() { RVV_ASM("vmv.v.i v0, 15", ::); }
RVV_INLINE void select_other_rows() { RVV_ASM("vmnot.m v0, v0", ::); }

RVV_INLINE void vfmacc_selected(V sums, float x, V values) {
  RVV_ASM("vfmacc.vf v%0, %1, v%2, v0.t", : : "i"(sums.number), "f"(x), "i"(values.number));
}

RVV_INLINE void vfmv(V out, float value) {
  RVV_ASM("vfmv.v.f v%0, %1", : : "i"(out.number), "f"(value));
}

}  // namespace rvvgemm::rvv::ime
