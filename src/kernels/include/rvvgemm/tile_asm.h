// The contracts of tile.h and block_tile.h, for a tile in assembly (.S). It is a macro of the
// assembler, which is expanded into a function for each number of rows:
//
//   .macro tile rows
//     ld t0, RVVGEMM_AT_X(a0)     // the only argument points to the call
//     ...
//     ret
//   .endm
//   RVVGEMM_TILE(tile, 6, 4, bf16, PLAIN)   // up to 6 rows, LMUL 4, the dtype, the kind of call
//
// The function keeps the platform's calling convention, in which no vector register is preserved.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): the assembler has no enum.

// Where the call has its members. Each takes 8 bytes.
#define RVVGEMM_AT_X 0
#define RVVGEMM_AT_W 8
#define RVVGEMM_AT_W_STRIDE 16
#define RVVGEMM_AT_K 24
#define RVVGEMM_AT_COLUMNS 32
#define RVVGEMM_AT_START 40
#define RVVGEMM_AT_START_STRIDE 48
#define RVVGEMM_AT_SUMS 56
#define RVVGEMM_AT_SUMS_STRIDE 64
#define RVVGEMM_AT_X_SCALES 72
#define RVVGEMM_AT_LAST 80

// The kinds of call.
#define RVVGEMM_CALL_PLAIN 0   // TileCall<DTYPE>
#define RVVGEMM_CALL_HALVES 1  // TileCall<RVVGEMM_FP16, _Float16>
#define RVVGEMM_CALL_BLOCK 2   // BlockCall<DTYPE>
#define RVVGEMM_CALL_MATRIX 3  // MatrixCall<DTYPE>

// NOLINTEND(modernize-macro-to-enum)

#ifdef __ASSEMBLER__
// clang-format off
#define RVVGEMM_TILE(function, rows, lmul, dtype, kind) \
  rvvgemm_tile function, rows, lmul, dtype, RVVGEMM_CALL_##kind

// It makes the user::Tile of tile.h.
.macro rvvgemm_tile function, most_rows, lmul, dtype, kind
  .if \most_rows < 1 || \most_rows > 8 || (\lmul != 2 && \lmul != 4 && \lmul != 8)
    .error "a tile has 1 to 8 rows, and its LMUL is 2, 4 or 8"
  .endif
  .section .rodata
rvvgemm_dtype_name:
  .asciz "\dtype"
  .section .data.rel.ro, "aw"
  .balign 8
  .globl rvvgemm_user_tile
  .type rvvgemm_user_tile, @object
rvvgemm_user_tile:
  .long -1, \kind, \most_rows, \lmul
  .quad rvvgemm_dtype_name
  .irp count, 1, 2, 3, 4, 5, 6, 7, 8
    .if \count <= \most_rows
      .quad rvvgemm_rows_\count
      .pushsection .text
      .balign 4
rvvgemm_rows_\count:
      \function \count
      .popsection
    .else
      .quad 0
    .endif
  .endr
  .size rvvgemm_user_tile, . - rvvgemm_user_tile
  .section .note.GNU-stack, "", @progbits
.endm
// clang-format on
#endif
