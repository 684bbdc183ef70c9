// GGUF's Q6_K: 128 bytes that each hold the low nibbles of weights k and k + 64, 64 bytes of their
// top two bits, an int8 scale for each 16 weights, then the FP16 factor of those scales.
#pragma once

#include "formats/blocks.h"

namespace rvvgemm {

struct Q6kBlock : BlockBase {
  static constexpr std::size_t kK = 256;
  static constexpr std::size_t kBytes = 210;
  static constexpr std::array<std::size_t, 1> kScales{208};
  static constexpr std::size_t kSubScaleK = 16;

  static constexpr Bits level(std::size_t k) {
    const std::size_t half = k / 128;
    return {{half * 64 + k % 64, k % 128 / 64 * 4, 4},
            {128 + half * 32 + k % 32, k % 128 / 32 * 2, 2}};
  }

  static constexpr std::size_t sub_scale(std::size_t k) { return 192 + k / kSubScaleK; }

  static double value(FileBlock block, std::size_t k) {
    return block.half(208) * block.int8(sub_scale(k)) * (block.number(level(k)) - 32);
  }
};

}  // namespace rvvgemm
