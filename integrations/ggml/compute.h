// The back end's operations, on ggml's own threads: a packed weight, or packed experts, times FP32
// activations.
#pragma once

#include "ggml/buffer.h"
#include "ggml/cpu.h"

namespace rvvgemm::llama {

// Whether `node` is such a product, if its first source is a packed weight.
bool is_our_product(const ggml_tensor& node);

// Every thread of the pool calls it.
void multiply(const ggml_compute_params& pool, const PackedTensor& packed, ggml_tensor& node);

}  // namespace rvvgemm::llama
