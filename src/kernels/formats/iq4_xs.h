// GGUF's IQ4_XS: eight parts with the levels of IQ4_NL, each with a 6-bit scale. A block has the
// FP16 factor of those scales, 2 bytes of their top bits, 4 of their low bits, then the parts.
#pragma once

#include "formats/iq4_nl.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_IQ4_XS> : BlockTraits<RVVGEMM_IQ4_NL> {
  static constexpr const char* kName = "iq4_xs";
  static constexpr std::size_t kK = 256;
  static constexpr std::size_t kBytes = 136;
  static constexpr std::size_t kPartK = 32;
  static constexpr Coding kSubScales = Coding::centred;

  static constexpr Bits level(std::size_t k) {
    return {{8 + k / 32 * 16 + k % 16, k / 16 % 2 * 4, 4}};
  }

  static constexpr Bits sub_scale(std::size_t part) {
    return {{4 + part / 2, part % 2 * 4, 4}, {2 + part / 4, part % 4 * 2, 2}};
  }
};

}  // namespace rvvgemm
