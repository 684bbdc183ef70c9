// The W8A8 operators.
#include "driver/linear.h"
#include "rvvgemm/sglang.h"
#include "sglang/checks.h"
#include "sglang/linear_call.h"

namespace rvvgemm::sglang {
namespace {

// Scales are [count] or [count, 1]; -1 stands for any count.
void require_scales(const Tensor& scales, const char* name, std::int64_t count) {
  require_tensor(scales, name, {DType::fp32},
                 scales.dim() == 2 ? Tensor::Sizes{count, 1} : Tensor::Sizes{count});
}

Tensor multiply(const Tensor& mat1, const float* scales1, const Tensor& mat2, const Tensor& scales2,
                const OptionalTensor& bias, DType out_dtype, bool is_packed) {
  const rvvgemm_shape shape{RVVGEMM_W8A8, 0, scales2.numel(), rows_of(mat1, "mat1").k};
  const rvvgemm_layout blocks = block_layout();
  if (is_packed) {
    require_tensor(mat2, "packed mat2", {DType::int8},
                   {blocks_of(shape.n), blocks.block_n * (shape.k + 4)});
  } else {
    require_tensor(mat2, "mat2", {DType::int8}, {shape.n, shape.k});
  }
  const Tensor packed = is_packed ? mat2 : convert_weight_packed(mat2);
  return run_linear(mat1, describe(shape, blocks, packed, scales2.data<float>()), bias, out_dtype,
                    scales1);
}

}  // namespace

Quantized per_token_quant_int8_cpu(const Tensor& a) {
  require_dtype(a, "A", {DType::bf16, DType::fp16});
  const Rows rows = rows_of(a, "A");
  Quantized result{Tensor::empty(DType::uint8, {rows.m, rows.k}),
                   Tensor::empty(DType::fp32, {rows.m})};
  require_ok(quantize_rows(rows.m, rows.k, a.data(), type_of(a.dtype()), rows.stride,
                           kSglangRowFloors, result.values.data<std::uint8_t>(),
                           result.scales.data<float>()));
  return result;
}

Tensor int8_scaled_mm_cpu(const Tensor& mat1, const Tensor& mat2, const Tensor& scales1,
                          const Tensor& scales2, const OptionalTensor& bias, DType out_dtype,
                          bool is_packed) {
  require_tensor(mat1, "mat1", {DType::uint8}, mat1.sizes());
  require_scales(scales1, "scales1", rows_of(mat1, "mat1").m);
  require_scales(scales2, "scales2", -1);
  return multiply(mat1, scales1.data<float>(), mat2, scales2, bias, out_dtype, is_packed);
}

Tensor int8_scaled_mm_with_quant(const Tensor& mat1, const Tensor& mat2, const Tensor& scales2,
                                 const OptionalTensor& bias, DType out_dtype, bool is_packed) {
  require_dtype(mat1, "mat1", {DType::bf16, DType::fp16});
  require(out_dtype == mat1.dtype(), "out_dtype must be the dtype of mat1");
  require_tensor(scales2, "scales2", {DType::fp32}, scales2.sizes());
  return multiply(mat1, nullptr, mat2, scales2, bias, out_dtype, is_packed);
}

}  // namespace rvvgemm::sglang
