// The traits of GGUF's block formats. Each format is a header that states them, and its packing,
// its reference and all its kernels are made from that.
//
//   weight = scale * sub_scale * level + min_sign * min * sub_min
//
// The scale and the min are floats that serve a whole block. The sub-scale and the sub-min are
// small integers that serve a part of it. All but the scale and the level may be absent.
//
// A packed row holds one block of each channel of a panel. Its plane j is byte j of them all.
//
//   | plane 0: n0 n1 .. n63 | plane 1: n0 n1 .. n63 | .. | plane 17 |     for Q4_0
//
// So a vector load gets the same k of many channels, and the size is that in the file. Where a
// level is stored without a sign, packing inverts its top bit, which makes it the two's complement
// of the stored number less half its range.
#pragma once

#include <bit>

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
  static constexpr Factor kMin{};
  static constexpr int kMinSign = 1;

  // With parts, a format also has sub_scale(part) and, if it has a min, sub_min(part), as Bits.
  static constexpr std::size_t kPartK = 0;
  static constexpr Coding kSubScales = Coding::natural;
};

// The traits, with what follows from them.
template <rvvgemm_dtype Id>
struct BlockOf : BlockTraits<Id> {
  using Traits = BlockTraits<Id>;

  static constexpr rvvgemm_dtype kId = Id;
  static constexpr bool kHasParts = Traits::kPartK != 0;
  static constexpr bool kHasMins = Traits::kMin.type != Factor::Type::none;
  static constexpr bool kHasCodebook = Traits::kLevels == Coding::codebook;
  static constexpr std::size_t kWidth = Traits::level(0).width();

  // The kernels widen a sub-scale as an int8.
  static_assert(Traits::kSubScales == Coding::natural ||
                Traits::kSubScales == Coding::twos_complement);

  // A packed level is less than the real one by this much. The tiles add that to the min.
  static constexpr int kBias = Traits::kLevels == Coding::natural ? Traits::level(0).half() : 0;
  static_assert(kBias == 0 || kHasMins);

  // So many products of a packed level and an activation fit an int16, as a power of two.
  static constexpr std::size_t kChunk = [] {
    int largest = kHasCodebook ? 1 : Traits::level(0).half();
    for (const std::int8_t level : Traits::kCodebook) {
      largest = std::max({largest, +level, -level});
    }
    return std::bit_floor(static_cast<std::size_t>(INT16_MAX / INT8_MAX / largest));
  }();
};

}  // namespace rvvgemm
