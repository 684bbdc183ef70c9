// GGUF's Q8_0: an FP16 scale, then 32 int8 weights.
#pragma once

#include "formats/blocks.h"

namespace rvvgemm {

struct Q80Block : BlockBase {
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 34;
  static constexpr std::array<std::size_t, 1> kScales{0};
  static constexpr bool kSignedInFile = true;

  static constexpr Bits level(std::size_t k) { return {{2 + k, 0, 8}}; }

  static double value(FileBlock block, std::size_t k) {
    return block.half(0) * block.int8(level(k).low.byte);
  }
};

}  // namespace rvvgemm
