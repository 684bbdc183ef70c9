// GGUF's Q4_0: an FP16 scale, then 16 bytes that each hold weights k and k + 16.
#pragma once

#include "formats/blocks.h"

namespace rvvgemm {

struct Q40Block : BlockBase {
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 18;
  static constexpr std::array<std::size_t, 1> kScales{0};

  static constexpr Bits level(std::size_t k) { return {{2 + k % 16, k / 16 * 4, 4}}; }

  static double value(FileBlock block, std::size_t k) {
    return block.half(0) * (block.number(level(k)) - 8);
  }
};

}  // namespace rvvgemm
