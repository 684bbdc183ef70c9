// GGUF's Q6_K: 128 bytes that each hold the low nibbles of weights k and k + 64, 64 bytes of their
// top two bits, an int8 scale for each 16 weights, then the FP16 factor of those scales.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q6_K> : BlockDefaults {
  static constexpr const char* kName = "q6_k";
  static constexpr std::size_t kK = 256;
  static constexpr std::size_t kBytes = 210;
  static constexpr Factor kScale{Factor::Type::fp16, 208};
  static constexpr Coding kLevels = Coding::centred;
  static constexpr std::size_t kPartK = 16;
  static constexpr Coding kSubScales = Coding::twos_complement;

  static constexpr Bits level(std::size_t k) {
    const std::size_t half = k / 128;
    return {{half * 64 + k % 64, k % 128 / 64 * 4, 4},
            {128 + half * 32 + k % 32, k % 128 / 32 * 2, 2}};
  }

  static constexpr Bits sub_scale(std::size_t part) { return {{192 + part, 0, 8}}; }
};

}  // namespace rvvgemm
