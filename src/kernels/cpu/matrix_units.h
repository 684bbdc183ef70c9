// SpacemiT's two matrix units. Their int8 instruction, vmadot, is the same word on both:
//
//   C[i][j] += sum over k < depth of A[i][k] * B[j][k]      for i, j < side
//
// A and B are a register each, and C is an even pair of registers of int32, row by row. Code for
// one unit does not trap on the other, but computes another tile. So a unit is tied to its VLEN: a
// Target has only the one of its own VLEN (on_chip), and a thread works only on a plan for the VLEN
// that it has just read.
#pragma once

#include <cstddef>

#include "cpu/features.h"

namespace rvvgemm {

struct MatrixUnit {
  Feature feature;
  int vlen;
  std::size_t side;
  std::size_t depth;
  int element_bits;  // that are set while our kernels run it
};

inline constexpr MatrixUnit kIme{
    .feature = Feature::ime, .vlen = 256, .side = 4, .depth = 8, .element_bits = 8};
inline constexpr MatrixUnit kIme2{
    .feature = Feature::ime2, .vlen = 1024, .side = 8, .depth = 16, .element_bits = 32};
inline constexpr std::array kMatrixUnits{kIme, kIme2};

// The only one that a core of this VLEN can have, or null.
constexpr const MatrixUnit* unit_for(int vlen) {
  const auto* const found = std::ranges::find(kMatrixUnits, vlen, &MatrixUnit::vlen);
  return found == kMatrixUnits.end() ? nullptr : found;
}

}  // namespace rvvgemm
