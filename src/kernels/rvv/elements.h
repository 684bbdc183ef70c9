// The floating-point formats in memory, and their ways to and from FP32 vectors.
#pragma once

#include <cstdint>

#include "rvv/vector.h"

namespace rvvgemm::rvv {

struct Fp32 {
  using Bits = std::uint32_t;

  template <int Lmul, class V>
  RVV_INLINE static auto widen(V bits, size_t /*vl*/) {
    return Lanes<float, Lmul>::from_bits(bits);
  }

  template <int Lmul, class V>
  RVV_INLINE static auto narrow(V value, size_t /*vl*/) {
    return Lanes<Bits, Lmul>::from_bits(value);
  }
};

struct Bf16 {
  using Bits = std::uint16_t;

  // A shift by 16 as two products by 2^15: the X60 multiplies twice as fast as it shifts or
  // extends. `meanwhile` is work that can start between the two.
  template <int Lmul, class V, class Work = Idle>
  RVV_INLINE static auto widen(V bits, size_t vl, const Work& meanwhile = {}) {
    constexpr Bits kHalfShift = 0x8000;
    const auto half = __riscv_vwmulu(bits, kHalfShift, vl);
    meanwhile();
    return Lanes<float, Lmul>::from_bits(__riscv_vwmaccu(half, kHalfShift, bits, vl));
  }

  // A fixed-point shift rounds to nearest even. `value` must come from arithmetic: a NaN is then
  // the canonical one, which rounding cannot carry into an infinity.
  template <int Lmul, class V>
  RVV_INLINE static auto narrow(V value, size_t vl) {
    return __riscv_vnclipu(Lanes<std::uint32_t, Lmul>::from_bits(value), 16, __RISCV_VXRM_RNE, vl);
  }
};

// FP16 for cores without Zvfh.
struct SoftFp16 {
  using Bits = std::uint16_t;

  // In FP32's bit positions an FP16 value is too small by 2^112, subnormal or not. Infinities and
  // NaNs come out at 2^16 or above, and get a full exponent.
  template <int Lmul, class V>
  RVV_INLINE static auto widen(V bits, size_t vl) {
    using F = Lanes<float, Lmul>;
    using U = Lanes<std::uint32_t, Lmul>;
    const auto extended = __riscv_vwmul(Lanes<std::int16_t, Lmul>::from_bits(bits), 1 << 13, vl);
    const auto placed = __riscv_vand(U::from_bits(extended), 0x8fff'ffffU, vl);
    const auto scaled = __riscv_vfmul(F::from_bits(placed), 0x1p112F, vl);
    const auto special = __riscv_vmfge(__riscv_vfabs(scaled, vl), 0x1p16F, vl);
    const auto result = U::from_bits(scaled);
    return F::from_bits(__riscv_vor_mu(special, result, result, 0x7f80'0000U, vl));
  }

  // A normal result is rounded by a fixed-point shift, a subnormal one as a multiple of 2^-24.
  template <int Lmul, class V>
  RVV_INLINE static auto narrow(V value, size_t vl) {
    using U = Lanes<std::uint32_t, Lmul>;
    const auto size = __riscv_vfabs(value, vl);
    const auto rebiased = __riscv_vsub(U::from_bits(size), 112U << 23, vl);
    auto half = __riscv_vminu(__riscv_vssrl(rebiased, 13, __RISCV_VXRM_RNE, vl), 0x7c00U, vl);
    const auto subnormal = __riscv_vfcvt_xu(__riscv_vfmul(size, 0x1p24F, vl), vl);
    half = __riscv_vmerge(half, subnormal, __riscv_vmflt(size, 0x1p-14F, vl), vl);
    half = __riscv_vmerge(half, 0x7e00U, __riscv_vmfne(size, size, vl), vl);
    const auto sign = __riscv_vand(__riscv_vsrl(U::from_bits(value), 16, vl), 0x8000U, vl);
    return __riscv_vncvt_x(__riscv_vor(half, sign, vl), vl);
  }
};

#if defined(__riscv_zvfh)
struct Fp16 {
  using Bits = std::uint16_t;

  template <int Lmul, class V>
  RVV_INLINE static auto widen(V bits, size_t vl) {
    return __riscv_vfwcvt_f(Lanes<_Float16, Lmul>::from_bits(bits), vl);
  }

  template <int Lmul, class V>
  RVV_INLINE static auto narrow(V value, size_t vl) {
    return Lanes<Bits, Lmul>::from_bits(__riscv_vfncvt_f(value, vl));
  }
};
#endif

}  // namespace rvvgemm::rvv
