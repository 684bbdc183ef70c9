// The back end's one operation, a packed weight times FP32 activations, on ggml's own threads.
#pragma once

#include "ggml/buffer.h"
#include "ggml/cpu.h"

namespace rvvgemm::llama {

// Whether `node` is such a product, if its first source is a packed weight.
bool is_plain_product(const ggml_tensor& node);

// Every thread of the pool calls it.
void multiply(const ggml_compute_params& pool, const PackedTensor& packed, ggml_tensor& node);

}  // namespace rvvgemm::llama
