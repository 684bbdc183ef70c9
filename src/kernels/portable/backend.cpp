// Built twice on x86-64; see backends.h.
#include "formats/each_block.h"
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

TransposeFn transpose_for(size_t element_bytes) {
  if (element_bytes <= 2) {
    return element_bytes == 1 ? kTransposeBits<std::uint8_t> : kTransposeBits<std::uint16_t>;
  }
  return element_bytes == 4 ? kTransposeBits<float> : kTransposeBits<std::uint64_t>;
}

TransposeFn transpose_to_fp32_for(rvvgemm_type from) {
  return from == RVVGEMM_TYPE_BF16 ? transpose<std::uint16_t, float, Bf16::widen>
                                   : transpose<std::uint16_t, float, Fp16::widen>;
}

constexpr SharedRoutines kSharedRoutines{
    .prepare = prepare_for,
    .finish = finish_for,
    .copy = unpack<Fp32>,
    .packing = {transpose_for, transpose_to_fp32_for, all_finite, all_finite_halves, compensate},
    .probes = {multiply_probe, read_probe}};

// These widen their weights to FP32.
constexpr Kernel staged_kernel(rvvgemm_dtype dtype, const Loop& loop, const TileTable& tiles,
                               UnpackFn unpack) {
  return {.dtype = dtype,
          .method = RVVGEMM_METHOD_STAGED,
          .loop = loop,
          .tiles = &tiles,
          .unpack = unpack,
          .staged_bytes = sizeof(float)};
}

constexpr auto kKernels =
    joined(std::array{Kernel{.dtype = RVVGEMM_FP32,
                             .method = RVVGEMM_METHOD_DIRECT,
                             .loop = kFloatLoop,
                             .tiles = &kFloatTiles},
                      staged_kernel(RVVGEMM_FP32, kFloatLoop, kFloatTiles, unpack<Fp32>),
                      staged_kernel(RVVGEMM_BF16, kFloatLoop, kFloatTiles, unpack<Bf16>),
                      staged_kernel(RVVGEMM_FP16, kFloatLoop, kFloatTiles, unpack<Fp16>),
                      staged_kernel(RVVGEMM_W8A8, kIntegerLoop, kIntegerTiles, unpack<Int8>),
                      staged_kernel(RVVGEMM_W4A8, kGroupedLoop, kGroupedTiles, unpack_int4),
                      slab_kernel<XSums::none>(RVVGEMM_W4A8_ZP, stage_zero_points)},
#if defined(__AVX2__)
           by_block<Kernel>([]<class Block>(Block) {
             return Kernel{.dtype = Block::kId,
                           .method = RVVGEMM_METHOD_PAIRED,
                           .loop = RowTile<Block>::kLoop,
                           .tiles = &kRowTiles<Block>,
                           .repeats = Block::kHasParts ? 4 : 8};
           }),
#endif
           by_block<Kernel>([]<class Block>(Block) {
             return slab_kernel<Parts<Block>::kXSums>(Block::kId, stage_blocks<Block>);
           }));

constexpr Backend backend_for(const char* name, Features needs, int prefetch) {
  return {.name = name,
          .prefix = "portable",
          .needs = needs,
          .kernels = kKernels,
          .routines = &kSharedRoutines,
          .two_streams = true,
          .staged_blocks_in_l1 = 2,
          .unroll = 4,
          .prefetch = prefetch};
}

}  // namespace

// Prefetching the next block is measured to pay on x86-64.
#if defined(RVVGEMM_AVX2_BUILD)
constinit const Backend kAvx2Backend = backend_for("portable (AVX2)", {Feature::avx2}, 16);
#else
constinit const Backend kGenericBackend = backend_for("portable", {}, 0);
#endif

}  // namespace rvvgemm::portable
