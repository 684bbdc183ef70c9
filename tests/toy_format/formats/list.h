// Stands in for the library's list of block formats, with two whose traits no format of that list
// has: a codebook, and a scale that is a power of two. They take the first IDs of those they
// replace.
#pragma once

#include "formats/blocks.h"

namespace rvvgemm {

template <>
struct BlockTraits<RVVGEMM_Q4_0> : BlockDefaults {
  static constexpr const char* kName = "mxfp4";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 17;
  static constexpr Factor kScale{Factor::Type::power_of_two, 0};
  static constexpr Coding kLevels = Coding::codebook;
  static constexpr std::array<std::int8_t, 16> kCodebook{0, 1,  2,  3,  4,  6,  8,  12,
                                                         0, -1, -2, -3, -4, -6, -8, -12};

  static constexpr Bits level(std::size_t k) { return {{1 + k % 16, k / 16 * 4, 4}}; }
};

template <>
struct BlockTraits<RVVGEMM_Q8_0> : BlockDefaults {
  static constexpr const char* kName = "iq4_nl";
  static constexpr std::size_t kK = 32;
  static constexpr std::size_t kBytes = 18;
  static constexpr Factor kScale{Factor::Type::fp16, 0};
  static constexpr Coding kLevels = Coding::codebook;
  static constexpr std::array<std::int8_t, 16> kCodebook{-127, -104, -83, -65, -49, -35, -22, -10,
                                                         1,    13,   25,  38,  53,  69,  89,  113};

  static constexpr Bits level(std::size_t k) { return {{2 + k % 16, k / 16 * 4, 4}}; }
};

}  // namespace rvvgemm
