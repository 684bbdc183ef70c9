// Built twice on x86-64; see backends.h.
#include "formats/q4_0.h"
#include "formats/q4_k.h"
#include "formats/q5_0.h"
#include "formats/q6_k.h"
#include "formats/q8_0.h"
#include "portable/backends.h"
#include "portable/conversions.h"
#include "portable/probes.h"
#include "portable/slabs.h"
#if defined(__AVX2__)
#include "portable/row_tile.h"
#endif

namespace rvvgemm::portable {
namespace {

template <class Format>
PrepareFn prepare_from(Operand operand, bool quantized) {
  if (!quantized) {
    return operand == Operand::f16 ? prepare_halves : prepare_widened<Format>;
  }
  if (operand == Operand::i8) {
    return prepare_quantized<Format, std::int8_t>;
  }
  if (operand == Operand::i16) {
    return prepare_int16<Format>;
  }
  return operand == Operand::u8 ? prepare_quantized<Format, std::uint8_t>
                                : prepare_quantized<Format, float>;
}

PrepareFn prepare_for(Features /*features*/, rvvgemm_type x_type, Operand operand, bool quantized) {
  switch (x_type) {
    case RVVGEMM_TYPE_FP32:
      return prepare_from<Fp32>(operand, quantized);
    case RVVGEMM_TYPE_BF16:
      return prepare_from<Bf16>(operand, quantized);
    case RVVGEMM_TYPE_FP16:
      return prepare_from<Fp16>(operand, quantized);
    default:
      return prepare_widened<OffsetInt8>;
  }
}

template <class Format>
FinishFn finish_to(bool integer_sums) {
  return integer_sums ? finish<Format, true> : finish<Format, false>;
}

FinishFn finish_for(Features /*features*/, rvvgemm_type y_type, bool integer_sums) {
  if (y_type == RVVGEMM_TYPE_FP32) {
    return finish_to<Fp32>(integer_sums);
  }
  return y_type == RVVGEMM_TYPE_BF16 ? finish_to<Bf16>(integer_sums)
                                     : finish_to<Fp16>(integer_sums);
}

template <class T>
T unchanged(T value) {
  return value;
}

template <class T>
constexpr TransposeFn kTransposeBits = transpose<T, T, unchanged<T>>;

TransposeFn transpose_for(rvvgemm_type from, rvvgemm_type to) {
  if (from != to) {
    return from == RVVGEMM_TYPE_BF16 ? transpose<std::uint16_t, float, Bf16::widen>
                                     : transpose<std::uint16_t, float, Fp16::widen>;
  }
  if (from == RVVGEMM_TYPE_FP32) {
    return kTransposeBits<float>;
  }
  const bool halves = from == RVVGEMM_TYPE_BF16 || from == RVVGEMM_TYPE_FP16;
  return halves ? kTransposeBits<std::uint16_t> : kTransposeBits<std::uint8_t>;
}

constexpr SharedRoutines kSharedRoutines{prepare_for,
                                         finish_for,
                                         unpack<Fp32>,
                                         {transpose_for, all_finite, all_finite_halves, compensate},
                                         {multiply_probe, read_probe}};

constexpr rvvgemm_method kStaged = RVVGEMM_METHOD_STAGED;
constexpr std::array kKernels{
    Kernel{"portable_fp32_direct", RVVGEMM_FP32, RVVGEMM_METHOD_DIRECT, kFloatLoop, &kFloatTiles},
    Kernel{"portable_fp32_staged", RVVGEMM_FP32, kStaged, kFloatLoop, &kFloatTiles, unpack<Fp32>,
           4},
    Kernel{"portable_bf16_staged", RVVGEMM_BF16, kStaged, kFloatLoop, &kFloatTiles, unpack<Bf16>,
           4},
    Kernel{"portable_fp16_staged", RVVGEMM_FP16, kStaged, kFloatLoop, &kFloatTiles, unpack<Fp16>,
           4},
    Kernel{"portable_w8a8_staged", RVVGEMM_W8A8, kStaged, kIntegerLoop, &kIntegerTiles,
           unpack<Int8>, 4},
    Kernel{"portable_w4a8_staged", RVVGEMM_W4A8, kStaged, kGroupedLoop, &kGroupedTiles, unpack_int4,
           4},
    slab_kernel("portable_w4a8_zp_slabs", RVVGEMM_W4A8_ZP, kSlabLoop, &kSlabTiles,
                stage_zero_points, 2),
    slab_kernel("portable_q4_0_slabs", RVVGEMM_Q4_0, kSlabLoop, &kSlabTiles, stage_blocks<Q40Block>,
                2),
    slab_kernel("portable_q8_0_slabs", RVVGEMM_Q8_0, kSlabLoop, &kSlabTiles, stage_blocks<Q80Block>,
                2),
    slab_kernel("portable_q5_0_slabs", RVVGEMM_Q5_0, kSlabLoop, &kSlabTiles, stage_blocks<Q50Block>,
                2),
    slab_kernel("portable_q4_k_slabs", RVVGEMM_Q4_K, kMinsSlabLoop, &kMinsSlabTiles,
                stage_blocks<Q4kBlock>, 2),
    slab_kernel("portable_q6_k_slabs", RVVGEMM_Q6_K, kSlabLoop, &kSlabTiles, stage_blocks<Q6kBlock>,
                2),
#if defined(__AVX2__)
    row_kernel<Q40Block>("portable_q4_0_paired", RVVGEMM_Q4_0),
    row_kernel<Q80Block>("portable_q8_0_paired", RVVGEMM_Q8_0),
    row_kernel<Q50Block>("portable_q5_0_paired", RVVGEMM_Q5_0),
    row_kernel<Q4kBlock>("portable_q4_k_paired", RVVGEMM_Q4_K),
    row_kernel<Q6kBlock>("portable_q6_k_paired", RVVGEMM_Q6_K),
#endif
};

}  // namespace

// Prefetching the next block is measured to pay on x86-64.
#if defined(RVVGEMM_AVX2_BUILD)
constinit const Backend kAvx2Backend{
    "portable (AVX2)", {Feature::avx2}, kKernels, &kSharedRoutines, 4, 2, 4, 16};
#else
constinit const Backend kGenericBackend{"portable", {}, kKernels, &kSharedRoutines, 4, 2, 4, 0};
#endif

}  // namespace rvvgemm::portable
