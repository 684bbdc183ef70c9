// Quantises a row of activations into the cells that routines.h draws.
#pragma once

#include "rvv/prepare.h"

namespace rvvgemm::rvv {

template <class Bits>
inline constexpr auto kNoSign = static_cast<Bits>(~(1U << (8 * sizeof(Bits) - 1)));

// The largest magnitude in [k, end), in element 0. Magnitudes order as their bits do, NaN last.
template <class Format>
RVV_INLINE auto largest_bits(const PrepareArgs& args, size_t k, size_t end) {
  using Bits = typename Format::Bits;
  const size_t lanes = least(Lanes<float, 8>::lanes(), end - k);
  auto largest = __riscv_vand(load_bits<Format>(args, k, lanes), kNoSign<Bits>, lanes);
  for (k += lanes; k < end; k += lanes) {
    // A short last vector moves back to overlap the one before.
    const auto bits = load_bits<Format>(args, least(k, end - lanes), lanes);
    largest = __riscv_vmaxu(largest, __riscv_vand(bits, kNoSign<Bits>, lanes), lanes);
  }
  return __riscv_vredmaxu(largest, Vector<Bits, 1>::splat(0, 1), lanes);
}

// Rounds to nearest even. No clamp is needed: the scale keeps every finite value within +-127.
template <class Format, class Out, int Lmul = 8>
RVV_INLINE auto quantizer(float inverse) {
  return [inverse](auto bits, size_t vl) RVV_LAMBDA {
    const auto scaled = __riscv_vfmul(Format::template widen<Lmul>(bits, vl), inverse, vl);
    const auto words = Lanes<std::uint16_t, Lmul>::from_bits(__riscv_vfncvt_x(scaled, vl));
    if constexpr (sizeof(Out) == 2) {
      return words;
    } else if constexpr (std::is_signed_v<Out>) {
      return __riscv_vncvt_x(words, vl);
    } else {
      return __riscv_vxor(__riscv_vncvt_x(words, vl), 0x80, vl);
    }
  };
}

template <class Format, class Out>
RVV_INLINE void quantize_row(const PrepareArgs& args) {
  if (args.row_scale != RowScale::apply) {
    const auto bits = largest_bits<Format>(args, 0, args.k);
    constexpr int kOneRegister = 4 / sizeof(typename Format::Bits);
    *args.scales =
        scale_of(__riscv_vfmv_f(Format::template widen<kOneRegister>(bits, 1)), args.floors);
  }
  if (args.row_scale != RowScale::find) {
    convert_row<Format, Out>(args, quantizer<Format, Out>(inverse_of(*args.scales, args.floors)));
  }
}

// Three passes over a batch of groups, so that no vector waits for a reduction or a division. At
// `SlabLmul`, a vector holds a slab.
template <class Format, int SlabLmul>
class GroupQuantizer {
  using Bits = typename Format::Bits;
  using Slabs = Lanes<Bits, SlabLmul>;
  using Batch = Lanes<float, 2>;
  static constexpr size_t kBatch = 8;  // fills LMUL 2 at the least VLEN

 public:
  // Apart from the rest, which can then stay in registers.
  struct Scratch {
    // NOLINTBEGIN(modernize-avoid-c-arrays): see k_loop.h
    Bits largest[kBatch];
    float scales[kBatch];
    float inverses[kBatch];
    // NOLINTEND(modernize-avoid-c-arrays)
  };

  RVV_INLINE GroupQuantizer(const PrepareArgs& args, Scratch& scratch)
      : args_(args),
        largest_(scratch.largest),
        group_scales_(scratch.scales),
        inverses_(scratch.inverses),
        scales_(args.scales),
        tile_(args.out),
        out_(args.out),
        tile_end_(args.kb) {}

  RVV_INLINE void run() {
    const size_t size = args_.group_size;
    for (size_t k = 0; k < args_.k;) {
      const size_t end = least(args_.k, k + kBatch * size);
      const bool whole_slabs =
          size == kSlabK && args_.permutation == nullptr && end - k == kBatch * kSlabK;
      size_t count = 0;
      if (whole_slabs) {
        find_largest_of_slabs(k);
        count = kBatch;
      }
      for (size_t at = k + count * size; at < end; at += size) {
        Vector<Bits, 1>::store(&largest_[count++],
                               largest_bits<Format>(args_, at, least(end, at + size)), 1);
      }
      find_scales(count);
      if (whole_slabs && args_.kb % (4 * kSlabK) == 0) {
        args_.sums != XSums::none ? quantize_slabs<true, 1>(k, 0) : quantize_slabs<false, 1>(k, 0);
      } else if (size == kBatch * kSlabK && args_.sums == XSums::exact) {
        for (size_t group = 0; group < count; ++group) {
          quantize_slabs<true, 0>(k + group * size, group);
        }
      } else if (args_.sums != XSums::none) {
        for (size_t group = 0; k < end; ++group) {
          for (const size_t stop = least(end, k + size); k < stop; k += kSlabK) {
            quantize_with_sum(k, least(kSlabK, stop - k), group);
          }
        }
      } else {
        for (size_t group = 0; k < end; ++group, k += size) {
          enter(k);
          out_ = convert_run<Format, std::int8_t>(args_, k, least(end, k + size), out_,
                                                  quantizer<Format, std::int8_t>(inverses_[group]));
        }
      }
      k = end;
    }
  }

 private:
  RVV_INLINE void enter(size_t k) {
    if (k == tile_end_) {
      out_ = tile_ += args_.kb_stride;
      tile_end_ += args_.kb;
    }
  }

  // Calls use() with four slabs. Their addresses are ready before the first load, since an addition
  // would wait for the load before it.
  RVV_INLINE static void with_four_slabs(const Bits* x, const auto& use) {
    const Bits* second = x + kSlabK;
    const Bits* third = x + 2 * kSlabK;
    const Bits* fourth = x + 3 * kSlabK;
    asm volatile("" : "+r"(x), "+r"(second), "+r"(third), "+r"(fourth));
    together(use, Slabs::load(x, kSlabK), Slabs::load(second, kSlabK), Slabs::load(third, kSlabK),
             Slabs::load(fourth, kSlabK));
  }

  // All four values are computed before any is used, so none waits for the instruction before it.
  RVV_INLINE static void together(const auto& use, auto a, auto b, auto c, auto d) {
    asm volatile("" : "+vr"(a), "+vr"(b), "+vr"(c), "+vr"(d));
    use(a, b, c, d);
  }

  // Four reductions are under way at once, and vl changes only for their stores.
  RVV_INLINE void find_largest_of_slabs(size_t k) {
    const Bits* const x = reinterpret_cast<const Bits*>(args_.x) + k;
    const auto zero = Vector<Bits, 1>::splat(0, 1);
    unrolled<kBatch / 4>([&](auto four) RVV_LAMBDA {
      const auto store = [&](auto... found) RVV_LAMBDA {
        Bits* place = &largest_[4 * four];
        (Vector<Bits, 1>::store(place++, found, 1), ...);
      };
      const auto reduce = [&](auto... sizes)
                              RVV_LAMBDA { store(__riscv_vredmaxu(sizes, zero, kSlabK)...); };
      with_four_slabs(x + four * 4 * kSlabK, [&](auto... bits) RVV_LAMBDA {
        reduce(__riscv_vand(bits, kNoSign<Bits>, kSlabK)...);
      });
    });
  }

  RVV_INLINE void find_scales(size_t count) {
    const auto sizes = Format::template widen<2>(Lanes<Bits, 2>::load(largest_, count), count);
    const auto exact = __riscv_vfdiv(sizes, kLargestLevel, count);
    const ScaleFloors& floors = args_.floors;
    const auto floored =
        __riscv_vfmerge(exact, floors.scale, __riscv_vmflt(exact, floors.scale, count), count);
    const auto divisors = __riscv_vfmax(exact, floors.divisor, count);
    if (args_.sums == XSums::none) {
      Batch::store(scales_, args_.scales_pitch * sizeof(float), floored, count);
      scales_ += count * args_.scales_pitch;
    } else {
      Batch::store(group_scales_, floored, count);
    }
    Batch::store(inverses_, __riscv_vfrdiv(divisors, 1.0F, count), count);
  }

  // A batch of slabs, four at a time, which lie in one K tile. The first is in `group`, and each
  // other `Step` groups after the last.
  template <bool Sums, size_t Step>
  RVV_INLINE void quantize_slabs(size_t k, size_t group) {
    const Bits* const x = reinterpret_cast<const Bits*>(args_.x) + k;
    unrolled<kBatch / 4>([&](auto four) RVV_LAMBDA {
      constexpr size_t kFirst = 4 * four;
      enter(k + kFirst * kSlabK);
      const auto store = [this](auto... bytes) RVV_LAMBDA {
        out_ = store_cells<SlabLmul / 4>(args_, out_, kSlabK,
                                         Lanes<std::uint8_t, SlabLmul>::from_bits(bytes)...);
      };
      const auto narrow = [&](auto... words) RVV_LAMBDA {
        store(__riscv_vncvt_x(words, kSlabK)...);
        if constexpr (Sums) {
          const auto zero = Vector<std::int32_t, 1>::splat(0, 1);
          store_sums<Step>(&group_scales_[group + Step * kFirst],
                           __riscv_vwredsum(words, zero, kSlabK)...);
        }
      };
      const auto round = [&](auto... values)
                             RVV_LAMBDA { narrow(__riscv_vfncvt_x(values, kSlabK)...); };
      const float* const inverses = &inverses_[group + Step * kFirst];
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      float by[]{inverses[0], inverses[Step], inverses[2 * Step], inverses[3 * Step]};
      asm volatile("" : "+f"(by[0]), "+f"(by[1]), "+f"(by[2]), "+f"(by[3]));
      const auto scale = [&](auto a, auto b, auto c, auto d) RVV_LAMBDA {
        round(__riscv_vfmul(a, by[0], kSlabK), __riscv_vfmul(b, by[1], kSlabK),
              __riscv_vfmul(c, by[2], kSlabK), __riscv_vfmul(d, by[3], kSlabK));
      };
      with_four_slabs(x + kFirst * kSlabK, [&](auto... bits) RVV_LAMBDA {
        together(scale, Format::template widen<SlabLmul>(bits, kSlabK)...);
      });
    });
    if (Sums && args_.sums == XSums::scaled) {
      const size_t stride = args_.scales_pitch * sizeof(float);
      float* const sums = scales_ - kBatch * args_.scales_pitch + args_.scales_pitch / 2;
      const auto exact =
          __riscv_vfcvt_f(__riscv_vlse32_v_i32m2(reinterpret_cast<const std::int32_t*>(sums),
                                                 static_cast<std::ptrdiff_t>(stride), kBatch),
                          kBatch);
      Batch::store(sums, stride, __riscv_vfmul(exact, Batch::load(group_scales_, kBatch), kBatch),
                   kBatch);
    }
  }

  // Each sum is in element 0 of a vector.
  template <size_t Step>
  RVV_INLINE void store_sums(const float* scales, auto... sums) {
    const size_t pitch = args_.scales_pitch;
    ((Vector<std::int32_t, 1>::store(scales_ + pitch / 2, sums, 1), *scales_ = *scales,
      scales += Step, scales_ += pitch),
     ...);
  }

  RVV_INLINE void quantize_with_sum(size_t k, size_t vl, size_t group) {
    enter(k);
    const auto levels = quantizer<Format, std::int8_t, SlabLmul>(inverses_[group])(
        load_bits<Format, SlabLmul>(args_, k, vl), vl);
    const auto sum_of = [&levels](size_t count) RVV_LAMBDA {
      return __riscv_vwredsum(Lanes<std::int8_t, SlabLmul>::from_bits(levels),
                              Vector<std::int16_t, 1>::splat(0, 1), count);
    };
    const auto sums = sum_of(vl);
    out_ = store_cells<SlabLmul / 4>(args_, out_, vl, levels);
    std::int32_t sum = __riscv_vmv_x(sums);
    if (args_.sums == XSums::halves) {
      const std::int32_t first = __riscv_vmv_x(sum_of(kSlabK / 2));
      sum = (sum - first) << 16 | (first & 0xffff);
    }
    const float scale = group_scales_[group];
    scales_[0] = scale;
    scales_[args_.scales_pitch / 2] = args_.sums == XSums::scaled ? static_cast<float>(sum) * scale
                                                                  : __builtin_bit_cast(float, sum);
    scales_ += args_.scales_pitch;
  }

  const PrepareArgs& args_;
  Bits* largest_;
  float* group_scales_;
  float* inverses_;
  float* scales_;
  std::byte* tile_;
  std::byte* out_;
  size_t tile_end_;
};

template <class Format, int SlabLmul>
[[gnu::noinline]] RVV_COALESCED void quantize_groups(const PrepareArgs& given) {
  const PrepareArgs args = given;
  typename GroupQuantizer<Format, SlabLmul>::Scratch scratch;
  GroupQuantizer<Format, SlabLmul>(args, scratch).run();
}

template <class Format, class Out>
void prepare_quantized(const PrepareArgs& given) {
  if (given.group_size == 0) {
    const PrepareArgs args = given;
    quantize_row<Format, Out>(args);
  } else if (Lanes<float, 4>::lanes() >= kSlabK) {
    quantize_groups<Format, 4>(given);
  } else {
    quantize_groups<Format, 8>(given);
  }
}

// For activations in `Format`, and any operand but FP16.
template <class Format>
PrepareFn prepare_from(Operand operand, bool quantized) {
  if (!quantized) {
    return prepare_f32<Format>;
  }
  if (operand == Operand::i16) {
    return prepare_quantized<Format, std::int16_t>;
  }
  return operand == Operand::i8 ? prepare_quantized<Format, std::int8_t>
                                : prepare_quantized<Format, std::uint8_t>;
}

}  // namespace rvvgemm::rvv
