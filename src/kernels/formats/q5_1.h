// GGUF's Q5_1: an FP16 scale and an FP16 min, then the levels as in Q5_0.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q5_1> : BlockDefaults {
  static constexpr const char* kName = "q5_1";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 24;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Factor kMin{Factor::Type::fp16, 2};
  static constexpr Coding kLevels = Coding::natural;

  static constexpr Bits level(std::size_t k) {
    return {{8 + k % 16, k / 16 * 4, 4}, {4 + k / 8, k % 8, 1}};
  }
};

}  // namespace rvvgemm
