// Tiles on the K1's unit: up to 8 rows by the 32 channels of a strip, in parts of 8 or 16 channels
// (parts.h). They take the FP32 steps that StageArgs gives.
//
// The packed activations of 8 rows are already two operands for each 8 values of k, which is called
// a step. The registers hold the sums as
//
//   | 4 channels: row 0 .. row 7 | the next 4 channels | ..
#include "ime/assembly.h"
#include "ime/parts.h"
#include "ime/routines.h"

namespace rvvgemm::rvv::ime {
namespace {

constexpr size_t kStepK = 8;
constexpr size_t kSteps = kSlabK / kStepK;

// The operands of a part, for the steps of one slab after another. It loads one step past K.
class Operands {
 public:
  RVV_INLINE Operands(const Part& part, size_t columns, size_t slab_bytes)
      : x_(part.x, part.rows * kStepK),
        w_(part.w, kStepK * columns),
        x_slab_(part.rows * kSlabK),
        w_slab_(slab_bytes) {}

  [[nodiscard]] RVV_INLINE const std::byte* x(size_t step) const { return x_[step]; }
  [[nodiscard]] RVV_INLINE const std::byte* w(size_t step) const { return w_[step]; }

  RVV_INLINE void next_slab() {
    x_.advance_all(x_slab_);
    w_.advance_all(w_slab_);
  }

 private:
  FourPointers x_;
  FourPointers w_;
  size_t x_slab_;
  size_t w_slab_;
};

// 8 x 16 with int32 sums for all of K, in v16 to v31. Even and odd steps take turns in the others.
struct Exact {
  static constexpr size_t kColumns = kExactPartN;
  static constexpr size_t kSlabBytes = unit_slab(kExactSlabs).size * kColumns;

  RVV_INLINE static void begin() {}

  RVV_INLINE static void multiply(const Part& part) {
    constexpr V kSums{16};
    const auto w = [](size_t step) RVV_LAMBDA { return V{step % 2 * 8}; };
    const auto x = [](size_t step) RVV_LAMBDA { return V{step % 2 * 8 + 4}; };
    Operands operands(part, kColumns, kSlabBytes);
    set_matrix_elements();
    vl8r(kSums, part.start);
    vl8r(kSums + 8, part.start + 8 * kColumnBytes);
    vl4r(w(0), operands.w(0));
    vl2r(x(0), operands.x(0));
    for (size_t left = part.slabs; left != 0; --left) {
      unrolled<kSteps>([&](auto step) RVV_LAMBDA {
        if constexpr (step + 1 == kSteps) {
          operands.next_slab();
        }
        vl4r(w(step + 1), operands.w(step + 1));
        unrolled<8>([&](auto i) RVV_LAMBDA {
          if constexpr (i == 6) {
            vl2r(x(step + 1), operands.x(step + 1));
          }
          vmadot(kSums + 2 * i, x(step) + i % 2, w(step) + i / 2);
        });
      });
    }
    vs8r(kSums, part.sums);
    vs8r(kSums + 8, part.sums + 8 * kColumnBytes);
  }
};

// What the parts of 8 x 8 share. Even and odd steps take turns in v24 to v31.
class SmallPart {
 public:
  static constexpr size_t kColumns = kGroupPartN;

 protected:
  static constexpr V kScales{2};
  static constexpr V kProducts{8};  // int32
  static constexpr V kTotals{16};

  RVV_INLINE SmallPart(const Part& part, size_t slab_bytes)
      : operands_(part, kColumns, slab_bytes) {}

  RVV_INLINE static void set_sums_elements() { set_elements<32, 1>(kLanes / sizeof(float)); }

  // The loads of a slab count from 0 to 7: the activations of a step, and then its weights.
  RVV_INLINE void load(size_t number) const {
    vl2r(V{24 + number % 4 * 2},
         number % 2 == 0 ? operands_.x(number / 2) : operands_.w(number / 2));
  }

  RVV_INLINE void next_slab() { operands_.next_slab(); }

  // Calls meanwhile(Index<half>) before each half of a step, of which a slab has 8.
  template <class Meanwhile>
  RVV_INLINE static void multiply_slab(const Meanwhile& meanwhile) {
    set_matrix_elements();
    unrolled<2 * kSteps>([&](auto half) RVV_LAMBDA {
      const V x{24 + half / 2 % 2 * 4};
      meanwhile(half);
      vmadot(kProducts + half % 2 * 4, x, x + 2 + half % 2);
      vmadot(kProducts + half % 2 * 4 + 2, x + 1, x + 2 + half % 2);
    });
  }

  // The slab's first step has been loaded, and afterwards so has the next slab's.
  template <class Halfway>
  RVV_INLINE void stream_slab(const Halfway& halfway) {
    multiply_slab([&](auto half) RVV_LAMBDA {
      if constexpr (half == kSteps) {
        halfway();
      }
      if constexpr (half + 2 == 2 * kSteps) {
        next_slab();
      }
      load((half + 2) % (2 * kSteps));
    });
  }

  // A number for each row of the activations.
  using RowFactors = float[kMaxTileRows];  // NOLINT(modernize-avoid-c-arrays): see rvv/k_loop.h

  // sums[i] += x[row] * values(i), for each register i of the part. The mask selects the odd rows
  // if `Odd`, and the others afterwards. It calls used(i) after the last use of values(i), and
  // switching() while the new mask is on its way.
  template <bool Odd, class Values, class Used = Idle, class Switching = Idle>
  RVV_INLINE static void add_to_rows(V sums, const RowFactors& x, const Values& values,
                                     const Used& used = {}, const Switching& switching = {}) {
    unrolled<8>([&](auto i) RVV_LAMBDA {
      vfmacc_selected(sums + i, x[i % 4 * 2 + (Odd ? 1 : 0)], values(i));
    });
    select_other_rows();
    switching();
    unrolled<8>([&](auto i) RVV_LAMBDA {
      vfmacc_selected(sums + i, x[i % 4 * 2 + (Odd ? 0 : 1)], values(i));
      used(i);
    });
  }

 private:
  Operands operands_;
};

// A group's integer sums start at the bits of 1.5 * 2^23. While they stay within 2^22, as a group's
// do, they are that float plus the sum, so a subtraction converts them.
//
// With `ShortScales`, a scale times that number is exact, as one of FP16 is. A single fma then both
// converts and scales, with the same result.
//
// With `Mins`, each group is a slab.
template <bool ShortScales, bool Mins = false>
class Grouped : public SmallPart {
  static constexpr float kBias = 0x1.8p23F;
  static constexpr V kBiases{1};
  static constexpr V kScaledBiases{4};
  static constexpr V kMins{6};
  static constexpr Slab kSlab = unit_slab({.chunk = kSlabK, .mins = Mins});

 public:
  static constexpr size_t kSlabBytes = kSlab.size * kColumns;

  // Each part leaves the integer sums as it finds them.
  RVV_INLINE static void begin() {
    set_sums_elements();
    vfmv(kBiases, kBias);
    unrolled<8>([](auto i) RVV_LAMBDA { restart(i); });
  }

  RVV_INLINE static void multiply(const Part& part) { Grouped(part, kSlabBytes).run(part); }

 private:
  using SmallPart::SmallPart;

  RVV_INLINE void run(const Part& part) {
    const std::byte* scales = part.w + kSlab.scales * kColumns;
    const float* x_scales = part.x_scales;
    const size_t group_slabs = part.group_slabs;
    set_sums_elements();
    vl8r(kTotals, part.start);
    load(0);
    load(1);
    if (group_slabs == 1) {
      // Half of a slab is loaded while the last one is scaled.
      load(2);
      load(3);
      const std::byte* const end = scales + part.slabs * kSlabBytes;
      const auto add_slab = [&](auto odd) RVV_LAMBDA {
        multiply_slab([&](auto half) RVV_LAMBDA {
          if constexpr (half == 0) {
            vl2r(kScales, scales);
          } else if constexpr (half >= 2 && half < 6) {
            load(half + 2);
          } else if constexpr (half == 6 && Mins) {
            vl2r(kMins, scales - kSlab.number_bytes * kColumns);
          }
        });
        next_slab();
        advance(scales, kSlabBytes);
        set_sums_elements();
        scale_group<odd != 0>(x_scales, [this](size_t number) RVV_LAMBDA { load(number); });
        x_scales += part.rows;
        if constexpr (Mins) {
          add_mins(x_scales);
          x_scales += part.rows;
        }
        return scales != end;
      };
      // Each slab begins with the rows on which the last one ended, so the mask changes only once.
      select_even_rows();
      while (add_slab(Index<0>{}) && add_slab(Index<Mins ? 0 : 1>{})) {
      }
    } else if constexpr (!ShortScales) {
      for (size_t left = part.slabs; left != 0; x_scales += part.rows) {
        vl2r(kScales, scales);
        scales += group_slabs * kSlabBytes;
        for (const size_t stop = left - least(left, group_slabs); left != stop; --left) {
          stream_slab(Idle());
        }
        set_sums_elements();
        select_even_rows();
        scale_group<false>(x_scales, Idle());
      }
    }
    vs8r(kTotals, part.sums);
  }

  RVV_INLINE static void add_mins(const float* x_sums) {
    RowFactors x;
    unrolled<8>([&](auto i) RVV_LAMBDA { x[i] = flw(x_sums + i); });
    add_to_rows<true>(kTotals, x, [](size_t i) RVV_LAMBDA { return kMins + i / 4; });
  }

  // The X60 takes a maximum twice as fast as it moves.
  RVV_INLINE static void restart(size_t i) { vmaxu(kProducts + i, kBiases, kBiases); }

  // It calls meanwhile(0) to meanwhile(3) on its way.
  template <bool Odd, class Meanwhile>
  RVV_INLINE static void scale_group(const float* x_scales, const Meanwhile& meanwhile) {
    if constexpr (ShortScales) {
      vfmul(kScaledBiases, kScales, -kBias);
      vfmul(kScaledBiases + 1, kScales + 1, -kBias);
      meanwhile(0);
    } else {
      unrolled<8>([&](auto i) RVV_LAMBDA {
        vfsub(kProducts + i, kProducts + i, kBias);
        if constexpr (i % 4 == 3) {
          meanwhile(i / 4);
        }
      });
    }
    RowFactors x;
    unrolled<8>([&](auto i) RVV_LAMBDA {
      ShortScales ? vfmadd(kProducts + i, kScales + i / 4, kScaledBiases + i / 4)
                  : vfmul(kProducts + i, kProducts + i, kScales + i / 4);
      x[i] = flw(x_scales + i);
    });
    if constexpr (ShortScales) {
      meanwhile(1);
    }
    add_to_rows<Odd>(
        kTotals, x, [](size_t i) RVV_LAMBDA { return kProducts + i; },
        [&](auto i) RVV_LAMBDA {
          restart(i);
          if constexpr (i == 3) {
            meanwhile(3);
          }
        },
        [&]() RVV_LAMBDA { meanwhile(2); });
  }
};

// One long block. Its products are added up in int32, and multiplied by the sub-scales if the slabs
// have those (stage.cpp). The unit also multiplies the sub-mins by the sums of X.
template <SlabForm Form>
class WithParts : public SmallPart {
  static constexpr V kExact = Form.sub_scales != 0 ? kTotals : kProducts;
  static constexpr V kOther = Form.sub_scales != 0 ? kProducts : kTotals;
  static constexpr V kSubMins{4};
  static constexpr V kDigits{24};
  static constexpr long kBase = 128;
  static constexpr Slab kSlab = unit_slab(Form);

 public:
  static constexpr size_t kSlabBytes = kSlab.size * kColumns;
  static constexpr size_t kXScales = Form.sub_mins != 0 ? 2 * Form.block_slabs : 1;  // of a row
  static constexpr size_t kDigitBytes = 8 * kLanes;

  RVV_INLINE static void begin() {}
  RVV_INLINE static void multiply(const Part& part) { WithParts(part, kSlabBytes).run(part); }

  // A sum of X is too large for a byte, so it becomes two digits. This stores two steps of the high
  // ones, then two of the low. The upper half of an int32 sum meets a sub-min of zero.
  RVV_INLINE static void store_digits(const float* x_scales, size_t rows, std::byte* out) {
    if constexpr (Form.sub_mins != 0) {
      constexpr V kLow{8};  // the sums of slabs 0 to 3, until each is paired with one of the next 4
      constexpr V kNext{12};
      constexpr V kHigh{16};
      constexpr V kNextHigh{20};
      const size_t pitch = 2 * rows * sizeof(float);
      FourPointers sums(reinterpret_cast<const std::byte*>(x_scales + rows), pitch);
      unrolled<4>([&](auto slab) RVV_LAMBDA { vl1r(kLow + slab, sums[slab]); });
      sums.advance_all(4 * pitch);
      unrolled<4>([&](auto slab) RVV_LAMBDA { vl1r(kNext + slab, sums[slab]); });
      set_elements<16, 8>(2 * kLanes);
      vmulh(kHigh, kLow, 0x1'0000 / kBase);
      vmulh(kNextHigh, kNext, 0x1'0000 / kBase);
      vmacc(kLow, 256, kNext);
      vmacc(kHigh, 256, kNextHigh);
      vnmsac(kLow, kBase, kHigh);
      vadd(kHigh, kHigh, 128);  // these two give back what a negative byte borrowed from the next
      vxor(kHigh, kHigh, 128);
      set_elements<32, 2>(kLanes / 2);
      vwaddu(kDigits + 4, kLow, kLow + 2);
      vwaddu(kDigits, kHigh, kHigh + 2);
      vwmaccu(kDigits + 4, UINT32_MAX, kLow + 2);
      vwmaccu(kDigits, UINT32_MAX, kHigh + 2);
      vs8r(kDigits, out);
    }
  }

 private:
  using SmallPart::SmallPart;

  RVV_INLINE static const std::byte* number(const std::byte* slab, size_t index) {
    return slab + (kSlab.numbers + 2 * sizeof(float) * index) * kColumns;
  }

  RVV_INLINE static const std::byte* scales(const Part& part, size_t slab) {
    return part.w + slab * kSlabBytes + kSlab.scales * kColumns;
  }

  RVV_INLINE void run(const Part& part) {
    set_sums_elements();
    load(0);
    load(1);
    unrolled<16>([](auto i) RVV_LAMBDA { clear(kProducts + i); });
    const std::byte* const end = part.w + part.slabs * kSlabBytes;
    for (const std::byte* slab = part.w; slab != end; slab += kSlabBytes) {
      add_slab(slab);
    }
    scale_block(part);
    vs8r(kOther, part.sums);
  }

  RVV_INLINE void add_slab(const std::byte* slab) {
    const auto add_part = [](size_t index) RVV_LAMBDA {
      set_sums_elements();
      unrolled<8>([&](auto i) RVV_LAMBDA {
        vmacc(kTotals + i, kScales + 2 * index + i / 4, kProducts + i);
      });
    };
    unrolled<Form.sub_scales>([&](auto i) RVV_LAMBDA { vl2r(kScales + 2 * i, number(slab, i)); });
    stream_slab([&]() RVV_LAMBDA {
      if constexpr (Form.sub_scales == 2) {
        add_part(0);
        set_matrix_elements();
      }
    });
    if constexpr (Form.sub_scales != 0) {
      add_part(Form.sub_scales - 1);
    }
  }

  // Leaves the FP32 sums in kOther.
  RVV_INLINE static void scale_block(const Part& part) {
    constexpr bool kMins = Form.sub_mins != 0;
    const auto add_digits = [](V digits) RVV_LAMBDA {
      set_matrix_elements();
      unrolled<8>([&](auto i) RVV_LAMBDA {
        vmadot(kOther + i % 4 * 2, digits + i / 4 * 2 + i % 2, kSubMins + i / 2);
      });
      set_sums_elements();
    };
    set_sums_elements();
    select_even_rows();
    vl2r(kScales, scales(part, 0));
    unrolled<8>([&](auto i) RVV_LAMBDA {
      vfcvt(kExact + i, kExact + i);
      if constexpr (kMins && i == 0) {
        vl8r(kDigits, part.x_digits);
      } else if constexpr (kMins && i >= 6) {
        vl2r(kSubMins + 2 * (i - 6), scales(part, kSubMinsSlab + i - 6));
      }
    });
    RowFactors x;
    unrolled<8>([&](auto i) RVV_LAMBDA {
      vfmul(kExact + i, kExact + i, kScales + i / 4);
      x[i] = flw(part.x_scales + i);
    });
    if constexpr (kMins) {
      vl2r(kScales, scales(part, 1));
      unrolled<Form.sub_scales != 0 ? 8 : 0>([](auto i) RVV_LAMBDA { clear(kOther + i); });
      add_digits(kDigits);
      unrolled<8>([](auto i) RVV_LAMBDA { vmul(kOther + i, kOther + i, kBase); });
      add_digits(kDigits + 4);
      unrolled<8>([](auto i) RVV_LAMBDA { vfcvt(kOther + i, kOther + i); });
      unrolled<8>([](auto i) RVV_LAMBDA { vfmacc(kExact + i, kOther + i, kScales + i / 4); });
    }
    vl8r(kOther, part.start);
    add_to_rows<false>(kOther, x, [](size_t i) RVV_LAMBDA { return kExact + i; });
  }
};

struct Strip {
  static constexpr size_t kLanes = ime::kLanes;

  // Two sums at a time, as 64 bits.
  RVV_INLINE static void store_rows(const std::byte* sums, size_t rows, const TileArgs& args) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    static constexpr std::uint16_t kPlaces[kLanes / 2]{0,   8,   128, 136, 256, 264, 384, 392,
                                                       512, 520, 640, 648, 768, 776, 896, 904};
    set_elements<64, 2>(kLanes / 2);
    vle16(V{0}, kPlaces);
    std::byte* out = args.sums;
    for (const size_t stride = args.sums_stride; rows != 0;
         --rows, sums += 4 * sizeof(float), out += stride) {
      vluxei16({4}, sums, {0});
      vs4r(V{4}, out);
    }
  }
};

template <class Parts>
using Tiles = TilesInParts<Strip, Parts>;

}  // namespace

constinit const TileTable kExactTiles = Tiles<Exact>::table();
constinit const TileTable kGroupTiles = Tiles<Grouped<false>>::table();
constinit const ByBlock<TileTable> kBlockTiles = by_block<TileTable>([]<class Block>(Block) {
  constexpr SlabForm kForm = kUnitSlabsOf<Block>;
  if constexpr (kForm.sub_scales != 0 || kForm.sub_mins != 0) {
    return Tiles<WithParts<kForm>>::table();
  } else {
    return Tiles<Grouped<Block::kScale.type == Factor::Type::fp16 && Block::kK == kSlabK,
                         kForm.mins>>::table();
  }
});

}  // namespace rvvgemm::rvv::ime
