// The formats in memory, and their ways to and from FP32. Like all headers of this folder, it is
// built once for each instruction set, so its names are private to the file that includes it.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__F16C__)
#include <immintrin.h>
#endif

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

using std::size_t;

inline size_t least(size_t a, size_t b) { return a < b ? a : b; }
inline std::uint32_t bits_of(float value) { return __builtin_bit_cast(std::uint32_t, value); }
inline float float_of(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }

// To the nearest even integer, for values far below 2^22.
inline float round_even(float value) { return (value + 0x1.8p23F) - 0x1.8p23F; }

struct Fp32 {
  using Bits = float;
  static float widen(Bits value) { return value; }
  static Bits narrow(float value) { return value; }
};

struct Bf16 {
  using Bits = std::uint16_t;
  static float widen(Bits bits) { return float_of(std::uint32_t{bits} << 16); }
  static Bits narrow(float value) {
    const std::uint32_t bits = bits_of(value);
    const std::uint32_t rounded = (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
    return static_cast<Bits>(__builtin_isnan(value) != 0 ? 0x7fc0U : rounded);
  }
};

struct Fp16 {
  using Bits = std::uint16_t;

#if defined(__F16C__)
  static float widen(Bits bits) { return _cvtsh_ss(bits); }
  static Bits narrow(float value) {
    const __m128i half = _mm_cvtps_ph(_mm_set_ss(value), _MM_FROUND_TO_NEAREST_INT);
    return static_cast<Bits>(_mm_extract_epi16(half, 0));
  }
#else
  // In FP32's bit positions an FP16 value is too small by 2^112, subnormal or not.
  static float widen(Bits bits) {
    const std::uint32_t size = bits_of(float_of((bits & 0x7fffU) << 13) * 0x1p112F);
    const std::uint32_t special = (bits & 0x7c00U) == 0x7c00U ? 0x7f80'0000U : 0U;
    return float_of(size | special | (bits & 0x8000U) << 16);
  }
  static Bits narrow(float value) {
    const float size = __builtin_fabsf(value);
    const std::uint32_t rebiased = bits_of(size) - (112U << 23);
    std::uint32_t half = 0x7e00;
    if (size < 0x1p-14F) {
      half = static_cast<std::uint32_t>(round_even(size * 0x1p24F));
    } else if (size < 0x1p16F) {
      half = (rebiased + 0xfffU + (rebiased >> 13 & 1U)) >> 13;
    } else if (__builtin_isnan(size) == 0) {
      half = 0x7c00;
    }
    return static_cast<Bits>(half | (bits_of(value) >> 16 & 0x8000U));
  }
#endif
};

struct Int8 {
  using Bits = std::int8_t;
  static float widen(Bits value) { return value; }
};

struct OffsetInt8 {
  using Bits = std::uint8_t;
  static float widen(Bits value) { return static_cast<float>(value - 128); }
};

}  // namespace
}  // namespace rvvgemm::portable
