// Widens a block of weights into L1.
#pragma once

#include "backend/routines.h"
#include "rvv/elements.h"

namespace rvvgemm::rvv {

// Stores convert(in) for every element. The next vector loads while this one is converted.
template <class In, class Out, int Lmul, class Convert>
RVV_INLINE void unpack_rows(const UnpackArgs& given, const Convert& convert) {
  using Ins = Lanes<In, Lmul>;
  using Outs = Lanes<Out, Lmul>;
  constexpr size_t kUnroll = 8;
  const UnpackArgs args = given;
  const size_t lanes = Ins::lanes();
  for (size_t row = 0; row < args.rows; ++row) {
    const auto* in = reinterpret_cast<const In*>(args.in + row * args.in_stride);
    auto* out = reinterpret_cast<Out*>(args.out + row * args.out_stride);
    const In* const end = in + args.columns;
    if (args.columns >= (kUnroll + 1) * lanes) {
      const In* const last = end - kUnroll * lanes;
      auto next = Ins::load(in, lanes);
      in += lanes;
      do {
#pragma GCC unroll 8
        for (size_t i = 0; i < kUnroll; ++i) {
          const auto value = convert(next, lanes);
          next = Ins::load(in, lanes);
          Out* const here = out;
          in += lanes;  // before the store, or they would wait for it
          out += lanes;
          Outs::store(here, value, lanes);
        }
      } while (in <= last);
      in -= lanes;
    }
    for (size_t left = static_cast<size_t>(end - in), vl = 0; left != 0; left -= vl) {
      vl = least(lanes, left);
      Outs::store(out, convert(Ins::load(in, vl), vl), vl);
      in += vl;
      out += vl;
    }
  }
}

template <class Format>
RVV_INLINE void unpack_floats(const UnpackArgs& args) {
  unpack_rows<typename Format::Bits, float, 8>(
      args, [](auto bits, size_t vl) RVV_LAMBDA { return Format::template widen<8>(bits, vl); });
}

}  // namespace rvvgemm::rvv
