// The tile on slabs: up to 4 rows by the channels of LMUL 4.
//
// The core multiplies twice as fast into int16 as into int32. So products are added up in int16 for
// as long as they must fit, which is called a chunk. A group's exact sum then goes into the FP32
// sums by the steps that StageArgs gives.
#pragma once

#include "rvv/loops.h"
#include "rvv/planes.h"
#include "rvv/prefetch.h"

namespace rvvgemm::rvv {

// `Rows` rows from `row0` on, of a tile of `pitch` rows.
template <SlabForm Form, size_t Rows>
class SlabTile {
  static constexpr Slab kSlab = Form.slab();
  static_assert(Form.chunk != 0 || Form.sub_scales == 0, "int16 levels include their sub-scales");
  static constexpr size_t kCell = 8;

  // While it multiplies, v0 to v3 hold the levels of this step and the next.
  static constexpr V kSubScales{4};
  RVV_INLINE static constexpr V chunk(size_t row) { return {8 + 2 * row}; }
  RVV_INLINE static constexpr V wide(size_t row) { return {16 + 4 * row}; }

 public:
  RVV_INLINE SlabTile(const TileArgs& args, size_t row0, size_t pitch, Prefetcher prefetcher)
      : args_(args),
        prefetcher_(prefetcher),
        lanes_(register_bytes()),
        x_(args.x + row0 * kCell, pitch * kCell),
        w_(args.w, 2 * lanes_),
        x_scales_(Form.scaled ? args.x_scales + row0 : nullptr),
        start_(args.start + row0 * args.start_stride),
        start_stride_(args.start_stride),
        sums_(args.sums + row0 * args.sums_stride),
        pitch_(pitch) {
    set_elements<32, 4>(args.columns);
  }

  // Where each slab is a group, the FP32 sums stay in registers. There are none to spare for the
  // first of two chunks, so that waits on the stack.
  RVV_INLINE void run_slab_by_slab() {
    alignas(kCacheLine) std::byte parked[8 * kMaxVlen / 8];  // NOLINT(modernize-avoid-c-arrays)
    const FourPointers parking(parked, 2 * lanes_);
    const std::byte* scales = args_.w + kSlab.scales * lanes_;
    load_wide();
    for (size_t left = (args_.k + kSlabK - 1) / kSlabK; left != 0; --left) {
      multiply_slab([&](auto /*k*/, auto row) RVV_LAMBDA { vs2r(chunk(row), parking[row]); },
                    [](auto /*k*/) {});
      unrolled<(Rows + 1) / 2>([&](auto half) RVV_LAMBDA { add_two_rows(half, scales, parking); });
      end_slab(scales - kSlab.number_bytes * lanes_);
      scales += kSlab.size * lanes_;
    }
    store_wide();
  }

  // Otherwise the registers hold a group's int32 sums, and the FP32 sums are in memory.
  RVV_INLINE void run_group_by_group() {
    static_assert(!Form.mins);
    for (size_t left = args_.k; left != 0;) {
      const size_t k = least(left, args_.group_size);
      left -= k;
      const std::byte* const group = w_[0];
      if (Form.chunk == 0 && k <= kSlabK) {
        multiply_slab<true>([](auto /*k*/, auto /*row*/) {}, [](auto /*k*/) {});
      } else {
        unrolled<Rows>([](auto row) RVV_LAMBDA { clear(wide(row)); });
        add_slabs(k);
      }
      scale_group(group);
      x_scales_ += Form.sub_mins != 0 ? 2 * Form.block_slabs * pitch_ : pitch_;
      store_wide();
      start_ = sums_;
      start_stride_ = args_.sums_stride;
    }
  }

  RVV_INLINE void run_unscaled() {
    load_wide();
    add_slabs(args_.k);
    store_wide();
  }

 private:
  RVV_INLINE void load_wide() const {
    const FourPointers rows(start_, start_stride_);
    unrolled<Rows>([&](auto row) RVV_LAMBDA { vle32(wide(row), rows[row]); });
  }

  RVV_INLINE void store_wide() const {
    const FourPointers rows(sums_, args_.sums_stride);
    unrolled<Rows>([&](auto row) RVV_LAMBDA { vse32(wide(row), rows[row]); });
  }

  // Their sums widen into v0 and v4, and the scales replace the chunks of the first two rows.
  template <size_t Half>
  RVV_INLINE void add_two_rows(Index<Half> /*half*/, const std::byte* scales,
                               const FourPointers& parking) const {
    const auto for_both = [](const auto& visit) RVV_LAMBDA {
      unrolled<2 * Half + 1 < Rows ? 2 : 1>([&](auto i)
                                                RVV_LAMBDA { visit(2 * Half + i, V{4 * i}); });
    };
    constexpr bool kTwoChunks = Form.chunk < kSlabK;
    if constexpr (kTwoChunks) {
      for_both([&](size_t row, V sums) RVV_LAMBDA { vl2r(sums + 2, parking[row]); });
    }
    set_elements<16, 4>();
    for_both([](size_t row, V sums) RVV_LAMBDA {
      kTwoChunks ? vwadd(sums, sums + 2, chunk(row)) : vfwcvt(sums, chunk(row));
    });
    if constexpr (Half == 0) {
      vle32(chunk(0), scales);
    }
    set_elements<32, 4>();
    if constexpr (kTwoChunks) {
      for_both([](size_t /*row*/, V sums) RVV_LAMBDA { vfcvt(sums, sums); });
    }
    float x_scales[2]{};  // NOLINT(modernize-avoid-c-arrays): see k_loop.h
    for_both([&](size_t row, V sums) RVV_LAMBDA {
      vfmul(sums, sums, chunk(0));
      x_scales[row % 2] = flw(x_scales_ + row);
    });
    for_both([&](size_t row, V sums) RVV_LAMBDA { vfmacc(wide(row), x_scales[row % 2], sums); });
  }

  // Turns a group's integer sums into the FP32 sums so far.
  RVV_INLINE void scale_group(const std::byte* group) const {
    constexpr V kScales{12};
    constexpr bool kSubMins = Form.sub_mins != 0;
    const FourPointers before(start_, start_stride_);
    const auto load_before = [&](size_t row) RVV_LAMBDA { vle32({4 * row}, before[row]); };
    float x_scales[Rows];  // NOLINT(modernize-avoid-c-arrays)
    set_elements<32, 4>();
    vle32(kScales, group + kSlab.scales * lanes_);
    unrolled<Rows>([&](auto row) RVV_LAMBDA {
      if constexpr (row != 0 && !kSubMins) {
        load_before(row - 1);
      }
      vfcvt(wide(row), wide(row));
    });
    unrolled<Rows>([&](auto row) RVV_LAMBDA {
      vfmul(wide(row), wide(row), kScales);
      x_scales[row] = flw(x_scales_ + row);
    });
    if constexpr (kSubMins) {
      unrolled<(Rows + 1) / 2>([&](auto half) RVV_LAMBDA { add_sub_mins(half, group); });
      unrolled<Rows - 1>(load_before);
    }
    load_before(Rows - 1);
    unrolled<Rows>([&](auto row) RVV_LAMBDA { vfmadd(wide(row), x_scales[row], {4 * row}); });
  }

  // To the scaled sums of two rows, since no more of their exact sums fit the registers.
  template <size_t Half>
  RVV_INLINE void add_sub_mins(Index<Half> /*half*/, const std::byte* group) const {
    constexpr size_t kParts = Form.block_slabs * Form.sub_mins;
    constexpr size_t kOwnRows = 2 * Half + 1 < Rows ? 2 : 1;
    constexpr V kMins{4};
    const auto exact = [](size_t i) RVV_LAMBDA { return V{8 + 4 * i}; };
    const std::byte* numbers = group + (kSlab.numbers + 2 * Form.sub_scales) * lanes_;
    const float* x_sums = x_scales_ + pitch_ + 2 * Half;
    long sums[2]{};  // NOLINT(modernize-avoid-c-arrays)
    const auto load_words = [&](size_t part) RVV_LAMBDA {
      vl2r({part % 2 * 2}, numbers);
      const bool last = (part + 1) % Form.sub_mins == 0;
      advance(numbers, (last ? kSlab.size + 2 - 2 * Form.sub_mins : 2) * lanes_);
    };
    const auto load_sum = [&](size_t part, size_t i) RVV_LAMBDA {
      sums[i] = load_x_sum<Form.sub_mins>(x_sums + i, part % Form.sub_mins, 0);
      x_sums += i + 1 == kOwnRows && (part + 1) % Form.sub_mins == 0 ? 2 * pitch_ : 0;
    };
    load_words(0);
    unrolled<kOwnRows>([&](auto i) RVV_LAMBDA { load_sum(0, i); });
    set_elements<16, 4>();
    unrolled<kParts * kOwnRows>([&](auto step) RVV_LAMBDA {
      constexpr size_t kPart = step / kOwnRows;
      constexpr size_t kRow = step % kOwnRows;
      constexpr V kWords{kPart % 2 * 2};
      kPart == 0 ? vwmul(exact(kRow), kWords, sums[kRow]) : vwmacc(exact(kRow), sums[kRow], kWords);
      if constexpr (kPart + 1 < kParts) {
        load_sum(kPart + 1, kRow);
        if constexpr (kRow == 0) {
          load_words(kPart + 1);
        }
      }
    });
    set_elements<32, 4>();
    if constexpr (Half == 0) {
      vle32(kMins, group + (kSlab.size + kSlab.scales) * lanes_);
    }
    unrolled<kOwnRows>([&](auto i) RVV_LAMBDA { vfcvt(exact(i), exact(i)); });
    unrolled<kOwnRows>([&](auto i) RVV_LAMBDA { vfmacc(wide(2 * Half + i), exact(i), kMins); });
  }

  // Adds its mins, if there are any, and moves on to the next slab's scales of X.
  RVV_INLINE void end_slab(const std::byte* mins) {
    x_scales_ += pitch_;
    if constexpr (Form.mins) {
      float x_sums[Rows];  // NOLINT(modernize-avoid-c-arrays)
      unrolled<Rows>([&](auto row) RVV_LAMBDA { x_sums[row] = flw(x_scales_ + row); });
      vle32({0}, mins);
      unrolled<Rows>([&](auto row) RVV_LAMBDA { vfmacc(wide(row), x_sums[row], {0}); });
      x_scales_ += pitch_;
    }
  }

  RVV_INLINE void add_slabs(size_t k) {
    constexpr V kBiases = kSubScales + 2;
    size_t left = (k + kSlabK - 1) / kSlabK;
    const float* x_sums = Form.bias != 0 ? x_scales_ + pitch_ : nullptr;
    do {
      const std::byte* const sub_scales = w_[0] + kSlab.numbers * lanes_;
      const auto add_chunks = [&](auto last) RVV_LAMBDA {
        constexpr bool kBiased = Form.bias != 0 && last + 1 == kSlabK;
        if constexpr (Form.sub_scales != 0 && last % (kSlabK / Form.sub_scales) < Form.chunk) {
          vl2r(kSubScales, sub_scales + last / (kSlabK / Form.sub_scales) * 2 * lanes_);
        }
        set_elements<16, 4>();
        if constexpr (kBiased) {
          vmul(kBiases, kSubScales, Form.bias);
        }
        long sums[Rows]{};  // NOLINT(modernize-avoid-c-arrays)
        unrolled<Rows>([&](auto row) RVV_LAMBDA {
          Form.sub_scales != 0 ? vwmacc(wide(row), kSubScales, chunk(row))
                               : vwadd_to(wide(row), chunk(row));
          sums[row] = kBiased ? lw(x_sums + row) : 0;
        });
        unrolled<kBiased ? Rows : 0>([&](auto row)
                                         RVV_LAMBDA { vwmacc(wide(row), sums[row], kBiases); });
        if constexpr (last + 1 < kSlabK) {
          set_elements<8, 4>();
        }
      };
      multiply_slab([](auto /*k*/, auto /*row*/) {}, add_chunks);
      x_sums += Form.bias != 0 ? 2 * pitch_ : 0;
    } while (--left != 0);
  }

  // Calls full(Index<k>) after the last k of each chunk, and before(Index<k>, row) ahead of each
  // product that starts another. While a step's products run, it loads the next step's operands.
  // Int16 levels are added to the int32 sums, or with `Fresh` they start them.
  template <bool Fresh = false, class Before, class Full>
  RVV_INLINE void multiply_slab(const Before& before, const Full& full) {
    constexpr size_t kRowsALoad = 2 / kSlab.level_bytes;
    constexpr size_t kLoads = kSlabK / kRowsALoad;
    const auto load_levels = [this](size_t load) RVV_LAMBDA {
      vl2r({load % 2 * 2}, w_[load]);
      if (load % 4 == 3) {
        w_.advance_all((load + 1 < kLoads ? 8 : 8 + kSlab.size - kSlab.numbers) * lanes_);
      }
    };
    prefetcher_.burst();
    set_elements<8 * kSlab.level_bytes, 4>();
    load_levels(0);
    long x[Rows];  // NOLINT(modernize-avoid-c-arrays)
    unrolled<Rows>([&](auto row) RVV_LAMBDA { x[row] = lb(x_[0] + row * kCell); });
    unrolled<kSlabK * Rows>([&](auto step) RVV_LAMBDA {
      constexpr size_t kK = step / Rows;
      constexpr size_t kRow = step % Rows;
      constexpr V kLevels{kK * kSlab.level_bytes % 4};
      constexpr V kSums = Form.chunk == 0 ? wide(kRow) : chunk(kRow);
      constexpr size_t kRun = Form.chunk == 0 ? kSlabK : Form.chunk;
      if constexpr (kK % kRun == 0 && (Form.chunk != 0 || Fresh)) {
        if constexpr (kK != 0) {
          before(Index<kK>{}, Index<kRow>{});
        }
        vwmul(kSums, kLevels, x[kRow]);
      } else {
        vwmacc(kSums, x[kRow], kLevels);
      }
      if constexpr (kK + 1 < kSlabK) {
        x[kRow] = lb(x_[(kK + 1) / kCell] + kRow * kCell + (kK + 1) % kCell);
      }
      if constexpr (kRow == 0 && kK % kRowsALoad == 0 && kK + kRowsALoad < kSlabK) {
        load_levels(kK / kRowsALoad + 1);
      }
      if constexpr (kRow + 1 == Rows && (kK + 1) % kRun == 0 && Form.chunk != 0) {
        full(Index<kK>{});
      }
    });
    x_.advance_all(pitch_ * kSlabK);
  }

  const TileArgs& args_;
  Prefetcher prefetcher_;
  size_t lanes_;
  FourPointers x_;  // to the cells of a slab
  FourPointers w_;
  const float* x_scales_;
  const std::byte* start_;
  size_t start_stride_;
  std::byte* sums_;
  size_t pitch_;
};

}  // namespace rvvgemm::rvv
