// The routines around the tiles.
#include "rvv/finish.h"
#include "rvv/quantize.h"
#include "rvv/routines.h"
#include "rvv/unpack.h"

namespace rvvgemm::rvv {
namespace {

struct OffsetBytes {
  using Bits = std::uint8_t;
};

// Activations that the caller quantised: only their offset of 128 goes.
template <class Out>
void prepare_centred(const PrepareArgs& given) {
  const PrepareArgs args = given;
  convert_row<OffsetBytes, Out>(args, [](auto bytes, size_t vl) RVV_LAMBDA {
    if constexpr (sizeof(Out) == 1) {
      return __riscv_vsub(bytes, 128, vl);
    } else {
      return __riscv_vwsubu_vx(bytes, 128, vl);
    }
  });
}

void prepare_halves(const PrepareArgs& given) {
  const PrepareArgs args = given;
  convert_row<Bf16, std::uint16_t>(args, [](auto bits, size_t /*vl*/) RVV_LAMBDA { return bits; });
}

PrepareFn prepare_for(Features features, rvvgemm_type x_type, Operand operand, bool quantized) {
  if (operand == Operand::f16) {
    return prepare_halves;
  }
  switch (x_type) {
    case RVVGEMM_TYPE_FP32:
      return prepare_from<Fp32>(operand, quantized);
    case RVVGEMM_TYPE_BF16:
      return prepare_from<Bf16>(operand, quantized);
    case RVVGEMM_TYPE_FP16:
      return features.has(Feature::zvfh) ? prepare_zvfh(operand, quantized)
                                         : prepare_from<SoftFp16>(operand, quantized);
    default:
      return operand == Operand::i8 ? prepare_centred<std::int8_t> : prepare_centred<std::int16_t>;
  }
}

FinishFn finish_for(Features features, rvvgemm_type y_type, bool integer_sums) {
  switch (y_type) {
    case RVVGEMM_TYPE_FP32:
      return finish_to<Fp32>(integer_sums);
    case RVVGEMM_TYPE_BF16:
      return finish_to<Bf16>(integer_sums);
    default:
      return features.has(Feature::zvfh) ? finish_zvfh(integer_sums)
                                         : finish_to<SoftFp16>(integer_sums);
  }
}

}  // namespace

void unpack_fp32(const UnpackArgs& args) { unpack_floats<Fp32>(args); }
void unpack_bf16(const UnpackArgs& args) { unpack_floats<Bf16>(args); }
void unpack_fp16(const UnpackArgs& args) { unpack_floats<SoftFp16>(args); }

void unpack_int8(const UnpackArgs& args) {
  unpack_rows<std::int8_t, std::int16_t, 16>(
      args, [](auto bytes, size_t vl) RVV_LAMBDA { return __riscv_vwcvt_x(bytes, vl); });
}

void unpack_int4(const UnpackArgs& given) {
  using Bytes = Lanes<std::int8_t, 8>;
  const UnpackArgs args = given;
  for (size_t column = 0; column < args.columns; column += Bytes::lanes()) {
    const size_t vl = least(Bytes::lanes(), args.columns - column);
    const std::byte* in = args.in + column;
    std::byte* out = args.out + column;
    const std::byte* const last = in + (args.rows - 1) * args.in_stride;
    const auto part = [&](auto pairs, const auto& meanwhile) RVV_LAMBDA {
      const auto raised = __riscv_vsll(pairs, 4, vl);
      const auto high = __riscv_vsra(pairs, 4, vl);
      meanwhile();
      std::byte* const even = out;
      std::byte* const odd = out + args.out_stride;
      const auto low = __riscv_vsra(raised, 4, vl);
      Bytes::store(odd, high, vl);
      out = odd + args.out_stride;
      Bytes::store(even, low, vl);
    };
    auto next = Bytes::load(in, vl);
    while (in != last) {
      in += args.in_stride;
      part(next, [&]() RVV_LAMBDA { next = Bytes::load(in, vl); });
    }
    part(next, [] {});
  }
}

constinit const SharedRoutines kSharedRoutines{
    .prepare = prepare_for,
    .finish = finish_for,
    .copy = unpack_fp32,
    .packing = {transpose_for, transpose_to_fp32_for, all_finite, all_finite_halves, compensate},
    .probes = {multiply_probe, read_probe}};

}  // namespace rvvgemm::rvv
