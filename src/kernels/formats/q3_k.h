// GGUF's Q3_K: 32 bytes of top bits as in Q5_K, 64 of low bits as in Q2_K, 12 with a 6-bit scale
// for each 16 weights, then the FP16 factor of those scales.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q3_K> : BlockDefaults {
  static constexpr const char* kName = "q3_k";
  static constexpr std::size_t kK = 256;
  static constexpr std::size_t kBytes = 110;
  static constexpr Factor kScale{Factor::Type::fp16, 108};
  static constexpr Coding kLevels = Coding::centred;
  static constexpr std::size_t kPartK = 16;
  static constexpr Coding kSubScales = Coding::centred;

  static constexpr Bits level(std::size_t k) {
    return {{32 + k / 128 * 32 + k % 32, k % 128 / 32 * 2, 2}, {k % 32, k / 32, 1}};
  }

  static constexpr Bits sub_scale(std::size_t part) {
    return {{96 + part % 8, part / 8 * 4, 4}, {104 + part % 4, part / 4 * 2, 2}};
  }
};

}  // namespace rvvgemm
