// GGUF's Q4_K: eight parts of 32 weights, each with a 6-bit scale and a 6-bit min. A block has the
// FP16 factors of the scales and of the mins, 12 bytes of scales and mins, then 128 bytes that each
// hold weights k and k + 32.
#pragma once

#include "formats/traits.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q4_K> : BlockDefaults {
  static constexpr const char* kName = "q4_k";
  static constexpr std::size_t kK = 256;
  static constexpr std::size_t kBytes = 144;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Factor kMin{Factor::Type::fp16, 2};
  static constexpr int kMinSign = -1;
  static constexpr Coding kLevels = Coding::natural;
  static constexpr std::size_t kPartK = 32;

  static constexpr Bits level(std::size_t k) {
    return {{16 + k / 64 * 32 + k % 32, k / 32 % 2 * 4, 4}};
  }

  static constexpr Bits sub_scale(std::size_t part) {
    return part < 4 ? Bits{{4 + part, 0, 6}} : Bits{{8 + part, 0, 4}, {part, 6, 2}};
  }

  static constexpr Bits sub_min(std::size_t part) {
    return part < 4 ? Bits{{8 + part, 0, 6}} : Bits{{8 + part, 4, 4}, {4 + part, 6, 2}};
  }
};

}  // namespace rvvgemm
