// GGUF's MXFP4: an exponent, then 16 bytes that each hold weights k and k + 16 as 4-bit floats. The
// codebook has twice their values, which are integers, and the scale is half as large for it.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_MXFP4> : BlockDefaults {
  static constexpr const char* kName = "mxfp4";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 17;
  static constexpr Factor kScale{Factor::Type::power_of_two, 0};
  static constexpr Coding kLevels = Coding::codebook;
  static constexpr std::array<std::int8_t, 16> kCodebook{0, 1,  2,  3,  4,  6,  8,  12,
                                                         0, -1, -2, -3, -4, -6, -8, -12};

  static constexpr Bits level(std::size_t k) { return {{1 + k % 16, k / 16 * 4, 4}}; }
};

}  // namespace rvvgemm
