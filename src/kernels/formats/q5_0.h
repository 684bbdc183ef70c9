// GGUF's Q5_0: an FP16 scale, the top bit of each weight, then the rest as in Q4_0.
#pragma once

#include "formats/blocks.h"

namespace rvvgemm {

struct Q50Block : BlockBase {
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 22;
  static constexpr std::array<std::size_t, 1> kScales{0};

  static constexpr Bits level(std::size_t k) {
    return {{6 + k % 16, k / 16 * 4, 4}, {2 + k / 8, k % 8, 1}};
  }

  static double value(FileBlock block, std::size_t k) {
    return block.half(0) * (block.number(level(k)) - 16);
  }
};

}  // namespace rvvgemm
