// GGUF's Q4_K: eight parts of 32 weights, each with a 6-bit scale and a 6-bit min. A block has the
// FP16 factors of the scales and of the mins, 12 bytes of scales and mins, then 128 bytes that each
// hold weights k and k + 32.
#pragma once

#include "formats/blocks.h"

namespace rvvgemm {

struct Q4kBlock : BlockBase {
  static constexpr std::size_t kK = 256;
  static constexpr std::size_t kBytes = 144;
  static constexpr std::array<std::size_t, 2> kScales{0, 2};
  static constexpr bool kHasMins = true;

  static constexpr Bits level(std::size_t k) {
    return {{16 + k / 64 * 32 + k % 32, k / 32 % 2 * 4, 4}};
  }

  static constexpr Bits scale(std::size_t part) {
    return part < 4 ? Bits{{4 + part, 0, 6}} : Bits{{8 + part, 0, 4}, {part, 6, 2}};
  }

  static constexpr Bits min(std::size_t part) {
    return part < 4 ? Bits{{8 + part, 0, 6}} : Bits{{8 + part, 4, 4}, {4 + part, 6, 2}};
  }

  static double value(FileBlock block, std::size_t k) {
    return block.half(0) * block.number(scale(k / 32)) * block.number(level(k)) -
           block.half(2) * block.number(min(k / 32));
  }
};

}  // namespace rvvgemm
