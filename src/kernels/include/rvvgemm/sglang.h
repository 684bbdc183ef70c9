// SGLang's RVV linear operators, with its names, layouts and checks, over librvvgemm's C API.
//
// A failed check throws std::invalid_argument. Activations are [..., K] with unit stride along K;
// everything else is contiguous. A bias is FP32 [N]. BN, the channels in a block, is VLEN / 4, so
// packed tensors belong to one VLEN and are not a storage format. docs/sglang.md lists what
// differs.
#pragma once

#include <cstdint>
#include <optional>

#include "rvvgemm/tensor.h"
#include "rvvgemm/tied_weight.h"

namespace rvvgemm::sglang {

using OptionalTensor = std::optional<Tensor>;

// For an engine that chooses schedules or pins threads. From now on, every operator hands its call
// to `chosen`, which adds a workspace and runs it. Null restores the plain rvvgemm_linear.
using Runner = rvvgemm_status (*)(const rvvgemm_weight& weight, rvvgemm_call call);
void run_calls_with(Runner chosen);

// [N,K] to [NB, K*BN] for BF16 and FP16, or [NB, BN*(K+4)] for int8. Floats whose N is no multiple
// of BN become FP32 [K,N].
Tensor convert_weight_packed(const Tensor& weight);

Tensor weight_packed_linear(const Tensor& mat1, const Tensor& mat2, const OptionalTensor& bias,
                            bool is_packed);

// The lm_head of a model that ties it to its embedding.
Tensor tied_lm_head_linear(const Tensor& mat1, TiedWeight& weight, const OptionalTensor& bias);

struct Quantized {
  Tensor values;  // uint8 [M,K], offset by 128
  Tensor scales;  // FP32 [M]
};

Quantized per_token_quant_int8_cpu(const Tensor& a);

Tensor int8_scaled_mm_cpu(const Tensor& mat1, const Tensor& mat2, const Tensor& scales1,
                          const Tensor& scales2, const OptionalTensor& bias, DType out_dtype,
                          bool is_packed);

Tensor int8_scaled_mm_with_quant(const Tensor& mat1, const Tensor& mat2, const Tensor& scales2,
                                 const OptionalTensor& bias, DType out_dtype, bool is_packed);

struct PackedW4a8 {
  Tensor weight;  // uint8 [NB, groups, 1 + BN*group_size/2]
  Tensor scales;  // FP32 [NB, groups, BN]
};

// `weight_q` is uint8 [N, K/2] and `scales` FP32 [N, groups].
PackedW4a8 convert_weight_w4a8_dynamic_packed(const Tensor& weight_q, const Tensor& scales,
                                              std::int64_t group_size);

// `input_permutation` is int64 or int32 [K].
Tensor weight_w4a8_dynamic_linear(const Tensor& mat1, const Tensor& mat2, const Tensor& scales,
                                  const OptionalTensor& bias,
                                  const OptionalTensor& input_permutation, std::int64_t group_size,
                                  bool is_packed);

}  // namespace rvvgemm::sglang
