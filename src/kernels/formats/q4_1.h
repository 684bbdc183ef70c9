// GGUF's Q4_1: an FP16 scale and an FP16 min, then 16 bytes that each hold weights k and k + 16.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q4_1> : BlockDefaults {
  static constexpr const char* kName = "q4_1";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 20;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Factor kMin{Factor::Type::fp16, 2};
  static constexpr Coding kLevels = Coding::natural;

  static constexpr Bits level(std::size_t k) { return {{4 + k % 16, k / 16 * 4, 4}}; }
};

}  // namespace rvvgemm
