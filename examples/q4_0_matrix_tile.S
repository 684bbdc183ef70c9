// A Q4_0 tile for the K1's matrix unit, written against rvvgemm/block_tile.h. To see what loading
// each step's operands ahead gains:
//   rvvgemm-tune bench --simulate k1 --phase prefill --kernel q4_0_matrix_tile.S -D AHEAD=0,1 --explain
//
// It takes its 32 channels in four parts of 8 rows by 8 channels. Register i of a part's sums holds
// rows 2 * (i % 4) and the next, by the 4 channels from 4 * (i / 4) on.
//
//   v0 mask   v1 bias   v2-v5 scales   v8-v15 int32 sums   v16-v23 FP32 sums   v24-v31 operands
#include <rvvgemm/tile_asm.h>

#ifndef AHEAD
#define AHEAD 1
#endif

// sums[4][4] += x[4][8] * w[4][8], by the registers' numbers. Assemblers before LLVM 22 lack it.
.macro vmadot sums, x, w
  .insn 4, 0xe200302b | (\w) << 20 | (\x) << 15 | (\sums) << 7
.endm

// A step is 8 values of k. A short tile multiplies whatever follows its rows as well.
.macro load_step rows, x, w
  vl2r.v v\x, (t1)
  vl2r.v v\w, (a1)
  addi t1, t1, 8 * \rows
  addi a1, a1, 64
.endm

.macro multiply_step x, w
  vmadot 8, \x, \w
  vmadot 10, \x+1, \w
  vmadot 12, \x, \w+1
  vmadot 14, \x+1, \w+1
.endm

// Adds the scaled products of the four rows that the mask selects, whose scales are a to d.
.macro add_rows a, b, c, d
  vfmacc.vf v16, \a, v8, v0.t
  vfmacc.vf v17, \b, v9, v0.t
  vfmacc.vf v18, \c, v10, v0.t
  vfmacc.vf v19, \d, v11, v0.t
  vfmacc.vf v20, \a, v12, v0.t
  vfmacc.vf v21, \b, v13, v0.t
  vfmacc.vf v22, \c, v14, v0.t
  vfmacc.vf v23, \d, v15, v0.t
.endm

// Turns two registers of 2 x 4 sums into two rows of 8.
.macro store_two_rows left, right
  vslidedown.vi v8, v\left, 4
  vmerge.vvm v8, v\right, v8, v0
  vslideup.vi v\left, v\right, 4
  vs1r.v v\left, (t0)
  add t0, t0, a5
  vs1r.v v8, (t0)
  add t0, t0, a5
.endm

.macro tile rows
  ld a1, RVVGEMM_AT_W(a0)
  ld a2, RVVGEMM_AT_START(a0)
  ld a3, RVVGEMM_AT_START_STRIDE(a0)
  ld a4, RVVGEMM_AT_SUMS(a0)
  ld a5, RVVGEMM_AT_SUMS_STRIDE(a0)
  ld a7, RVVGEMM_AT_LAST(a0)
  slli a3, a3, 2
  slli a5, a5, 2
  addi a6, a4, 128
  li t4, 32
  // Integer sums start at the bits of 1.5 * 2^23, and so are that float plus the sum.
  li t0, 0x4b400000
  fmv.w.x ft8, t0
  fneg.s ft8, ft8
  vsetivli zero, 8, e32, m1, ta, mu
  vmv.v.x v1, t0

1: // A part. Until the last call, register i waits where the part's row i belongs.
  mv t0, a2
  .irp i, 16, 17, 18, 19, 20, 21, 22, 23
    vl1r.v v\i, (t0)
    add t0, t0, a3
  .endr
  ld t1, RVVGEMM_AT_X(a0)
  ld t2, RVVGEMM_AT_X_SCALES(a0)
  ld t3, RVVGEMM_AT_K(a0)

2: // A slab.
  load_step \rows, 24, 26
  .irp i, 8, 9, 10, 11, 12, 13, 14, 15
    vmaxu.vv v\i, v1, v1 // twice as fast as a move
  .endr
  vsetvli zero, t4, e8, m1, ta, mu
#if AHEAD
  load_step \rows, 28, 30
  multiply_step 24, 26
  load_step \rows, 24, 26
  multiply_step 28, 30
  load_step \rows, 28, 30
  multiply_step 24, 26
  vl2r.v v2, (a1)
  multiply_step 28, 30
#else
  .rept 3
    multiply_step 24, 26
    load_step \rows, 24, 26
  .endr
  multiply_step 24, 26
  vl2r.v v2, (a1)
#endif
  vsetivli zero, 8, e32, m1, ta, mu
  vfmul.vf v4, v2, ft8 // exact, since a scale is FP16. So one fma both converts and scales.
  vfmul.vf v5, v3, ft8
  vmv.v.i v0, 15
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    flw ft\i, 4 * \i(t2)
  .endr
  .irp i, 8, 9, 10, 11
    vfmadd.vv v\i, v2, v4
  .endr
  .irp i, 12, 13, 14, 15
    vfmadd.vv v\i, v3, v5
  .endr
  add_rows ft0, ft2, ft4, ft6
  vmnot.m v0, v0
  add_rows ft1, ft3, ft5, ft7
  addi a1, a1, 64
  addi t2, t2, 4 * \rows
  addi t3, t3, -32
  bnez t3, 2b

  mv t0, a4
  bnez a7, 3f
  .irp i, 16, 17, 18, 19, 20, 21, 22, 23
    vs1r.v v\i, (t0)
    add t0, t0, a5
  .endr
  j 4f
3:
  vmnot.m v0, v0
  store_two_rows 16, 20
  store_two_rows 17, 21
  store_two_rows 18, 22
  store_two_rows 19, 23
4:
  addi a2, a2, 32
  addi a4, a4, 32
  bne a4, a6, 1b
  ret
.endm

RVVGEMM_TILE(tile, 8, 4, q4_0, MATRIX)
