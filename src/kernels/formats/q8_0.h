// GGUF's Q8_0: an FP16 scale, then 32 int8 weights.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q8_0> : BlockDefaults {
  static constexpr const char* kName = "q8_0";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 34;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Coding kLevels = Coding::twos_complement;

  static constexpr Bits level(std::size_t k) { return {{2 + k, 0, 8}}; }
};

}  // namespace rvvgemm
