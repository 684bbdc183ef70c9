// The back end's memory. A model's weights are packed in place as they arrive, so there is one copy
// of each. All other tensors lie there as they would in ggml's own memory.
#pragma once

#include <ggml-backend.h>
#include <rvvgemm.h>

#include <string>

namespace rvvgemm::ggml {

inline constexpr const char* kName = "RVVGEMM";

ggml_backend_buffer_type_t buffer_type(ggml_backend_dev_t device);

struct PackedTensor {
  rvvgemm_weight weight;
  std::string layer;  // "attn_q" for "blk.7.attn_q.weight"
};

// Null for a tensor that is not packed: a LoRA adapter's, a test's, or one that packing refused.
const PackedTensor* packed_form(const ggml_tensor& tensor);

}  // namespace rvvgemm::ggml
