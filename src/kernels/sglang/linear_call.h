// What all the operators end in: one rvvgemm_linear on tensors.
#pragma once

#include <cstdint>

#include "driver/weight.h"
#include "rvvgemm.h"
#include "rvvgemm/sglang.h"

namespace rvvgemm::sglang {

// Activations [..., K] as a matrix.
struct Rows {
  std::int64_t m;
  std::int64_t k;
  std::int64_t stride;
};

Rows rows_of(const Tensor& x, const char* name);

// SGLang's blocks on this machine.
rvvgemm_layout block_layout();

std::int64_t blocks_of(std::int64_t n);

rvvgemm_weight describe(const rvvgemm_shape& shape, const rvvgemm_layout& layout,
                        const Tensor& packed, const float* scales = nullptr,
                        const std::int32_t* permutation = nullptr,
                        Scales state = Scales::unchecked);

// The result has the sizes of `x`, with N for K.
Tensor run_linear(const Tensor& x, rvvgemm_weight weight, const OptionalTensor& bias,
                  DType out_dtype, const float* x_scales = nullptr);

}  // namespace rvvgemm::sglang
