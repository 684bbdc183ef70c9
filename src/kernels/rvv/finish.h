// Turns a strip's sums into output: scales, bias, rounding.
#pragma once

#include <cstdint>

#include "routines.h"
#include "rvv/formats.h"

namespace rvvgemm::rvv {

template <class Format, bool IntegerSums>
void finish(const FinishArgs& given) {
  using Bits = typename Format::Bits;
  using Floats = Lanes<float, 4>;
  using Sums = Lanes<std::conditional_t<IntegerSums, std::int32_t, float>, 4>;
  const FinishArgs args = given;
  for (size_t column = 0; column < args.columns; column += Floats::lanes()) {
    const size_t vl = least(Floats::lanes(), args.columns - column);
    const auto bias =
        args.bias != nullptr ? Floats::load(args.bias + column, vl) : Floats::splat(0.0F, vl);
    const auto w_scales = IntegerSums ? Floats::load(args.w_scales + column, vl) : bias;
    const std::byte* in = args.sums + column * sizeof(float);
    std::byte* y = args.y + column * sizeof(Bits);
    for (size_t row = 0; row < args.rows; ++row) {
      const auto sums = Sums::load(in, vl);
      std::byte* const here = y;
      in += args.sums_stride;
      y += args.y_stride;
      pin(in);
      pin(y);
      const auto value = [&]() __attribute__((always_inline)) {
        if constexpr (IntegerSums) {
          const auto scales = __riscv_vfmul(w_scales, args.x_scales[row], vl);
          return __riscv_vfmul(__riscv_vfcvt_f(sums, vl), scales, vl);
        } else {
          return sums;
        }
      }();
      Lanes<Bits, 4>::store(here, Format::template narrow<4>(__riscv_vfadd(value, bias, vl), vl), vl);
    }
  }
}

template <class Format>
FinishFn finish_to(bool integer_sums) {
  return integer_sums ? finish<Format, true> : finish<Format, false>;
}

}  // namespace rvvgemm::rvv
