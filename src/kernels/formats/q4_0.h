// GGUF's Q4_0: an FP16 scale, then 16 bytes that each hold weights k and k + 16.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q4_0> : BlockDefaults {
  static constexpr const char* kName = "q4_0";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 18;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Coding kLevels = Coding::centred;

  static constexpr Bits level(std::size_t k) { return {{2 + k % 16, k / 16 * 4, 4}}; }
};

}  // namespace rvvgemm
