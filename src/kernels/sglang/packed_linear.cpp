// The float operators, and the packer that they share with the int8 ones.
#include "rvvgemm/sglang.h"
#include "sglang/checks.h"
#include "sglang/linear_call.h"

namespace rvvgemm::sglang {
namespace {

rvvgemm_layout transposed_layout() { return {block_layout().block_n, RVVGEMM_FORMAT_TRANSPOSED}; }

}  // namespace

Tensor convert_weight_packed(const Tensor& weight) {
  require_tensor(weight, "weight", {DType::bf16, DType::fp16, DType::fp32, DType::int8}, {-1, -1});
  const std::int64_t n = weight.size(0);
  const std::int64_t k = weight.size(1);
  const rvvgemm_layout blocks = block_layout();
  rvvgemm_source source{weight.data(), type_of(weight.dtype()), k, nullptr, nullptr};

  if (weight.dtype() == DType::int8) {
    // The real scales come with each call, and are no part of this tensor.
    const std::vector<float> scales(static_cast<std::size_t>(n));
    source.scales = scales.data();
    return pack_weight({RVVGEMM_W8A8, 0, n, k}, &blocks, source)
        .storage.part(0, DType::int8, {blocks_of(n), blocks.block_n * (k + 4)});
  }
  if (n % blocks.block_n != 0) {
    const rvvgemm_layout layout = transposed_layout();
    return pack_weight({RVVGEMM_FP32, 0, n, k}, &layout, source)
        .storage.part(0, DType::fp32, {k, n});
  }
  // A packed FP32 tensor always means the transpose, so there is no blocked one.
  require_dtype(weight, "a weight of whole blocks", {DType::bf16, DType::fp16, DType::int8});
  return pack_weight({weight_dtype_of(weight.dtype()), 0, n, k}, &blocks, source)
      .storage.part(0, weight.dtype(), {blocks_of(n), k * blocks.block_n});
}

Tensor weight_packed_linear(const Tensor& mat1, const Tensor& mat2, const OptionalTensor& bias,
                            bool is_packed) {
  require_dtype(mat1, "mat1", {DType::bf16, DType::fp16, DType::fp32});
  const std::int64_t k = rows_of(mat1, "mat1").k;
  if (!is_packed) {
    require_tensor(mat2, "mat2", {DType::bf16, DType::fp16, DType::fp32}, {-1, k});
  }
  const Tensor packed = is_packed ? mat2 : convert_weight_packed(mat2);
  if (packed.dtype() == DType::fp32) {
    require_tensor(packed, "packed mat2", {DType::fp32}, {k, -1});
    const rvvgemm_shape shape{RVVGEMM_FP32, 0, packed.size(1), k};
    return run_linear(mat1, describe(shape, transposed_layout(), packed), bias, mat1.dtype());
  }
  const rvvgemm_layout blocks = block_layout();
  require_tensor(packed, "packed mat2", {mat1.dtype()}, {-1, k * blocks.block_n});
  const rvvgemm_shape shape{weight_dtype_of(packed.dtype()), 0, packed.size(0) * blocks.block_n, k};
  return run_linear(mat1, describe(shape, blocks, packed), bias, mat1.dtype());
}

Tensor tied_lm_head_linear(const Tensor& mat1, TiedWeight& weight, const OptionalTensor& bias) {
  require_dtype(mat1, "mat1", {DType::bf16, DType::fp16, DType::fp32});
  const std::shared_ptr<const PackedWeight> packed = weight.packed();
  return run_linear(mat1, packed->weight, bias, mat1.dtype());
}

}  // namespace rvvgemm::sglang
