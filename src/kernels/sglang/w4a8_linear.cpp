// The W4A8 operators.
#include <algorithm>

#include "rvvgemm/sglang.h"
#include "sglang/checks.h"
#include "sglang/linear_call.h"

namespace rvvgemm::sglang {
namespace {

std::int64_t count_groups(std::int64_t k, std::int64_t group_size) {
  require(group_size == 32 || group_size == 64 || group_size == 128 || group_size == 256,
          "group_size must be 32, 64, 128 or 256");
  require(k > 0 && k % group_size == 0, "group_size must divide K");
  return k / group_size;
}

// The library packs a longer group as several, each with its own count of lanes.
Tensor::Sizes packed_sizes(std::int64_t blocks, std::int64_t groups, std::int64_t group_size) {
  const std::int64_t counts = (group_size + kMaxGroupSize - 1) / kMaxGroupSize;
  return {blocks, groups, counts + block_layout().block_n * group_size / 2};
}

// The first byte of the last block counts its live lanes. At VLEN 1024, 256 of them wrap to 0.
std::int64_t channels_of(const Tensor& packed) {
  const std::int64_t block_n = block_layout().block_n;
  const std::int64_t last = packed.size(0) - 1;
  require(last >= 0, "packed mat2 has no blocks");
  const std::int64_t count = packed.data<std::uint8_t>()[last * packed.strides()[0]];
  const std::int64_t live = count == 0 && block_n == 256 ? 256 : count;
  require(live >= 1 && live <= block_n, "the lane count in packed mat2 must be 1 to BN");
  return last * block_n + live;
}

std::vector<std::int32_t> order_of(const Tensor& permutation, std::int64_t k) {
  require_tensor(permutation, "input_permutation", {DType::int64, DType::int32}, {k});
  if (permutation.dtype() == DType::int32) {
    return {permutation.data<std::int32_t>(), permutation.data<std::int32_t>() + k};
  }
  // A value out of range stays out of range, for the library to refuse.
  std::vector<std::int32_t> order(static_cast<std::size_t>(k));
  std::transform(permutation.data<std::int64_t>(), permutation.data<std::int64_t>() + k,
                 order.begin(), [](std::int64_t index) {
                   return static_cast<std::int32_t>(std::clamp<std::int64_t>(index, -1, INT32_MAX));
                 });
  return order;
}

}  // namespace

PackedW4a8 convert_weight_w4a8_dynamic_packed(const Tensor& weight_q, const Tensor& scales,
                                              std::int64_t group_size) {
  require_tensor(weight_q, "weight_q", {DType::uint8}, {-1, -1});
  const std::int64_t n = weight_q.size(0);
  const std::int64_t k = 2 * weight_q.size(1);
  const std::int64_t groups = count_groups(k, group_size);
  require_tensor(scales, "scales", {DType::fp32}, {n, groups});

  const rvvgemm_layout blocks = block_layout();
  const PackedWeight packed =
      pack_weight({RVVGEMM_W4A8, static_cast<std::int32_t>(group_size), n, k}, &blocks,
                  {weight_q.data(), RVVGEMM_TYPE_INT4, k / 2, scales.data<float>(), nullptr});
  const auto scales_offset = static_cast<std::size_t>(
      reinterpret_cast<const std::byte*>(packed.weight.scales) - packed.storage.data<std::byte>());
  return {packed.storage.part(0, DType::uint8, packed_sizes(blocks_of(n), groups, group_size)),
          packed.storage.part(scales_offset, DType::fp32, {blocks_of(n), groups, blocks.block_n})};
}

Tensor weight_w4a8_dynamic_linear(const Tensor& mat1, const Tensor& mat2, const Tensor& scales,
                                  const OptionalTensor& bias,
                                  const OptionalTensor& input_permutation, std::int64_t group_size,
                                  bool is_packed) {
  require_dtype(mat1, "mat1", {DType::bf16, DType::fp16});
  const std::int64_t k = rows_of(mat1, "mat1").k;
  const std::int64_t groups = count_groups(k, group_size);
  const PackedW4a8 packed = is_packed
                                ? PackedW4a8{mat2, scales}
                                : convert_weight_w4a8_dynamic_packed(mat2, scales, group_size);
  const rvvgemm_layout blocks = block_layout();
  require_tensor(packed.weight, "packed mat2", {DType::uint8},
                 packed_sizes(-1, groups, group_size));
  require_tensor(packed.scales, "packed scales", {DType::fp32},
                 {packed.weight.size(0), groups, blocks.block_n});

  const std::vector<std::int32_t> order =
      input_permutation ? order_of(*input_permutation, k) : std::vector<std::int32_t>();
  const rvvgemm_shape shape{RVVGEMM_W4A8, static_cast<std::int32_t>(group_size),
                            channels_of(packed.weight), k};
  const rvvgemm_weight weight =
      describe(shape, blocks, packed.weight, packed.scales.data<float>(),
               input_permutation ? order.data() : nullptr, Scales::checked_when_packed);
  return run_linear(mat1, weight, bias, mat1.dtype());
}

}  // namespace rvvgemm::sglang
