// GGUF's IQ4_NL: as Q4_0, but a nibble is an index into unevenly spaced levels.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_IQ4_NL> : BlockDefaults {
  static constexpr const char* kName = "iq4_nl";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 18;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Coding kLevels = Coding::codebook;
  static constexpr std::array<std::int8_t, 16> kCodebook{-127, -104, -83, -65, -49, -35, -22, -10,
                                                         1,    13,   25,  38,  53,  69,  89,  113};

  static constexpr Bits level(std::size_t k) { return {{2 + k % 16, k / 16 * 4, 4}}; }
};

}  // namespace rvvgemm
