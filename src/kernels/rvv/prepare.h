// Converts a row of activations into the cells that routines.h draws.
#pragma once

#include <cstdint>
#include <type_traits>

#include "backend/routines.h"
#include "rvv/elements.h"

namespace rvvgemm::rvv {

// The bits of `vl` activations from `k` on, through the permutation if there is one.
template <class Format, int Lmul = 8>
RVV_INLINE auto load_bits(const PrepareArgs& args, size_t k, size_t vl) {
  using Bits = typename Format::Bits;
  const auto* const x = reinterpret_cast<const Bits*>(args.x);
  if (args.permutation == nullptr) {
    return Lanes<Bits, Lmul>::load(x + k, vl);
  }
  const auto order = Lanes<std::uint32_t, Lmul>::load(args.permutation + k, vl);
  return __riscv_vluxei32(x, __riscv_vsll(order, sizeof(Bits) / 2, vl), vl);
}

// Stores `bytes` of each of `values`, a whole cell with each element of a strided store. It returns
// the place of the next cell.
template <int Registers, class... V>
RVV_INLINE std::byte* store_cells(const PrepareArgs& args, std::byte* out, size_t bytes,
                                  V... values) {
  const auto store = [&]<class Cell>(Cell) RVV_LAMBDA {
    using Cells = Vector<Cell, Registers>;
    const size_t count = (bytes + sizeof(Cell) - 1) / sizeof(Cell);
    ((Cells::store(out, args.cell_stride, Cells::from_bits(values), count),
      out += count * args.cell_stride),
     ...);
    return out;
  };
  if (args.cell_stride == args.cell_bytes) {
    using Bytes = Vector<std::uint8_t, Registers>;
    ((Bytes::store(out, Bytes::from_bits(values), bytes), out += bytes), ...);
    return out;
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
    out = store_cells<2 * sizeof(Out)>(args, out, vl * sizeof(Out), value);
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

}  // namespace rvvgemm::rvv
