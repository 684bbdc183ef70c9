// Converts or quantises a row of activations into the cells that routines.h draws.
#pragma once

#include <cstdint>
#include <type_traits>

#include "backend/routines.h"
#include "rvv/elements.h"

namespace rvvgemm::rvv {

// The bits of `vl` activations from `k` on, through the permutation if there is one.
template <class Format>
RVV_INLINE auto load_bits(const PrepareArgs& args, size_t k, size_t vl) {
  using Bits = typename Format::Bits;
  const auto* const x = reinterpret_cast<const Bits*>(args.x);
  if (args.permutation == nullptr) {
    return Lanes<Bits, 8>::load(x + k, vl);
  }
  const auto order = Lanes<std::uint32_t, 8>::load(args.permutation + k, vl);
  return __riscv_vluxei32(x, __riscv_vsll(order, sizeof(Bits) / 2, vl), vl);
}

// Stores `bytes` of `value`, a whole cell with each element of a strided store. It returns the
// place of the next cell.
template <int Registers, class V>
RVV_INLINE std::byte* store_cells(const PrepareArgs& args, std::byte* out, V value, size_t bytes) {
  const auto store = [&]<class Cell>(Cell) RVV_LAMBDA {
    using Cells = Vector<Cell, Registers>;
    const size_t count = (bytes + sizeof(Cell) - 1) / sizeof(Cell);
    Cells::store(out, args.cell_stride, Cells::from_bits(value), count);
    return out + count * args.cell_stride;
  };
  if (args.cell_stride == args.cell_bytes) {
    using Bytes = Vector<std::uint8_t, Registers>;
    Bytes::store(out, Bytes::from_bits(value), bytes);
    return out + bytes;
  }
  if (args.cell_bytes == 8) {
    return store(std::uint64_t{});
  }
  if (args.cell_bytes == 4) {
    return store(std::uint32_t{});
  }
  return args.cell_bytes == 2 ? store(std::uint16_t{}) : store(std::uint8_t{});
}

// Stores convert(bits, vl), a vector of Out, for all of [k, end), and returns where the next goes.
template <class Format, class Out, class Convert>
RVV_INLINE std::byte* convert_run(const PrepareArgs& args, size_t k, size_t end, std::byte* out,
                                  const Convert& convert) {
  const size_t lanes = Lanes<float, 8>::lanes();
  for (; k < end; k += lanes) {
    const size_t vl = least(lanes, end - k);
    const auto value = convert(load_bits<Format>(args, k, vl), vl);
    out = store_cells<2 * sizeof(Out)>(args, out, value, vl * sizeof(Out));
  }
  return out;
}

template <class Format, class Out, class Convert>
RVV_INLINE void convert_row(const PrepareArgs& args, const Convert& convert) {
  std::byte* out = args.out;
  for (size_t k = 0; k < args.k; k += args.kb, out += args.kb_stride) {
    convert_run<Format, Out>(args, k, least(args.k, k + args.kb), out, convert);
  }
}

template <class Format>
void prepare_f32(const PrepareArgs& given) {
  const PrepareArgs args = given;  // a copy, which no store can be thought to change
  convert_row<Format, float>(args, [](auto bits, size_t vl) RVV_LAMBDA {
    return Lanes<std::uint32_t, 8>::from_bits(Format::template widen<8>(bits, vl));
  });
}

// The largest magnitude in [k, end), in element 0. Magnitudes order as their bits do, NaN last.
template <class Format>
RVV_INLINE auto largest_bits(const PrepareArgs& args, size_t k, size_t end) {
  using Bits = typename Format::Bits;
  constexpr auto kNoSign = static_cast<Bits>(~(1U << (8 * sizeof(Bits) - 1)));
  const size_t lanes = least(Lanes<float, 8>::lanes(), end - k);
  auto largest = __riscv_vand(load_bits<Format>(args, k, lanes), kNoSign, lanes);
  for (k += lanes; k < end; k += lanes) {
    // A short last vector moves back to overlap the one before.
    const auto bits = load_bits<Format>(args, least(k, end - lanes), lanes);
    largest = __riscv_vmaxu(largest, __riscv_vand(bits, kNoSign, lanes), lanes);
  }
  return __riscv_vredmaxu(largest, Vector<Bits, 1>::splat(0, 1), lanes);
}

// Rounds to nearest even. No clamp is needed: the scale keeps every finite value within +-127.
template <class Format, class Out>
RVV_INLINE auto quantizer(float inverse) {
  return [inverse](auto bits, size_t vl) RVV_LAMBDA {
    const auto scaled = __riscv_vfmul(Format::template widen<8>(bits, vl), inverse, vl);
    const auto words = Lanes<std::uint16_t, 8>::from_bits(__riscv_vfncvt_x(scaled, vl));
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
void prepare_quantized(const PrepareArgs& given) {
  const PrepareArgs args = given;
  if (args.group_size == 0) {
    if (args.row_scale != RowScale::apply) {
      const auto bits = largest_bits<Format>(args, 0, args.k);
      constexpr int kOneRegister = 4 / sizeof(typename Format::Bits);
      *args.scales = row_scale_of(__riscv_vfmv_f(Format::template widen<kOneRegister>(bits, 1)));
    }
    if (args.row_scale != RowScale::find) {
      convert_row<Format, Out>(args, quantizer<Format, Out>(inverse_of(*args.scales)));
    }
    return;
  }
  // Three passes over a batch of groups, so that no vector waits for a reduction or a division.
  using Bits = typename Format::Bits;
  constexpr size_t kBatch = 8;  // fills LMUL 2 at the least VLEN
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  Bits largest[kBatch];
  float inverses[kBatch];
  // NOLINTEND(modernize-avoid-c-arrays)
  float* scales = args.scales;
  std::byte* tile = args.out;
  std::byte* out = tile;
  size_t tile_end = args.kb;
  for (size_t k = 0; k < args.k;) {
    size_t count = 0;
    for (size_t at = k; count < kBatch && at < args.k; at += args.group_size) {
      const auto bits = largest_bits<Format>(args, at, least(args.k, at + args.group_size));
      Vector<Bits, 1>::store(&largest[count++], bits, 1);
    }
    const auto sizes = Format::template widen<2>(Lanes<Bits, 2>::load(largest, count), count);
    const auto exact = __riscv_vfdiv(sizes, kLargestLevel, count);
    const auto floored = __riscv_vfmerge(exact, kByGroup.least_scale,
                                         __riscv_vmflt(exact, kByGroup.least_scale, count), count);
    Lanes<float, 2>::store(scales, args.scales_pitch * sizeof(float), floored, count);
    Lanes<float, 2>::store(inverses, __riscv_vfrdiv(floored, 1.0F, count), count);
    scales += count * args.scales_pitch;
    for (size_t group = 0; group < count; ++group, k += args.group_size) {
      if (k == tile_end) {
        out = tile += args.kb_stride;
        tile_end += args.kb;
      }
      out = convert_run<Format, Out>(args, k, least(args.k, k + args.group_size), out,
                                     quantizer<Format, Out>(inverses[group]));
    }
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
