// GGUF's Q2_K: for each 16 weights a byte with a 4-bit scale and a 4-bit min, 64 bytes that each
// hold weights k, k + 32, k + 64 and k + 96, then the FP16 factors of the scales and of the mins.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q2_K> : BlockDefaults {
  static constexpr const char* kName = "q2_k";
  static constexpr std::size_t kK = 256;
  static constexpr std::size_t kBytes = 84;
  static constexpr Factor kScale{Factor::Type::fp16, 80};
  static constexpr Factor kMin{Factor::Type::fp16, 82};
  static constexpr int kMinSign = -1;
  static constexpr Coding kLevels = Coding::natural;
  static constexpr std::size_t kPartK = 16;

  static constexpr Bits level(std::size_t k) {
    return {{16 + k / 128 * 32 + k % 32, k % 128 / 32 * 2, 2}};
  }

  static constexpr Bits sub_scale(std::size_t part) { return {{part, 0, 4}}; }
  static constexpr Bits sub_min(std::size_t part) { return {{part, 4, 4}}; }
};

}  // namespace rvvgemm
