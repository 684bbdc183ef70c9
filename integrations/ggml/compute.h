// The back end's one operation, MUL_MAT of a weight by FP32 activations.
#pragma once

#include <ggml-backend.h>

namespace rvvgemm::ggml {

bool supports(ggml_backend_dev_t device, const ggml_tensor* node);

ggml_status compute(ggml_cgraph* graph, int threads);

}  // namespace rvvgemm::ggml
