// The routines that pack or check a weight. Its transposes also pick rows of activations.
#include "rvv/elements.h"
#include "rvv/routines.h"

namespace rvvgemm::rvv {
namespace {

// Reads rows, which come from DRAM, at unit stride; the strided stores go to lines in L1.
template <class In, class Out, class Convert>
RVV_INLINE void transpose_with(const TransposeArgs& given, const Convert& convert) {
  constexpr int kLmul = sizeof(In) == 8 ? 4 : 8;
  const TransposeArgs args = given;
  const size_t lanes = Lanes<In, kLmul>::lanes();
  for (size_t column = 0; column < args.columns; column += lanes) {
    const size_t vl = least(lanes, args.columns - column);
    const std::byte* const in = args.in + column * sizeof(In);
    std::byte* const out = args.out + column * args.out_stride;
    for (size_t row = 0; row < args.rows; ++row) {
      const auto value = convert(Lanes<In, kLmul>::load(in + row * args.in_stride, vl), vl);
      Lanes<Out, kLmul>::store(out + row * sizeof(Out), args.out_stride, value, vl);
    }
  }
}

template <class T>
void transpose(const TransposeArgs& args) {
  transpose_with<T, T>(args, [](auto bits, size_t /*vl*/) RVV_LAMBDA { return bits; });
}

void transpose_bytes(const TransposeArgs& given) {
  if (given.flips == nullptr) {
    transpose<std::uint8_t>(given);
    return;
  }
  using Bytes = Lanes<std::uint8_t, 8>;
  const TransposeArgs args = given;
  for (size_t column = 0; column < args.columns; column += Bytes::lanes()) {
    const size_t vl = least(Bytes::lanes(), args.columns - column);
    const auto flips = Bytes::load(args.flips + column, vl);
    const auto places =
        args.places != nullptr
            ? __riscv_vzext_vf4(Bytes::load(args.places + column, vl), vl)
            : __riscv_vadd(__riscv_vid_v_u32m8(vl), static_cast<std::uint32_t>(column), vl);
    const auto offsets = __riscv_vmul(places, static_cast<std::uint32_t>(args.out_stride), vl);
    for (size_t row = 0; row < args.rows; ++row) {
      const auto bytes = Bytes::load(args.in + row * args.in_stride + column, vl);
      __riscv_vsuxei32(reinterpret_cast<std::uint8_t*>(args.out) + row, offsets,
                       __riscv_vxor(bytes, flips, vl), vl);
    }
  }
}

template <class Format>
void transpose_to_f32(const TransposeArgs& args) {
  transpose_with<typename Format::Bits, float>(
      args, [](auto bits, size_t vl) RVV_LAMBDA { return Format::template widen<8>(bits, vl); });
}

}  // namespace

TransposeFn transpose_for(size_t element_bytes) {
  if (element_bytes <= 2) {
    return element_bytes == 1 ? transpose_bytes : transpose<std::uint16_t>;
  }
  return element_bytes == 4 ? transpose<std::uint32_t> : transpose<std::uint64_t>;
}

TransposeFn transpose_to_fp32_for(rvvgemm_type from) {
  return from == RVVGEMM_TYPE_BF16 ? transpose_to_f32<Bf16> : transpose_to_f32<SoftFp16>;
}

bool all_finite(const float* values, size_t count) {
  using Floats = Lanes<float, 8>;
  for (size_t i = 0; i < count; i += Floats::lanes()) {
    const size_t vl = least(Floats::lanes(), count - i);
    const auto zero_or_nan = __riscv_vfmul(Floats::load(values + i, vl), 0.0F, vl);
    if (__riscv_vfirst(__riscv_vmfne(zero_or_nan, zero_or_nan, vl), vl) >= 0) {
      return false;
    }
  }
  return true;
}

bool all_finite_halves(const std::byte* upper, size_t stride, size_t count) {
  constexpr std::uint8_t kExponent = 0x7c;
  for (size_t i = 0, vl = 0; i < count; i += vl) {
    vl = least(Vector<std::uint8_t, 1>::lanes(), count - i);
    const auto bytes =
        __riscv_vlse8_v_u8m1(reinterpret_cast<const std::uint8_t*>(upper + i * stride),
                             static_cast<std::ptrdiff_t>(stride), vl);
    if (__riscv_vfirst(__riscv_vmseq(__riscv_vand(bytes, kExponent, vl), kExponent, vl), vl) >= 0) {
      return false;
    }
  }
  return true;
}

void compensate(const std::int8_t* panel, size_t k, size_t columns, std::int32_t* sums) {
  using Sums = Lanes<std::int32_t, 8>;
  for (size_t column = 0; column < columns; column += Sums::lanes()) {
    const size_t vl = least(Sums::lanes(), columns - column);
    auto sum = Sums::splat(0, vl);
    for (size_t row = 0; row < k; ++row) {
      const auto weights = Lanes<std::int8_t, 8>::load(panel + row * columns + column, vl);
      sum = __riscv_vwmacc(sum, 128, __riscv_vsext_vf2(weights, vl), vl);
    }
    Sums::store(sums + column, sum, vl);
  }
}

}  // namespace rvvgemm::rvv
