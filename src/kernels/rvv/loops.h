// The sizes of the RVV loops. The tiles are instantiated from them, so a new tile is a changed
// number.
//
// `mr` is what 32 registers hold beside the weights of this step and the next. For example, FP32 at
// LMUL 4 has 6 x 4 for sums and 2 x 4 for weights. FP16 weights take half, so 7 rows fit.
#pragma once

#include "backend/kernel.h"

namespace rvvgemm::rvv {

inline constexpr Loop kF32Loop{Operand::f32, Sums::f32, 1, {8, 6, 2}, 8, true};
inline constexpr Loop kBf16Loop{Operand::f32, Sums::f32, 1, {0, 6, 2}, 8, true};
inline constexpr Loop kF16Loop{Operand::f16, Sums::f32, 1, {8, 7, 3}, 8, true};
inline constexpr Loop kI8Loop{Operand::i8, Sums::i32, 1, {0, 7, 3}, 8};
inline constexpr Loop kI16Loop{Operand::i8, Sums::i32, 1, {0, 7, 3}, 8};
inline constexpr Loop kI8PairedLoop{Operand::i8, Sums::i32, 2, {0, 1, 1}, 8};
inline constexpr Loop kI4GroupedLoop{Operand::i8, Sums::i16, 2, {0, 4, 6}, 8};
inline constexpr Loop kI8GroupedLoop{Operand::i8, Sums::i16, 1, {0, 7, 7}, 8};
// A tile on slabs runs as two of at most 4 rows. That suits the matrix unit, whose tile has 8.
inline constexpr Loop kSlabLoop{Operand::i8, Sums::i16, kSlabK, {0, 8, 0}, 1};
inline constexpr Loop kMinsSlabLoop{Operand::i8, Sums::i16, kSlabK,       {0, 8, 0},
                                    1,           false,     XSums::scaled};
inline constexpr Loop kByteSlabLoop{Operand::i8, Sums::f32, kSlabK, {0, 8, 0}, 1};
inline constexpr Loop kExactSlabLoop{Operand::i8, Sums::i32, kSlabK, {0, 8, 0}, 1};

// One row, on packed blocks of K values.
template <std::size_t K, Sums S = Sums::i16, XSums X = XSums::none>
inline constexpr Loop kRowLoop{Operand::i8, S, K, {0, 1, 1}, 1, false, X};

inline constexpr Loop kPlainFloatLoop{Operand::in_place, Sums::f32, 1, {0, 4, 1}, 4};
inline constexpr Loop kPlainI8Loop{Operand::i16, Sums::i32, 1, {0, 4, 1}, 4};
inline constexpr Loop kPlainI4GroupedLoop{Operand::i8, Sums::f32, 2, {0, 4, 2}, 1};

}  // namespace rvvgemm::rvv
