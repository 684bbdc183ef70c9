// 32 weights of either W4A8, in the terms of blocks.h: 16 packed rows, whose scales lie elsewhere.
#pragma once

#include "formats/blocks.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_W4A8> : BlockDefaults {
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 16;
  static constexpr Coding kLevels = Coding::centred;

  static constexpr Bits level(std::size_t k) { return {{k / 2, k % 2 * 4, 4}}; }
};

using Int4Block = BlockOf<RVVGEMM_W4A8>;

}  // namespace rvvgemm
