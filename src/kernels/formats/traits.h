// How one of GGUF's block formats is described. Each format is a header that states its traits, and
// its packing, its reference and all its kernels are made from them.
//
//   weight = scale * sub_scale * level + min_sign * min * sub_min
//
// The scale and the min are floats that serve a whole block. The sub-scale and the sub-min are
// small integers that serve a part of it. All but the scale and the level may be absent.
#pragma once

#include "formats/format.h"

namespace rvvgemm {

// `width` bits of a byte of the block, from bit `shift` up.
struct Field {
  std::size_t byte = 0;
  std::size_t shift = 0;
  std::size_t width = 0;
};

// A number whose bits lie in one field, or in two.
struct Bits {
  Field low;
  Field high = {};

  [[nodiscard]] constexpr std::size_t width() const { return low.width + high.width; }
  [[nodiscard]] constexpr int half() const { return 1 << (width() - 1); }
};

// What such bits stand for.
enum class Coding : std::uint8_t {
  natural,          // their unsigned value
  centred,          // that, less half its range
  twos_complement,  // of a whole byte
  codebook,         // the entry of kCodebook with that index
};

// A format specialises this, as a struct that derives from BlockDefaults and has:
//   kName         as in GGUF, in lower case
//   kK, kBytes    the weights and the bytes of a block
//   kScale        a Factor
//   level(k)      the Bits of weight k
//   kLevels       their Coding
template <rvvgemm_dtype Id>
struct BlockTraits;

struct BlockDefaults {
  static constexpr std::array<std::int8_t, 0> kCodebook{};
  static constexpr Factor kScale{};
  static constexpr Factor kMin{};
  static constexpr int kMinSign = 1;

  // With parts, a format also has sub_scale(part) and, if it has a min, sub_min(part), as Bits.
  static constexpr std::size_t kPartK = 0;
  static constexpr Coding kSubScales = Coding::natural;
};

}  // namespace rvvgemm
