// Turns a strip's sums into output: scales, bias, rounding.
#pragma once

#include <cstdint>

#include "backend/routines.h"
#include "rvv/elements.h"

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
    const float* x_scale = args.x_scales;
    // The next row is loaded while this one is rounded.
    const auto finish_row = [&](auto sums, const auto& load_next) RVV_LAMBDA {
      auto value = bias;
      if constexpr (IntegerSums) {
        const auto scales = __riscv_vfmul(w_scales, *x_scale++, vl);
        value = __riscv_vfadd(__riscv_vfmul(__riscv_vfcvt_f(sums, vl), scales, vl), bias, vl);
      } else {
        value = __riscv_vfadd(sums, bias, vl);
      }
      const auto rounded = Format::template narrow<4>(value, vl);
      load_next();
      Lanes<Bits, 4>::store(y, rounded, vl);
      y += args.y_stride;
    };
    auto next = Sums::load(in, vl);
    for (const std::byte* const last = in + (args.rows - 1) * args.sums_stride; in != last;) {
      in += args.sums_stride;
      finish_row(next, [&]() RVV_LAMBDA { next = Sums::load(in, vl); });
    }
    finish_row(next, [] {});
  }
}

template <class Format>
FinishFn finish_to(bool integer_sums) {
  return integer_sums ? finish<Format, true> : finish<Format, false>;
}

}  // namespace rvvgemm::rvv
