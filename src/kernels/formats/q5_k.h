// GGUF's Q5_K: Q4_K with a fifth bit. Between the sub-scales and the nibbles, 32 bytes each hold
// the top bits of weights k, k + 32 and so on.
#pragma once

#include "formats/q4_k.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q5_K> : BlockTraits<RVVGEMM_Q4_K> {
  static constexpr const char* kName = "q5_k";
  static constexpr std::size_t kBytes = 176;

  static constexpr Bits level(std::size_t k) {
    return {{48 + k / 64 * 32 + k % 32, k / 32 % 2 * 4, 4}, {16 + k % 32, k / 32, 1}};
  }
};

}  // namespace rvvgemm
