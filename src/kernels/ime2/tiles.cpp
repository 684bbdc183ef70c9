// Tiles on the A100's unit: up to 8 rows by the 128 channels of a strip, in parts of 32 channels
// (ime/parts.h). They take the FP32 steps that StageArgs gives.
//
// The sums of a part are 8 registers. Register i has rows 0 to 3, or if i is odd rows 4 to 7, of
// the 8 channels of operand i / 2. The four cores of a cluster share one path for loads, so a scale
// is loaded once and then spread over those lanes by a gather. Elements are of 32 bits throughout.
#include "ime/assembly.h"
#include "ime/parts.h"
#include "ime2/routines.h"

namespace rvvgemm::rvv::ime2 {
namespace {

using ime::Part, ime::vmadot;

constexpr size_t kSide = kIme2.side;
constexpr size_t kOperands = kPartN / kSide;  // of weights, in a step
constexpr size_t kWords = kLanes / sizeof(float);
constexpr size_t kStepBytes = kIme2.depth * kPartN;

// Within its part.
constexpr size_t channel_of(size_t operand, size_t column) {
  return 2 * (operand % 2 * kSide + column) + operand / 2;
}

// The indices of a gather. An instance of std::array would be shared with scalar code.
template <class Element, size_t Count>
struct Indices {
  consteval explicit Indices(auto index_of) {
    for (size_t i = 0; i < Count; ++i) {
      at[i] = static_cast<Element>(index_of(i));
    }
  }

  Element at[Count]{};  // NOLINT(modernize-avoid-c-arrays)
};

// What all kinds of part share.
class AnyPart {
 public:
  static constexpr size_t kColumns = kPartN;

  RVV_INLINE static void begin() {
    static constexpr Indices<std::uint32_t, 6 * kWords> kLanesOfSums([](size_t i) {
      const size_t lane = i % kWords;
      return i / kWords < kOperands ? channel_of(i / kWords, lane % kSide)
                                    : i / kWords % 2 * 4 + lane / kSide;
    });
    vl4r(kChannelOfLane, kLanesOfSums.at);
    vl2r(kRowOfLane, kLanesOfSums.at + kOperands * kWords);
    set_words();
  }

 protected:
  static constexpr V kChannelOfLane{0};  // for each operand
  static constexpr V kRowOfLane{4};      // for both registers of an operand's sums
  static constexpr V kWordOfLane{6};     // of packed activations
  static constexpr V kLoaded{7};
  static constexpr V kProducts{8};  // int32
  static constexpr V kTotals{16};
  static constexpr V kSpare{24};
  static constexpr V kByRow{26};
  static constexpr V kByChannel{28};  // or the weights of a step

  // Packed activations have 8 values of k for each row in turn, and the unit wants 16.
  RVV_INLINE explicit AnyPart(const Part& part) : x_(part.x), x_step_(part.rows * kIme2.depth) {
    static constexpr Indices<std::uint32_t, 2 * kWords> kWordsOfRows(
        [](size_t i) { return i < kWords ? i / 4 * 2 + i % 2 : i / 2 % 2 * 2; });
    vl1r(kWordOfLane, kWordsOfRows.at);
    vl1r(kLoaded, kWordsOfRows.at + kWords);
    vmacc(kWordOfLane, static_cast<long>(part.rows), kLoaded);
  }

  RVV_INLINE static void set_words() { set_elements<kIme2.element_bits, 1>(kWords); }

  RVV_INLINE static void clear_all(V sums) {
    unrolled<8>([&](auto i) RVV_LAMBDA { clear(sums + i); });
  }

  RVV_INLINE static void multiply_operands(V sums, V rows) {
    unrolled<kOperands>([&](auto i) RVV_LAMBDA { vmadot(sums + 2 * i, rows, kByChannel + i); });
  }

  // Calls after(Index<step>) after each of its two steps.
  template <class After = Idle>
  RVV_INLINE void multiply_slab(const std::byte* slab, const After& after = {}) {
    unrolled<2>([&](auto step) RVV_LAMBDA {
      vl1r(kLoaded, x_);
      advance(x_, x_step_);
      vl4r(kByChannel, slab + step * kStepBytes);
      vrgather(kSpare, kLoaded, kWordOfLane);
      multiply_operands(kProducts, kSpare);
      after(step);
    });
  }

  // For register i of the sums, these two leave their numbers in kByChannel + i / 2 and in
  // kByRow + i % 2.
  RVV_INLINE static void spread_channels(const std::byte* numbers) {
    vl1r(kLoaded, numbers);
    unrolled<kOperands>([](auto i)
                            RVV_LAMBDA { vrgather(kByChannel + i, kLoaded, kChannelOfLane + i); });
  }

  RVV_INLINE static void spread_rows(const float* numbers) {
    vl1r(kSpare, numbers);
    unrolled<2>([](auto i) RVV_LAMBDA { vrgather(kByRow + i, kSpare, kRowOfLane + i); });
  }

  RVV_INLINE static void convert(V sums) {
    unrolled<8>([&](auto i) RVV_LAMBDA { vfcvt(sums + i, sums + i); });
  }

  RVV_INLINE static void convert_and_scale(V sums, const std::byte* scales) {
    spread_channels(scales);
    convert(sums);
    unrolled<8>([&](auto i) RVV_LAMBDA { vfmul(sums + i, sums + i, kByChannel + i / 2); });
  }

  RVV_INLINE static void add_by_rows(V sums, V scaled, const float* x_scales) {
    spread_rows(x_scales);
    unrolled<8>([&](auto i) RVV_LAMBDA { vfmacc(sums + i, scaled + i, kByRow + i % 2); });
  }

 private:
  const std::byte* x_;
  size_t x_step_;
};

// With int32 sums for all of K.
class Exact : public AnyPart {
 public:
  static constexpr size_t kSlabBytes = slab_of(ime::kExactSlabs).size * kPartN;

  RVV_INLINE static void multiply(const Part& part) {
    Exact exact(part);
    vl8r(kProducts, part.start);
    for (size_t slab = 0; slab < part.slabs; ++slab) {
      exact.multiply_slab(part.w + slab * kSlabBytes);
    }
    vs8r(kProducts, part.sums);
  }

 private:
  using AnyPart::AnyPart;
};

// With a scale for each group. With `Mins`, each group is a slab.
template <bool Mins>
class Grouped : public AnyPart {
  static constexpr Slab kSlab = slab_of({.chunk = kSlabK, .mins = Mins});

 public:
  static constexpr size_t kSlabBytes = kSlab.size * kPartN;

  RVV_INLINE static void multiply(const Part& part) {
    Grouped grouped(part);
    const std::byte* slab = part.w;
    const float* x_scales = part.x_scales;
    vl8r(kTotals, part.start);
    for (size_t left = part.slabs; left != 0; x_scales += (Mins ? 2 : 1) * part.rows) {
      const std::byte* const group = slab;
      clear_all(kProducts);
      for (const size_t stop = left - least(left, part.group_slabs); left != stop; --left) {
        grouped.multiply_slab(slab);
        slab += kSlabBytes;
      }
      convert_and_scale(kProducts, group + kSlab.scales * kPartN);
      add_by_rows(kTotals, kProducts, x_scales);
      if constexpr (Mins) {
        spread_channels(group + kSlab.numbers * kPartN);
        spread_rows(x_scales + part.rows);
        unrolled<8>([](auto i)
                        RVV_LAMBDA { vfmacc(kTotals + i, kByChannel + i / 2, kByRow + i % 2); });
      }
    }
    vs8r(kTotals, part.sums);
  }

 private:
  using AnyPart::AnyPart;
};

// One long block. Its products are added up in int32, and multiplied by the sub-scales if the slabs
// have those. The unit also multiplies the sub-mins by the sums of X.
template <SlabForm Form>
class WithParts : public AnyPart {
  static constexpr V kExact = Form.sub_scales != 0 ? kTotals : kProducts;
  static constexpr V kOther = Form.sub_scales != 0 ? kProducts : kTotals;
  static constexpr long kDigitBits = 7;
  static constexpr Slab kSlab = slab_of(Form);

 public:
  static constexpr size_t kSlabBytes = kSlab.size * kPartN;
  static constexpr size_t kXScales = Form.sub_mins != 0 ? 2 * Form.block_slabs : 1;
  static constexpr size_t kDigitBytes = 2 * kLanes;

  RVV_INLINE static void multiply(const Part& part) {
    WithParts block(part);
    clear_all(kProducts);
    clear_all(kTotals);
    for (size_t index = 0; index < part.slabs; ++index) {
      const std::byte* const slab = part.w + index * kSlabBytes;
      block.multiply_slab(slab, [slab](auto step) RVV_LAMBDA {
        if constexpr (step + Form.sub_scales >= 2) {
          spread_channels(slab + (kSlab.numbers + step % Form.sub_scales * sizeof(float)) * kPartN);
          unrolled<8>([](auto i)
                          RVV_LAMBDA { vmacc(kTotals + i, kByChannel + i / 2, kProducts + i); });
        }
      });
    }
    convert_and_scale(kExact, scales(part, 0));
    if constexpr (Form.sub_mins != 0) {
      add_sub_mins(part);
    }
    vl8r(kOther, part.start);
    add_by_rows(kOther, kExact, part.x_scales);
    vs8r(kOther, part.sums);
  }

  // A sum of X is too large for a byte, so it becomes two digits. This stores an operand of the
  // high ones, then one of the low. The upper half of an int32 sum meets a sub-min of zero.
  RVV_INLINE static void store_digits(const float* x_scales, size_t rows, std::byte* out) {
    if constexpr (Form.sub_mins != 0) {
      constexpr size_t kSums = kSide * Form.block_slabs;
      static constexpr Indices<std::uint16_t, 2 * kSums> kOffsets([](size_t i) {
        return sizeof(float) * (i < kSums ? i / Form.block_slabs : i % Form.block_slabs * 2 + 1);
      });
      vl2r(kByRow, kOffsets.at);
      set_elements<16, 2>(kSums);
      vmacc(kByRow, static_cast<long>(rows), kByRow + 1);
      set_elements<32, 2>();
      vluxei16(kByChannel, x_scales, kByRow);
      set_elements<8, 4>(kLanes);
      vnsra(kSpare, kByChannel, kDigitBits);
      vnsra(kSpare + 1, kByChannel, 0);
      vand(kSpare + 1, kSpare + 1, (1 << kDigitBits) - 1);
      vs2r(kSpare, out);
      set_words();
    }
  }

 private:
  using AnyPart::AnyPart;

  RVV_INLINE static const std::byte* scales(const Part& part, size_t slab) {
    return part.w + slab * kSlabBytes + kSlab.scales * kPartN;
  }

  RVV_INLINE static void add_sub_mins(const Part& part) {
    vl2r(kSpare, part.x_digits);
    vl2r(kByChannel, scales(part, ime::kSubMinsSlab));
    vl2r(kByChannel + 2, scales(part, ime::kSubMinsSlab + 1));
    if constexpr (Form.sub_scales != 0) {
      clear_all(kOther);
    }
    multiply_operands(kOther, kSpare);
    unrolled<8>([](auto i) RVV_LAMBDA { vmul(kOther + i, kOther + i, 1 << kDigitBits); });
    multiply_operands(kOther, kSpare + 1);
    spread_channels(scales(part, 1));
    convert(kOther);
    unrolled<8>([](auto i) RVV_LAMBDA { vfmacc(kExact + i, kOther + i, kByChannel + i / 2); });
  }
};

struct Strip {
  static constexpr size_t kLanes = ime2::kLanes;

  RVV_INLINE static void store_rows(const std::byte* sums, size_t rows, const TileArgs& args) {
    static constexpr Indices<std::uint16_t, kLanes> kPlaces([](size_t channel) {
      size_t lane = 0;
      while (channel_of(lane / kSide, lane % kSide) != channel % kPartN) {
        ++lane;
      }
      return (channel / kPartN * kPartN + lane / kSide * kSide) * ime::kColumnBytes +
             lane % kSide * sizeof(float);
    });
    vl2r({0}, kPlaces.at);
    set_elements<32, 4>(args.columns);
    for (size_t row = 0; row < rows; ++row) {
      vluxei16({4}, sums + row * kSide * sizeof(float), {0});
      vse32({4}, args.sums + row * args.sums_stride);
    }
  }
};

template <class Parts>
using Tiles = ime::TilesInParts<Strip, Parts>;

}  // namespace

constinit const TileTable kExactTiles = Tiles<Exact>::table();
constinit const TileTable kGroupTiles = Tiles<Grouped<false>>::table();
constinit const ByBlock<TileTable> kBlockTiles = by_block<TileTable>([]<class Block>(Block) {
  constexpr SlabForm kForm = ime::kUnitSlabsOf<Block>;
  if constexpr (kForm.sub_scales != 0 || kForm.sub_mins != 0) {
    return Tiles<WithParts<kForm>>::table();
  } else {
    return Tiles<Grouped<kForm.mins>>::table();
  }
});

}  // namespace rvvgemm::rvv::ime2
