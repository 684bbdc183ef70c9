// Built twice on x86-64; see backends.h.
#include "portable/backends.h"
#include "portable/conversions.h"
#include "portable/probes.h"
#include "portable/tiles.h"

namespace rvvgemm::portable {
namespace {

template <class Format>
PrepareFn prepare_from(Operand operand, bool quantized) {
  if (!quantized) {
    return prepare_widened<Format>;
  }
  return operand == Operand::u8 ? prepare_quantized<Format, std::uint8_t>
                                : prepare_quantized<Format, float>;
}

PrepareFn prepare_for(const Target& /*target*/, rvvgemm_type x_type, Operand operand,
                      bool quantized) {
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

UnpackFn unpack_for(const Target& /*target*/, rvvgemm_dtype dtype) {
  switch (dtype) {
    case RVVGEMM_FP32:
      return unpack<Fp32>;
    case RVVGEMM_BF16:
      return unpack<Bf16>;
    case RVVGEMM_FP16:
      return unpack<Fp16>;
    case RVVGEMM_W8A8:
      return unpack<Int8>;
    default:
      return unpack_int4;
  }
}

template <class Format>
FinishFn finish_to(bool integer_sums) {
  return integer_sums ? finish<Format, true> : finish<Format, false>;
}

FinishFn finish_for(const Target& /*target*/, rvvgemm_type y_type, bool integer_sums) {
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

}  // namespace

constinit const Backend RVVGEMM_PORTABLE_BACKEND{
    tiles,         prepare_for, unpack_for, finish_for,
    transpose_for, all_finite,  compensate, {multiply_probe, read_probe}};

}  // namespace rvvgemm::portable
