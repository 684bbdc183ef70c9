// GGUF's Q5_0: an FP16 scale, the top bit of each weight, then the rest as in Q4_0.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q5_0> : BlockDefaults {
  static constexpr const char* kName = "q5_0";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 22;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Coding kLevels = Coding::centred;

  static constexpr Bits level(std::size_t k) {
    return {{6 + k % 16, k / 16 * 4, 4}, {2 + k / 8, k % 8, 1}};
  }
};

}  // namespace rvvgemm
