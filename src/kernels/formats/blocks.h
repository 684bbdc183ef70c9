// One of GGUF's blocks as it is packed, which follows from its traits (traits.h).
//
// A packed row holds one block of each channel of a panel. A plane is the same byte of them all.
//
//   | plane 0: n0 n1 .. n63 | plane 1: n0 n1 .. n63 | .. | plane 17 |     for Q4_0
//
// So a vector load gets the same k of many channels, and the size is that in the file. The planes
// lie in the order in which the RVV kernels first read them, because memory gives one ascending
// stream twice as fast as two that take turns. Where the kernels want a sign that the stored number
// lacks, packing inverts its top bit, which makes it the two's complement of that number less half
// its range.
#pragma once

#include <bit>

#include "formats/traits.h"

namespace rvvgemm {

// Two weights whose low bits share a byte are a pair, and are decoded together. Its sides are 0 and
// 1. Levels of a whole byte pair with their neighbours.
template <class Block>
struct Pairs {
  static constexpr std::size_t kCount = Block::kK / 2;
  static constexpr std::size_t kApart = [] {
    std::size_t k = 1;
    while (Block::level(k).low.byte != Block::level(0).low.byte && Block::level(0).width() < 8) {
      ++k;
    }
    return k;
  }();

  [[gnu::always_inline]] static constexpr std::size_t k_of(std::size_t pair, std::size_t side) {
    return (pair / kApart * 2 + side) * kApart + pair % kApart;
  }
  static constexpr Bits bits_of(std::size_t pair, std::size_t side) {
    return Block::level(k_of(pair, side));
  }
};

// The plane of each byte of a block: pair after pair, each after its sub-scales, then the rest.
template <class File>
class PlaneOrder {
 public:
  consteval PlaneOrder() {
    using P = Pairs<File>;
    std::ranges::fill(planes, kUnplaced);
    for (std::size_t pair = 0; pair < P::kCount; ++pair) {
      if constexpr (File::kPartK != 0) {
        place(File::sub_scale(P::k_of(pair, 0) / File::kPartK));
        place(File::sub_scale(P::k_of(pair, 1) / File::kPartK));
      }
      place(P::bits_of(pair, 0));
      place(P::bits_of(pair, 1));
    }
    if constexpr (File::kPartK != 0 && File::kMin.type != Factor::Type::none) {
      for (std::size_t part = 0; part < File::kK / File::kPartK; ++part) {
        place(File::sub_min(part));
      }
    }
    for (std::size_t byte = 0; byte < File::kBytes; ++byte) {
      place({{byte, 0, 8}});
    }
  }

  // An instance of std::array would be shared between builds for different processors.
  std::uint8_t planes[File::kBytes]{};  // NOLINT(modernize-avoid-c-arrays)

 private:
  static constexpr std::uint8_t kUnplaced = UINT8_MAX;
  static_assert(File::kBytes <= kUnplaced);

  constexpr void place(const Bits& bits) {
    for (const Field& field : {bits.low, bits.high}) {
      if (field.width != 0 && planes[field.byte] == kUnplaced) {
        planes[field.byte] = next_++;
      }
    }
  }

  std::uint8_t next_ = 0;
};

// The traits with planes in place of bytes, and what follows from them.
template <rvvgemm_dtype Id>
struct BlockOf : BlockTraits<Id> {
  using File = BlockTraits<Id>;

  static constexpr rvvgemm_dtype kId = Id;
  static constexpr bool kHasParts = File::kPartK != 0;
  static constexpr bool kHasMins = File::kMin.type != Factor::Type::none;
  static constexpr bool kHasCodebook = File::kLevels == Coding::codebook;
  static constexpr std::size_t kWidth = File::level(0).width();

  static constexpr PlaneOrder<File> kOrder{};
  static constexpr Factor kScale{File::kScale.type, kOrder.planes[File::kScale.byte]};
  static constexpr Factor kMin{File::kMin.type, kOrder.planes[File::kMin.byte]};

  [[gnu::always_inline]] static constexpr Bits in_planes(Bits bits) {
    bits.low.byte = kOrder.planes[bits.low.byte];
    bits.high.byte = kOrder.planes[bits.high.byte];
    return bits;
  }
  static constexpr Bits level(std::size_t k) { return in_planes(File::level(k)); }
  static constexpr Bits sub_scale(std::size_t part) { return in_planes(File::sub_scale(part)); }
  static constexpr Bits sub_min(std::size_t part) { return in_planes(File::sub_min(part)); }

  // The weights that share a sub-scale, as far as 32 of them.
  static constexpr std::size_t kRun = kHasParts ? File::kPartK : 32;
  static constexpr int kProductsInAWord = INT16_MAX / INT8_MAX;  // of a level of 1

  // A packed level is less than the real one by this much, and the tiles add that back. Natural
  // levels are centred so, unless the products of a whole run fit an int16 as they are.
  static constexpr int kBias = File::kLevels == Coding::natural &&
                                       kRun * ((1U << kWidth) - 1) > kProductsInAWord
                                   ? File::level(0).half()
                                   : 0;
  static_assert(kBias == 0 || kHasMins);

  // Of the packed numbers.
  static constexpr bool kSignedLevels = File::kLevels != Coding::natural || kBias != 0;
  static constexpr bool kSignedSubScales = File::kSubScales != Coding::natural;

  // The largest magnitude of a packed level.
  static constexpr int kLargest = [] {
    int largest = kSignedLevels ? File::level(0).half() : (1 << kWidth) - 1;
    for (const std::int8_t level : File::kCodebook) {
      largest = std::max({largest, +level, -level});
    }
    return largest;
  }();

  // So many products of a packed level and an activation fit an int16, as a power of two.
  static constexpr std::size_t kChunk =
      std::bit_floor(static_cast<std::size_t>(kProductsInAWord / kLargest));
};

}  // namespace rvvgemm
